"""Format version 3. Users hold such files, so this never changes."""

from reform.storage import version1, version2
from reform.storage.schema import Optional

ENSEMBLE = {
    # A forest, then boosted trees.
    "parts": [version2.TREES],
    # Missing after a migration from version 2.
    "merit": Optional({"saved": float, "skill": float}),
}
# `formats` has the marks of each numeric column that came as text. A category may be "", which
# stands for an empty cell.
PREPARATION = version1.PREPARATION | {"formats": dict}
FORMER = version2.FORMER | {"preparation": PREPARATION, "trees": Optional(ENSEMBLE)}
ADAPTED = version2.ADAPTED | {"preparation": PREPARATION}
KINDS = {"former": FORMER, "adapted": ADAPTED}
