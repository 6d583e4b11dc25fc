"""Loads the backends, and hands a kernel over from one to the other when that is worth it."""

import contextlib
import math
import os
import threading
import time
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType

from .._kernels.language import Kernel
from .signature import Entry

COMPILED = "numba", "cython"
CURES = {
    "numba": "install Numba (pip install numba), or mend it, and leave NUMBA_DISABLE_JIT unset",
    "cython": "reinstall fastcombine with GCC or Clang present",
}

# A little over what it takes to import Numba and load a kernel from its cache, and to compile one.
LOAD_SECONDS = 2.0
COMPILE_SECONDS = 10.0

ON_NUMBA: set[tuple[Kernel, str]] = set()


class CompilerLock:
    """Lets one thread at a time into Numba.

    A fork cannot wait for it, since Numba takes locks that a fork holds. So a child that is born
    while another thread has it finds Numba in the midst of something, and must stay out.
    """

    def __init__(self) -> None:
        self.lock, self.is_lost = threading.RLock(), False
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.check_after_fork)

    def check_after_fork(self) -> None:
        if self.lock.acquire(blocking=False):
            self.lock.release()
        else:
            self.is_lost = True

    @contextlib.contextmanager
    def held_for(self, backend: str) -> Iterator[None]:
        if backend == "numba" and self.is_lost:
            raise ImportError("this process was forked while another thread was compiling")
        with self.lock if backend == "numba" else contextlib.nullcontext():
            yield


COMPILER = CompilerLock()


@cache
def attempt(name: str) -> ModuleType | str:
    """The backend, or why it is missing."""
    if name not in (*COMPILED, "python"):
        raise ValueError(
            f"The backend must be 'auto', 'numba', 'cython' or 'python', not {name!r}."
        )
    try:
        with COMPILER.held_for(name):
            return import_module(f"{__package__}.{name}_backend")
    except Exception as error:  # a broken installation of Numba can raise anything
        return f"The {name} backend is missing ({error}): {CURES[name]}."


def load(name: str) -> ModuleType:
    if isinstance(backend := attempt(name), str):
        raise ImportError(backend)
    return backend


def is_available(name: str) -> bool:
    return not isinstance(attempt(name), str)


@cache
def entry_on(name: str, kernel: Kernel, precision: str) -> Entry:
    with COMPILER.held_for(name):
        entry: Entry = load(name).entry_of(kernel, precision)
    return entry


def can_stand_in() -> bool:
    """Whether there is prebuilt code, and it rounds as Numba's does on a modern processor."""
    return is_available("cython") and load("cython").fuses()


def in_use() -> str:
    if not ON_NUMBA and can_stand_in():
        return "cython"
    for name in COMPILED:
        if is_available(name):
            return name
    raise ImportError(f"fastcombine has no backend. {attempt('numba')} {attempt('cython')}")


class Handover:
    """Runs a kernel on the prebuilt code until that has taken as long as Numba would to start.

    Short jobs so never wait for the compiler, and long ones wait no longer than they have run.
    """

    def __init__(self, kernel: Kernel, precision: str) -> None:
        self.key = kernel, precision
        self.seconds, self.patience = 0.0, LOAD_SECONDS
        self.settled: Entry | None = None
        if can_stand_in():
            self.prebuilt = entry_on("cython", *self.key)
        else:
            self.settled = first_that_works(kernel, precision)

    def entry(self) -> Entry:
        if self.settled is None and self.seconds >= self.patience:
            self.patience = math.inf  # other threads go on meanwhile
            self.consider_numba()
        return self.settled or self.timed

    def timed(self, frame: int, worker: int) -> int:
        start = time.perf_counter()
        status = self.prebuilt(frame, worker)
        if worker == 0:
            self.seconds += time.perf_counter() - start
        return status

    def consider_numba(self) -> None:
        """If anything goes wrong, the prebuilt code serves on."""
        with contextlib.suppress(Exception), COMPILER.held_for("numba"):
            numba = load("numba")
            if self.seconds < COMPILE_SECONDS and not numba.is_cached(*self.key):
                self.patience = COMPILE_SECONDS
            elif numba.fuses():
                self.settled = entry_on("numba", *self.key)
                ON_NUMBA.add(self.key)


handover = cache(Handover)


def first_that_works(kernel: Kernel, precision: str) -> Entry:
    if in_use() == "numba":
        if not is_available("cython"):
            return entry_on("numba", kernel, precision)
        with contextlib.suppress(Exception):
            return entry_on("numba", kernel, precision)
    return entry_on("cython", kernel, precision)
