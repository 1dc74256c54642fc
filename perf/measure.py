"""Wall time and peak memory, of calls and of commands."""

import sys
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, TimeoutExpired
from typing import Any

import psutil

# A child's peak memory starts at its parent's, so a small process starts the command.
_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_POLL_SECONDS = 0.5


def scaled(rows: int, scale: float) -> int:
    return max(round(rows * scale), 400)


def timed(call: Callable[[], Any], most_calls: int = 5) -> tuple[Any, float]:
    """The result, and the best time of repeated calls within about a second."""
    times: list[float] = []
    while len(times) < most_calls and sum(times) < 1:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return result, min(times)


def peak_megabytes(call: Callable[[], Any]) -> float:
    """What Python and NumPy allocate during the call, beyond its inputs."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def run(
    words: list[str], folder: Path, environment: dict[str, str] | None = None
) -> tuple[float, float]:
    """Seconds, and the resident megabytes of the command's largest process."""
    line, seen = [sys.executable, "-c", _WATCH, *words], 0
    with psutil.Popen(
        line, cwd=folder, env=environment, stdout=PIPE, stderr=PIPE, text=True
    ) as process:
        while True:
            with suppress(TimeoutExpired):
                printed, errors = process.communicate(timeout=_POLL_SECONDS)
                break
            # Nothing waits for Snakemake's fork server, so the system's count misses the steps.
            with suppress(psutil.Error):
                seen = max(seen, *(each.memory_info().rss for each in process.children(True)), 0)
    if process.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{errors[-2000:]}")
    elapsed, peak = map(float, printed.split())
    return elapsed, max(seen / 1e6, peak / (1e6 if sys.platform == "darwin" else 1e3))


def table(*header: str) -> None:
    print()
    row(*header)
    row(*["---"] * len(header))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def seconds(value: float) -> str:
    return f"{1000 * value:.3g} ms" if value < 0.9995 else f"{value:.3g} s"
