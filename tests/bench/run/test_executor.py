import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from reform.bench.methods.isolation import shadow_of
from reform.bench.run import executor
from reform.bench.run.executor import MethodRunner, run_cells
from reform.bench.run.plan import grids_of
from reform.bench.run.selection import Selection
from reform.bench.run.settings import checked
from reform.bench.specs import Cell, MethodSpec, Outcome

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the workers must inherit a mock"),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]

FAULTS = {
    "segmentation fault": ("import ctypes; ctypes.string_at(0)", "failed", "exit code -11"),
    "exit": ("import os; os._exit(3)", "failed", "exit code 3"),
    "kill": ("import os; os.kill(os.getpid(), 9)", "failed", "exit code -9"),
    # PyDLL keeps the GIL, so no Python thread or signal handler can end this.
    "native hang": ("import ctypes; ctypes.PyDLL(None).sleep(99)", "timeout", "time_limit=0.5"),
}


@pytest.fixture
def run_code(here, monkeypatch):
    """Runs `code` in each of 12 cells, which has the variables `trial` and `shots`."""

    def run(code, worker_count=2, import_code=""):
        def load_method(spec, shadow, directories):
            sys.modules["imported_by_the_method"] = sys
            shadow.check_imports()
            exec(import_code)
            return lambda _, cell: (exec(code, cell._asdict()) or Outcome("ok"), None)

        monkeypatch.setattr(executor, "Predictor", load_method)
        dataset = grids_of(Selection(checked({})), "wine")[0].dataset
        cells = [(dataset, Cell(trial, 0.1, shots)) for trial in range(4) for shots in (1, 2, 3)]
        with shadow_of([]) as shadow:
            runner = MethodRunner(MethodSpec("mine", "mine.py"), shadow, {}, 0.5)
            results = sorted(run_cells(runner, cells, worker_count), key=lambda item: item[0])
        assert [index for index, _ in results] == list(range(12))
        return [outcome for _, (outcome, _) in results]

    return run


@pytest.mark.parametrize("worker_count", [1, 3])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_only_its_own_cell(run_code, fault, worker_count):
    code, status, message = FAULTS[fault]
    slow = "import time; time.sleep(0.01)\n"
    outcomes = run_code(f"{slow}if (trial, shots) == (1, 2): {code}", worker_count)
    assert [outcome.status for outcome in outcomes] == ["ok"] * 4 + [status] + ["ok"] * 7
    assert message in outcomes[4].detail.splitlines()[-1]


def test_a_cell_that_is_killed_once_runs_again(run_code, here):
    (here / "first").touch()
    code = f"import os\nif trial == 2 and os.path.exists(path := {str(here / 'first')!r}):"
    outcomes = run_code(f"{code} os.remove(path); os.kill(os.getpid(), 9)")
    assert {outcome.status for outcome in outcomes} == {"ok"}


def test_a_dataset_is_skipped_after_three_consecutive_timeouts(run_code):
    outcomes = run_code("import time; time.sleep(99)", worker_count=1)
    assert {outcome.status for outcome in outcomes} == {"timeout"}
    assert ["Skipped" in outcome.detail for outcome in outcomes] == [False] * 3 + [True] * 9


def test_a_worker_imports_the_method_once(run_code, here):
    record = f"open({str(here / 'imports')!r}, 'a', buffering=1).write('x\\n')"
    run_code("", 1, import_code=record)
    assert Path("imports").read_text().count("x") == 1


def test_a_crash_at_import_fails_every_cell_after_one_retry(run_code, here):
    record = f"open({str(here / 'imports')!r}, 'a', buffering=1).write('x\\n')"
    outcomes = run_code("", 1, import_code=f"import os; {record}; os._exit(5)")
    assert all("exit code 5" in outcome.detail for outcome in outcomes)
    assert Path("imports").read_text().count("x") == 2


def test_a_child_process_of_a_method_that_hangs_is_killed(run_code, here):
    code = f"""
import os, pathlib, time
if (trial, shots) == (0, 1):
    if not os.fork():
        pathlib.Path({str(here / "pid")!r}).write_text(str(os.getpid()))
    time.sleep(99)
"""
    assert [outcome.status for outcome in run_code(code)] == ["timeout"] + ["ok"] * 11
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int(Path("pid").read_text()))
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.time() < child.create_time() + 60
