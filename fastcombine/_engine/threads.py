"""Runs workers side by side: under Numba's `prange` where that is safe, else on a thread pool."""

import contextlib
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")

POOL_NAME = "fastcombine"
MAX_WORKERS = 64
COMPILE_LOCK = threading.RLock()

# If Numba's threads predate this module, they may have been started before a fork.
_layer = sys.modules.get("numba.np.ufunc.parallel")
_may_be_forked = bool(getattr(_layer, "_is_initialized", False))


@cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_WORKERS - 1, thread_name_prefix=POOL_NAME)


def _after_fork_in_child() -> None:
    global _may_be_forked
    _may_be_forked = True
    pool.cache_clear()
    COMPILE_LOCK.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=COMPILE_LOCK.acquire,
        after_in_parent=COMPILE_LOCK.release,
        after_in_child=_after_fork_in_child,
    )


def may_start_prange() -> bool:
    """GNU OpenMP kills a forked child that uses it."""
    main = threading.main_thread()
    is_child = _may_be_forked or multiprocessing.parent_process() is not None
    return threading.current_thread() is main and main.is_alive() and not is_child


def may_use_layer(layer: str) -> bool:
    """The workqueue layer aborts if another thread, perhaps the user's, enters it too."""
    others = (thread for thread in threading.enumerate() if not thread.name.startswith(POOL_NAME))
    return layer != "workqueue" or sum(1 for _ in others) == 1


def run_pooled(
    work: Callable[[int], Result], n_workers: int, abandon: Callable[[], None]
) -> list[Result]:
    """Call ``work(worker)`` here and on the pool. Any one call must be able to finish the job.

    `work` must own all that it touches, since a second interrupt can still cut the wait short.
    """
    futures: list[Future[Result]] = []
    try:
        with contextlib.suppress(RuntimeError):  # no threads start at interpreter shutdown
            for worker in range(1, n_workers):
                futures.append(pool().submit(work, worker))  # noqa: PERF401
        results = [work(0)]
        return results + [future.result() for future in futures if not future.cancel()]
    except BaseException:
        abandon()
        wait([future for future in futures if not future.cancel()])
        raise
