"""What surrounds a long computation: its progress bar, its threads, and its failure."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Estimator = TypeVar("Estimator")


@contextmanager
def all_or_nothing(estimator: Estimator) -> Iterator[Estimator]:
    """Yield a shallow copy to fit. It takes the estimator's place only if the block ends well."""
    draft = copy(estimator)
    yield draft
    estimator.__dict__ = draft.__dict__  # one step, which Ctrl-C cannot cut in two


def progress_bar(total: int, unit: str, shown: bool = True, done: int = 0, delay: float = 2) -> Any:
    """Return a bar, unless TQDM_DISABLE=1 is set. With a delay, only an update can draw it."""
    if not shown:
        return tqdm(total=total, disable=True)
    return tqdm(total=total, unit=unit, initial=done, delay=delay)


@contextmanager
def one_math_thread() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread, so that results do not depend on the number of cores.

    The limit may be the whole process's, so only one caller at a time sets it. A second would take
    one thread for the normal state, and might be the last to restore it.
    """
    with ExitStack() as stack:
        if _limit_is_set.acquire(blocking=False):
            stack.callback(_limit_is_set.release)
            stack.enter_context(_thread_pools().limit(limits=1))
        yield


_limit_is_set = Lock()
_thread_pools = cache(ThreadpoolController)
