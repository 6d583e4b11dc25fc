"""Which backend runs the kernels, and on how many threads."""

import contextlib
import os
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from numbers import Integral

from .._kernels.language import Kernel
from . import backends
from .signature import Entry

THREAD_VARIABLES = ("FASTCOMBINE_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")

_backend: ContextVar[str | None] = ContextVar("backend", default=None)
_n_threads: ContextVar[int | None] = ContextVar("n_threads", default=None)


@contextlib.contextmanager
def config_context(backend: str | None = None, n_threads: int | None = None) -> Iterator[None]:
    """Choose the backend or the number of threads inside a ``with`` block.

    The choice holds for the calling thread only. The thread count never changes a result.

    Parameters
    ----------
    backend : {"auto", "numba", "cython", "python"}, optional
        Overrides ``FASTCOMBINE_BACKEND``. The default, "auto", starts each kernel on the prebuilt
        Cython code, and moves it to Numba in a long job. A backend that is named and missing is an
        error. "python" runs the kernels uncompiled, for a debugger on small input.
    n_threads : int, optional
        Overrides ``FASTCOMBINE_NUM_THREADS``, ``NUMBA_NUM_THREADS`` and ``OMP_NUM_THREADS``.
    """
    if n_threads is not None and (not isinstance(n_threads, Integral) or n_threads < 1):
        raise ValueError(f"n_threads must be a positive integer, not {n_threads!r}.")
    if backend not in (None, "auto"):
        backends.load(backend)
    backend_token = _backend.set(backend or _backend.get())
    threads_token = _n_threads.set(n_threads or _n_threads.get())
    try:
        yield
    finally:
        _backend.reset(backend_token)
        _n_threads.reset(threads_token)


def chosen_backend() -> str:
    return _backend.get() or os.environ.get("FASTCOMBINE_BACKEND") or "auto"


def entry_point(kernel: Kernel, precision: str) -> Entry:
    if (name := chosen_backend()) == "auto":
        return backends.handover(kernel, precision).entry()
    return backends.entry_on(name, kernel, precision)


def get_backend() -> str:
    """Return the name of the backend in use.

    Unless one was chosen, that is ``"cython"`` until a kernel has moved to ``"numba"``.
    """
    if (name := chosen_backend()) == "auto":
        return backends.in_use()
    backends.load(name)
    return name


def get_n_threads() -> int:
    if chosen := _n_threads.get():
        return int(chosen)
    for variable in THREAD_VARIABLES:
        if text := os.environ.get(variable):
            outermost = text.partition(",")[0].strip()  # OpenMP allows one count for each level
            if not outermost.isdecimal() or int(outermost) < 1:
                raise ValueError(f"{variable} must be a positive integer, not {text!r}.")
            return int(outermost)
    return usable_cpus()


@cache
def usable_cpus() -> int:
    from joblib import cpu_count  # heeds affinity masks and container quotas

    return int(cpu_count())


def show_config() -> None:
    """Print the backend, the thread count and the versions that a bug report needs."""
    import platform
    from importlib import metadata

    from .. import __version__

    available = [name for name in backends.COMPILED if backends.is_available(name)]
    print(f"fastcombine: {__version__}")
    print(f"python: {platform.python_version()} on {platform.platform()}")
    print(f"backend: {get_backend() if available else 'none'} (available: {', '.join(available)})")
    for name in backends.COMPILED:
        if name not in available:
            print(backends.attempt(name))
    print(f"threads: {get_n_threads()}")
    for package in "numpy", "scipy", "scikit-learn", "numba":
        with contextlib.suppress(metadata.PackageNotFoundError):
            print(f"{package}: {metadata.version(package)}")
