import importlib.util
from pathlib import Path

import numba
import pytest


@pytest.mark.parametrize("how", ["empty", "cut", "unusable"])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_kernel_runs_whatever_became_of_its_cache(how, suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    source = "from reform.compiling import compiled\n@compiled\ndef twice(x):\n    return 2 * x\n"
    (tmp_path / "kernel.py").write_text(source)

    def run():
        spec = importlib.util.spec_from_file_location("helpers", tmp_path / "kernel.py")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module.twice(21)

    assert run() == 42
    (cached,) = tmp_path.rglob(f"*.{suffix}")
    whole = cached.read_bytes()
    cached.write_bytes(whole[: len(whole) // 2 * (how == "cut")])
    if how == "unusable":  # Permissions would not stop the superuser.
        cached.unlink()
        Path.mkdir(cached)
    assert run() == 42
    assert how == "unusable" or cached.stat().st_size > 0.9 * len(whole)
