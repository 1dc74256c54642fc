"""Keep users' code to the files that its job declares, since only their edits run it again."""

import os
import shutil
import site
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from reform.bench.fingerprints import PACKAGE
from reform.bench.methods.discovery import BUILT_IN
from reform.errors import listing

ADVICE = "List each file or folder that it uses from outside its own folder in its INPUTS."


@dataclass(frozen=True)
class Shadow:
    """`home` stands for the project's folder, and holds only the declared `files`."""

    root: Path
    home: Path
    files: frozenset[Path]
    started: float
    _checked: set[str] = field(default_factory=lambda: set(sys.modules), compare=False)

    def check_imports(self) -> None:
        """Raise an ImportError if this process loaded code that is not installed or declared."""
        if new := sys.modules.keys() - self._checked:
            files = [getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in new]
            installed = _installed_folders()
            paths = [Path(file) for file in files if isinstance(file, str)]
            if strays := [p for p in paths if not self._is_accounted_for(p, installed)]:
                raise ImportError(f"{listing(sorted(strays))} is neither installed nor declared.")
            self._checked.update(new)

    def real_paths(self, text: str) -> str:
        """A traceback that names the project's own files, in place of their copies."""
        return text.replace(str(self.root), "")

    def _is_accounted_for(self, path: Path, installed: tuple[str, ...]) -> bool:
        if str(path).startswith(installed) and not str(path).startswith(f"{BUILT_IN}/"):
            return True
        # Code that is younger than the job is the shadow's copy, or a library generated it.
        return path.resolve() in self.files or not path.is_file() or self._is_new(path)

    def _is_new(self, path: Path) -> bool:
        return path.is_relative_to(self.root) or path.stat().st_mtime > self.started


@contextmanager
def shadow_of(files: list[str]) -> Iterator[Shadow]:
    """What Snakemake's `shadow: "minimal"` makes, without its second Snakemake for each job."""
    with TemporaryDirectory(prefix="reform-", ignore_cleanup_errors=True) as scratch:
        # With the project's whole path below the root, `..` leads where it does in the project.
        root = Path(scratch).resolve()
        home = root / Path.cwd().relative_to("/")
        home.mkdir(parents=True, exist_ok=True)
        for file in (Path(file) for file in files if not Path(file).is_absolute()):
            (place := home / file).parent.mkdir(parents=True, exist_ok=True)
            if place.exists():
                continue
            # Code is copied, so that a path worked out from its `__file__` stays in the shadow.
            (shutil.copyfile if file.suffix == ".py" else os.symlink)(file.resolve(), place)
        yield Shadow(root, home, frozenset(Path(file).resolve() for file in files), time.time())


def _installed_folders() -> tuple[str, ...]:
    usual = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    # A cluster's modules put each package's own folder on the path.
    others = [folder for folder in sys.path if any(Path(folder).glob("*.dist-info"))]
    folders = [*map(Path, [*usual, *others]), PACKAGE]
    return tuple(f"{each}/" for folder in folders for each in (folder, folder.resolve()))
