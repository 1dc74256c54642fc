"""A record as a zip of one JSON header and NumPy arrays. Nothing in it is executed."""

import json
import os
import zipfile
from io import BytesIO
from typing import Any

import numpy as np

from reform.atomic import writing
from reform.linalg.matrix import Array
from reform.storage.schema import Numbers, OneOf, Optional, Record


def write(header: Record, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, Array] = {}
    try:
        text = json.dumps({name: _pack(value, name, arrays) for name, value in header.items()})
    except TypeError as error:
        raise ValueError("Only classes that are text, numbers or booleans can be saved.") from error
    with writing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("header.json"), text, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            np.save(content := BytesIO(), array, allow_pickle=False)
            # Full-precision floats do not shrink, and trying is slow.
            packing = zipfile.ZIP_STORED if array.dtype in ("f4", "f8") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getbuffer(), packing, 1)


def read_header(archive: zipfile.ZipFile) -> Record:
    return json.loads(archive.read("header.json"))


def unpack(value: Any, schema: Any, archive: zipfile.ZipFile) -> Any:
    """Part of a header, with an array wherever the schema has one."""
    if isinstance(schema, Optional):
        return None if value is None else unpack(value, schema.schema, archive)
    if isinstance(schema, OneOf):
        return unpack(value, schema.of(value), archive)
    if isinstance(schema, dict):
        return {name: unpack(value[name], part, archive) for name, part in schema.items()}
    if isinstance(schema, list):
        return [unpack(item, schema[0], archive) for item in value]
    if not isinstance(schema, Numbers):
        return value
    # Reading a member to its end is what checks its CRC.
    array = np.load(BytesIO(archive.read(f"{value['array']}.npy")), allow_pickle=False)
    if array.itemsize > 8:
        raise ValueError("No array of a model has more than double precision.")
    # Compiled loops and NumPy's indexing take neither another byte order nor every unsigned type.
    plain = np.int64 if array.dtype.kind == "u" else array.dtype.newbyteorder("=")
    array = array.astype(plain, copy=False)
    if "symmetric" not in value:
        return array
    if array.shape != (value["symmetric"] * (value["symmetric"] + 1) // 2,):
        raise ValueError("A symmetric matrix does not have the size that the header gives.")
    lower = np.tri(value["symmetric"], dtype=bool)
    square = np.empty(lower.shape, array.dtype)
    square[lower] = square.T[lower] = array
    return square


def _pack(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    if isinstance(value, dict):
        return {part: _pack(item, f"{name}.{part}", arrays) for part, item in value.items()}
    if isinstance(value, list):
        return [_pack(item, f"{name}.{i}", arrays) for i, item in enumerate(value)]
    if not isinstance(value, np.ndarray):
        return value
    if value.ndim == 2 and np.array_equal(value, value.T):
        arrays[name] = value[np.tri(len(value), dtype=bool)]
        return {"array": name, "symmetric": len(value)}
    arrays[name] = value
    return {"array": name}
