"""Parquet, as a file or a folder of parts, with each column in its own type."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import dataset, parquet

from reform.io.options import Cells, check_bytes
from reform.tables.cells import TEXT_TYPES
from reform.tables.table import check_size

SUFFIXES = {".parquet", ".pq"}
# The type of the columns that are not read.
UNREAD = pd.ArrowDtype(pa.list_(pa.null()))
_PART_CELLS = 2_000_000


def read_parquet(path: Path, needed: Callable[[str, bool], bool], whole: bool) -> Iterator[Cells]:
    """Read the columns for which `needed(name, is_nested)` is true. The others are left null."""
    found = dataset.dataset(path, partitioning="hive" if path.is_dir() else None)
    # Numbers in the names count as numbers, so that part 2 comes before part 10.
    parts = list(found.get_fragments())
    parts.sort(key=lambda part: re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.path))
    if not parts:
        raise ValueError("It is a folder with no Parquet file.")
    schemas = [found.schema, *(part.physical_schema for part in parts[1:])]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    fields = [field for field in schema if not re.match(r"__(null_dask_)?index_", field.name)]
    wanted = {f.name: f.type for f in fields if needed(f.name, pa.types.is_nested(f.type))}
    if whole:
        check_size(sum(part.metadata.num_rows for part in parts), len(wanted))
        groups = (group.metadata for part in parts for group in part.row_groups)
        chunks = (group.column(j) for group in groups for j in range(group.num_columns))
        check_bytes(sum(c.total_uncompressed_size for c in chunks if c.path_in_schema in wanted))
    tables = (table for part in parts for table in _tables(part, wanted, whole))
    done = 0
    for table in [pa.concat_tables(tables, promote_options="permissive")] if whole else tables:
        index = pd.RangeIndex(len(table))
        read = dict(zip(table.column_names, table.columns, strict=True))
        columns = {field.name: _column(read.get(field.name), field.type, index) for field in fields}
        # pandas stores an index that counts as its ends alone.
        for each in (schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(each, dict) and each["name"] is not None and len(parts) == 1:
                columns.setdefault(str(each["name"]), each["start"] + each["step"] * (done + index))
        done += len(table)
        yield Cells(pd.DataFrame(columns, index, copy=False))


def _tables(
    part: dataset.ParquetFileFragment, wanted: dict[str, pa.DataType], whole: bool
) -> Iterator[pa.Table]:
    """Read one part, adding the partition values in its path, such as `year=2024`."""
    own = {field.name: field.type for field in part.physical_schema if field.name in wanted}
    # A text that repeats is held once. Without a buffer's size, a row group is read at once.
    texts = [name for name, kind in own.items() if kind in TEXT_TYPES]
    options = {"read_dictionary": texts, "buffer_size": 2**16, "pre_buffer": False}
    file = parquet.ParquetFile(part.path, metadata=part.metadata, **options)
    rows = int(np.clip(_PART_CELLS // max(len(own), 1), 256, 2**16))
    keys = dataset.get_partition_keys(part.partition_expression)
    for batch in [file.read(list(own))] if whole else file.iter_batches(rows, columns=list(own)):
        for name in wanted.keys() - own.keys():
            values = pa.repeat(pa.scalar(keys.get(name), wanted[name]), len(batch))
            batch = batch.append_column(name, values)
        yield pa.table(batch)


def _column(column: pa.ChunkedArray | None, kind: pa.DataType, index: pd.Index) -> object:
    if column is None:
        return pd.arrays.ArrowExtensionArray(pa.nulls(len(index), UNREAD.pyarrow_dtype))
    if not pa.types.is_dictionary(column.type):
        column = column.cast(kind)  # One part may hold whole numbers, and another fractions.
    plain = pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not column.null_count)
    if plain or pa.types.is_dictionary(kind):
        return column.to_pandas().array if pa.types.is_dictionary(kind) else column.to_numpy()
    return pd.arrays.ArrowExtensionArray(column)
