"""Progress on a terminal, for work that turns out to take a while."""

import sys
from collections.abc import Iterable

_QUIET_SECONDS = 2


def progress[Item](items: Iterable[Item], what: str, unit: str = "step") -> Iterable[Item]:
    """The `items`, with a progress bar if stderr is a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, what, unit=unit, delay=_QUIET_SECONDS, leave=False)
