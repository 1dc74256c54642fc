"""How the current table's columns line up with the former one's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reform.tables.columns import Columns


@dataclass(frozen=True)
class ColumnMatch:
    """Columns by their current names, or their former ones if lost.

    `left_out` pairs each current column that is not used with the reason, and `renamed` each
    former name with the current one.
    """

    shared: tuple[str, ...]
    new: tuple[str, ...]
    lost: tuple[str, ...]
    left_out: tuple[tuple[str, str], ...]
    renamed: tuple[tuple[str, str], ...] = ()
    recoded: tuple[str, ...] = ()

    @classmethod
    def between(
        cls,
        formers: Sequence[Columns],
        current: Columns,
        renamed: Mapping[str, str],
        recoded: Sequence[str],
    ) -> ColumnMatch:
        before = dict.fromkeys(name for each in formers for name in each.names)
        now = set(current.names)
        return cls(
            tuple(name for name in current.names if name in before),
            tuple(name for name in current.names if name not in before),
            tuple(name for name in before if name not in now),
            tuple(current.ignored.items()),
            tuple(renamed.items()),
            tuple(recoded),
        )
