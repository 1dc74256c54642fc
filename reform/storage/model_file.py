"""Save a model's record, and load one of any released version."""

import os
import zipfile
from pathlib import Path

from reform.storage import archive, migrations, version1, version2, version3, version4, version5
from reform.storage.consistency import check_consistency
from reform.storage.schema import Record, check

VERSION = 5
_SCHEMAS = {
    version: module.KINDS
    for version, module in enumerate([version1, version2, version3, version4, version5], 1)
}
_USES = {
    "former": "a former model. Give it to `reform adapt` first, or open it with FormerModel.load",
    "adapted": "an adapted model. Give it to `reform predict`, or open it with AdaptedModel.load. "
    "`reform choose` and `reform adapt` take the former model, and earlier labels with --labels",
}
_MAKERS = {
    "former": "FormerModel.from_estimator reads a booster's file",
    "adapted": "A booster's file must go through `reform adapt` first",
}


def is_model_file(path: Path) -> bool:
    """Whether it is meant as one, damaged or not. A workbook is a zip too, but has no header."""
    if path.suffix == ".reform" or not path.is_file() or not zipfile.is_zipfile(path):
        return path.suffix == ".reform"
    return zipfile.Path(path, "header.json").exists()


def save(record: Record, kind: str, path: str | os.PathLike[str]) -> None:
    check(record, _SCHEMAS[VERSION][kind], kind, {})
    check_consistency(record, kind)
    archive.write({"format": "reform", "version": VERSION, "kind": kind, "model": record}, path)


def load(kind: str, path: str | os.PathLike[str]) -> Record:
    with Path(path).open("rb") as file:
        hint = "" if file.peek(2).startswith(b"PK") else f" {_MAKERS[kind]}."
        try:
            opened = zipfile.ZipFile(file)
            header = archive.read_header(opened)
            # A former model that was made from a model alone has a record of its own.
            found = header.get("kind", "").removeprefix("bare_")
            newer, use = header["version"] > VERSION, _USES.get(found)
            if not newer and found == kind:
                kind = header["kind"]
                schema = _SCHEMAS[header["version"]][kind]
                record = archive.unpack(header["model"], schema, opened)
                check(record, schema, kind, {})
                for version in range(header["version"], VERSION):
                    record = migrations.STEPS[version][kind](record)
                check_consistency(record, kind)
                return record
        except Exception as error:  # Damage can surface in the zip, the JSON or an array.
            raise ValueError(f"{path} is damaged, or is not a reform model file.{hint}") from error
    if newer:
        raise ValueError(
            f"{path} has format version {header['version']}, which is newer than this release "
            f"reads ({VERSION}). Upgrade reform."
        )
    raise ValueError(f"{path} is {use or 'not a reform model file'}.")
