"""Runs workers side by side, on one pool of Python threads.

Numba's own threads are never started: GNU OpenMP would kill a child that the user forks later,
and the workqueue layer aborts on concurrent calls. Nor is this a `ThreadPoolExecutor`, whose
futures take longer to make and wait for than a short span takes to run.
"""

import contextlib
import os
import threading
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue

from .config import get_n_threads


class Task:
    """Whoever takes the lock first decides: a thread runs the task, and the caller calls it off."""

    __slots__ = ("error", "lock", "result", "work", "worker")

    def __init__(self, work: Callable[[int], int], worker: int) -> None:
        self.work, self.worker, self.lock = work, worker, threading.RLock()
        self.result: int | None = None
        self.error: BaseException | None = None

    def run(self) -> None:
        if self.lock.acquire(blocking=False):
            try:
                self.result = self.work(self.worker)
            except BaseException as error:
                self.error = error
            self.lock.release()

    def finish(self) -> None:
        """Wait for it, or call it off. It may stay in the queue, so it drops its arrays."""
        self.lock.acquire()
        self.work = lambda worker: 0


class Pool:
    def __init__(self) -> None:
        self.tasks: SimpleQueue[Task] = SimpleQueue()
        self.n_threads = 0

    def grow_to(self, n_threads: int) -> None:
        with contextlib.suppress(RuntimeError):  # no threads start at interpreter shutdown
            while self.n_threads < n_threads:
                threading.Thread(target=self.serve, name="fastcombine", daemon=True).start()
                self.n_threads += 1

    def serve(self) -> None:
        while True:
            self.tasks.get().run()


pool = cache(Pool)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)


def run_pooled(
    work: Callable[[int], int], n_workers: int, abandon: Callable[[], None]
) -> list[int]:
    """Call ``work(worker)`` here and on the pool. Any one call must be able to finish the job.

    `work` must own all that it touches, since a second interrupt can still cut the wait short.
    """
    helpers = pool()
    helpers.grow_to(n_workers - 1)
    tasks = [Task(work, worker) for worker in range(1, n_workers)]
    try:
        for task in tasks:
            helpers.tasks.put(task)
        results = [work(0)]
        wait_for(tasks)
    except BaseException:
        abandon()
        wait_for(tasks)
        raise
    for task in tasks:
        if task.error is not None:
            raise task.error
    return results + [task.result for task in tasks if task.result is not None]


def wait_for(tasks: list[Task]) -> None:
    for task in tasks:
        task.finish()


def for_each(work: Callable[[int], object], count: int) -> None:
    """Call ``work(0)`` to ``work(count - 1)`` side by side. It is for NumPy's long loops."""
    turns = iter(range(count))

    def take_turns(_: int) -> int:
        for turn in turns:
            work(turn)
        return 0

    run_pooled(take_turns, min(get_n_threads(), count), abandon=lambda: None)
