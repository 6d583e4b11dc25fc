"""Runs workers side by side, on one pool of Python threads.

Numba's own threads are never started: GNU OpenMP would kill a child that the user forks later,
and the workqueue layer aborts on concurrent calls.
"""

import contextlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")

MAX_WORKERS = 64
COMPILE_LOCK = threading.RLock()


@cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_WORKERS - 1, thread_name_prefix="fastcombine")


def after_fork_in_child() -> None:
    pool.cache_clear()
    COMPILE_LOCK.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=COMPILE_LOCK.acquire,
        after_in_parent=COMPILE_LOCK.release,
        after_in_child=after_fork_in_child,
    )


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
