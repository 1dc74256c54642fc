"""When two spellings are one name, one category or one class."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

import numpy as np

# Markers for a missing value. Programs write the first set, and people the second too.
NO_VALUE = {"?", "na", "n/a", "n.a", "nan", "null", "<na>", "\\n", "#n/a"}
NO_ANSWER = NO_VALUE | {"", "-", "--", "—", "–", "none", "nil", "missing", "unknown"}
NO_ANSWER |= {"#div/0!", "#value!", "#num!", "#ref!"}
_SHORT_WORDS = {"y", "n", "t", "f", "m", "no", "ok", "on", "up", "in", "ja", "si", "sí"}
_IDENTIFIER_NAME = re.compile(r"(.* )?(id|uuid|guid|key)|.* (no|nr)|id .*|index|idx|row|unnamed")
_QUOTED = re.compile(r"""(['"])(.*)\1""", re.DOTALL)
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")


def tidy(value: Any) -> str:
    """The value as normalised text, without quotes, extra spaces or a final full stop."""
    if isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
    return (quoted[2].strip() if (quoted := _QUOTED.fullmatch(text)) else text).removesuffix(".")


def fold(value: Any) -> str:
    """`tidy`, in lower case."""
    return tidy(value).casefold()


def name_key(name: Any) -> str:
    return fold(str(name).replace("_", " "))


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def named_as_identifier(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.fullmatch(" ".join(words(name))))


def spelling(value: Any) -> str:
    """`fold`, with one text for `1`, `1.0` and `true`."""
    text = fold(value)
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else {"true": "1", "false": "0"}.get(text, text)


def counterparts(values: Iterable[Any], known: Iterable[Any]) -> dict[Any, Any]:
    """Match values to known ones: exactly if possible, and otherwise by normalised spelling.

    The last resort drops leading zeros, as spreadsheets do.
    """
    found: dict[Any, Any] = {}
    left, known = list(values), tuple(known)
    for key in (tidy, spelling, _without_zeros):
        if left:
            groups = _known_by(key, *known)
            found |= {v: same[0] for v in left if len(same := groups.get(key(v), [])) == 1}
            left = [value for value in left if value not in found]
    return found


def _without_zeros(value: Any) -> str:
    return re.sub(r"^0+(?=\d+$)", "", spelling(value))


@lru_cache(maxsize=256, typed=True)
def _known_by(key: Any, *known: Any) -> dict[str, list[Any]]:
    """Cached, since a model may know thousands of categories and predict one row at a time."""
    return _grouped(known, key)


def codes_by_case(values: Iterable[Any]) -> set[Any]:
    """The values that differ from another only in case, on purpose: `AA` and `Aa`, or `mW`."""

    def on_purpose(texts: set[str]) -> bool:
        usual = all(text in (text.upper(), text.capitalize(), text.lower()) for text in texts)
        first = min(texts)
        short = len(first) <= 2 and first.casefold() not in _SHORT_WORDS
        return len(texts) > 1 and (short or (len(first) <= 4 and not usual))

    groups = _grouped(values, fold).values()
    return {
        v for same in groups if len(same) > 1 and on_purpose(set(map(tidy, same))) for v in same
    }


def markers(values: Collection[Any], among: Collection[str] = NO_VALUE) -> set[Any]:
    """The values that mean "missing". Among codes such as `EU` and `US`, `NA` is one more code."""
    found = {value for value in values if isinstance(value, str) and fold(value) in among}
    others = [tidy(value) for value in values if value not in found] if found else []
    words = {"YES", "NO", "TRUE", "FALSE"}
    if others and all(re.fullmatch(r"[A-Z]{2,5}", text) and text not in words for text in others):
        found.discard("NA")
    return found


def _grouped(values: Iterable[Any], key: Any) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return groups
