"""Errors, and the wording that their messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class NotApplicableError(ValueError):
    """The method needs something that this pair of tasks does not have."""


class MethodError(Exception):
    """A user's method raised the cause of this, whose traceback is the user's to read."""

    @classmethod
    @contextmanager
    def guard(cls) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise cls from error


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names and count the rest."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def nearest(name: str, valid: Iterable[str], cutoff: float = 0.0) -> str | None:
    """The valid name that is spelt most like `name`, letter case aside."""
    folded = {other.casefold(): other for other in valid}
    matches = get_close_matches(name.casefold(), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def unknown(kind: str, name: object, valid: Iterable[str]) -> ValueError:
    """The error for a misspelt name."""
    match = nearest(str(name), valid)
    hint = f"Did you mean {match!r}?" if match else "There is none to choose from."
    return ValueError(f"Unknown {kind} {str(name)!r}. {hint}")
