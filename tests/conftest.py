import gc
import os
import shutil
import sys
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import forkserver
from pathlib import Path
from threading import Thread
from unittest.mock import patch

import pytest
from helpers import PRINTED, ROOT, Bench, make_tables
from threadpoolctl import threadpool_limits

from reform import FormerModel
from reform.bench.data.mirrors import get_mirrors, is_url
from reform.bench.run.processes import ENVIRONMENT

MIRRORS = [Path(place).resolve() for place in get_mirrors() if not is_url(place)]
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
# The tests start hundreds of processes, which need not each compile the library anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path_factory):
    """No test may look for data anywhere but where it says."""
    monkeypatch.setenv("REFORM_DATA_MIRROR", str(tmp_path_factory.getbasetemp() / "nowhere"))


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """By now the test modules have loaded each library that has threads."""
    gc.freeze()  # Collections would visit those libraries' objects again and again.
    with threadpool_limits(1):
        yield


@pytest.fixture
def mirrored():
    def find(name):
        found = [folder / name for folder in MIRRORS if (folder / name).exists()]
        return found[0] if found else pytest.skip(f"REFORM_DATA_MIRROR has no {name}")

    return find


@pytest.fixture(scope="session")
def tables():
    return make_tables()


@pytest.fixture(scope="session")
def former(tables):
    return FormerModel.from_data(tables.old, tables.old_y)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def server(tmp_path):
    """Serves `server.folder` on loopback. A file named `<name>.cut` is served as a cut-off one."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            served.sent += str(self.headers) + self.path
            if script := served.scripts.get(self.path):
                return self.misbehave(script.pop(0))
            cut = Path(self.translate_path(self.path) + ".cut")
            if not cut.exists():
                return super().do_GET()
            self.send_response(200)
            self.send_header("Content-Length", str(cut.stat().st_size))
            self.end_headers()
            return self.wfile.write(cut.read_bytes()[:50])

        def misbehave(self, step):
            """Wait so many seconds first, or answer with a status and its Retry-After."""
            if isinstance(step, float):
                time.sleep(step)
                with suppress(OSError):
                    super().do_GET()
                return
            self.send_response(step[0])
            self.send_header("Retry-After", step[1])
            self.send_header("Content-Length", "99" if step[0] == 200 else "0")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    folder = tmp_path / "served"
    folder.mkdir()
    served = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    served.folder, served.asked, served.url = folder, [], f"http://127.0.0.1:{served.server_port}"
    served.scripts, served.sent = {}, ""
    Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.shutdown()


@pytest.fixture(scope="session")
def printed(tmp_path_factory):
    """Starts the fork server of warm_server.py, and gives the file that its runs print to."""
    (path := tmp_path_factory.mktemp("server") / "printed.txt").touch()
    variables = {
        PRINTED: str(path),
        "PYTHONPATH": str(ROOT / "tests"),
        "REFORM_DATA_MIRROR": str(tmp_path_factory.getbasetemp() / "nowhere"),
    }
    with patch.dict(os.environ, ENVIRONMENT | variables):
        forkserver.set_forkserver_preload(["warm_server"])
        forkserver.ensure_running()
    return path


@pytest.fixture(scope="session")
def prepared(tmp_path_factory, printed):
    """A folder with the small run's trials, which would otherwise cost every test some seconds."""
    first = Bench(tmp_path_factory.mktemp("prepared"), printed)
    first.run(flags=["--until", "prepare"])
    return first.folder


@pytest.fixture
def bench(tmp_path, prepared, printed):
    made = Bench(tmp_path / "a bench", printed)
    shutil.copytree(prepared, made.folder, dirs_exist_ok=True)
    return made


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "bench" in item.fixturenames:
            item.add_marker("workflow")
    # The long tests go first, so that no process is left with one at the end. Those that fit no
    # model lead, which gives the other process time to compile and cache Numba's kernels.
    items.sort(key=lambda i: (not i.get_closest_marker("workflow"), "bench" in i.fixturenames))
