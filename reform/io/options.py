"""The user's options for reading a file, and the result of each format's reader."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

MAX_BYTES = 10**9


@dataclass(frozen=True)
class Options:
    """`quote` is a character or `none`. Without a `header`, columns are named 1, 2 and so on."""

    decimal: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    header: bool = True
    quote: str | None = None


@dataclass(frozen=True)
class Cells:
    """Rows with the file's own types. A `continental` file may write 1234 as 1.234.

    `dates` names the text columns that the file declares to be dates.
    """

    frame: pd.DataFrame
    continental: bool = False
    notes: Sequence[str] = ()
    dates: Sequence[str] = ()


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"It holds over the limit of {MAX_BYTES / 1e9:g} GB. A sample of its rows is enough to "
            "export or adapt, and predict takes CSV and Parquet files of any size."
        )
