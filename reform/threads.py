"""Run independent pieces of work side by side. The results never depend on how many at once."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

# A new thread starts with the default, so work within a piece is not split again.
_count = ContextVar("threads", default=1)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Within this, `side_by_side` uses `n_jobs` threads, which count as in scikit-learn."""
    from joblib import effective_n_jobs

    token = _count.set(effective_n_jobs(n_jobs))
    try:
        yield
    finally:
        _count.reset(token)


def side_by_side[Result](work: Callable[..., Result], items: Iterable[Any]) -> list[Result]:
    if (count := min(_count.get(), len(items := list(items)))) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, items))


def one_blas_thread() -> Any:
    """On many small products BLAS's own threads gain nothing, and lose much on a busy machine."""
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
