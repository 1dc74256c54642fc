"""How to read a table's columns: what a model learnt of them, and what the user says."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from reform.errors import listing, unknown
from reform.tables.spelling import name_key

ROLES = ("number", "category", "ignore")


@dataclass(frozen=True)
class Reading:
    """A table's columns take the spelling of `names`, and those that a model uses take its kinds.

    With `only`, no other column is read, and no kind is inferred. `formats` are those that
    the model's numbers had as text. `decimal` is the user's mark. A point may group thousands in
    a `continental` file. `above` counts the file's rows before this part of it. An infinite
    number is an error, unless `allow_infinity` is set.
    """

    names: Sequence[str] = ()
    numeric: Collection[str] = frozenset()
    categories: Mapping[str, Collection[str]] = field(default_factory=dict)
    formats: Mapping[str, str] = field(default_factory=dict)
    only: bool = False
    roles: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    # The decimal marks that columns outside the table prove.
    proven_marks: frozenset[str] = frozenset()
    continental: bool = False
    above: int = 0
    allow_infinity: bool = False

    def with_roles(self, roles: Mapping[Any, str] | None) -> Reading:
        for role in set((roles or {}).values()).difference(ROLES):
            raise unknown("role", role, ROLES)
        return replace(self, roles={str(name): role for name, role in (roles or {}).items()})

    def roles_of(self, names: list[str]) -> dict[str, str]:
        """The roles, under the table's own names."""
        named = respelt(list(self.roles), names)
        for name in set(named).difference(names):
            raise unknown("column", name, names)
        return dict(zip(named, self.roles.values(), strict=True))

    @cached_property
    def wanted(self) -> frozenset[str]:
        return frozenset(self.names)


def respelt(names: list[str], spellings: Collection[str]) -> list[str]:
    """Each name as one of `spellings`, whatever its case and spacing. An exact match wins."""
    exact = set(spellings)
    if exact.issuperset(names) or not (absent := exact.difference(names)):
        return names
    loose = {name_key(name): name for name in sorted(absent)}
    return [name if name in exact else loose.get(name_key(name), name) for name in names]


def check_distinct(names: list[str]) -> None:
    if len(set(names)) < len(names):
        twice = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"Column names repeat: {listing(twice)}.")
