"""Which backend runs the kernels, and on how many threads."""

import contextlib
import os
import platform
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from importlib import import_module, metadata
from numbers import Integral
from types import ModuleType

from .threads import COMPILE_LOCK

BACKENDS = ("numba", "cython")
CURES = {
    "numba": "install Numba (pip install numba)",
    "cython": "reinstall fastcombine with GCC or Clang present",
}
THREAD_VARIABLES = ("FASTCOMBINE_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")

_backend: ContextVar[str | None] = ContextVar("backend", default=None)
_n_threads: ContextVar[int | None] = ContextVar("n_threads", default=None)


@contextlib.contextmanager
def config_context(backend: str | None = None, n_threads: int | None = None) -> Iterator[None]:
    """Choose the backend or the number of threads inside a ``with`` block.

    The choice holds for the calling thread only. The thread count never changes a result.

    Parameters
    ----------
    backend : {"numba", "cython"}, optional
        Overrides ``FASTCOMBINE_BACKEND``. A backend that is missing is an error.
    n_threads : int, optional
        Overrides ``FASTCOMBINE_NUM_THREADS``, ``NUMBA_NUM_THREADS`` and ``OMP_NUM_THREADS``.
    """
    if n_threads is not None and (not isinstance(n_threads, Integral) or n_threads < 1):
        raise ValueError(f"n_threads must be a positive integer, not {n_threads!r}.")
    if backend is not None:
        load_backend(backend)
    backend_token = _backend.set(backend or _backend.get())
    threads_token = _n_threads.set(n_threads or _n_threads.get())
    try:
        yield
    finally:
        _backend.reset(backend_token)
        _n_threads.reset(threads_token)


def get_backend() -> str:
    """Return the name of the backend in use, ``"numba"`` or ``"cython"``."""
    name = _backend.get() or os.environ.get("FASTCOMBINE_BACKEND") or default_backend()
    load_backend(name)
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


@cache
def load_backend(name: str) -> ModuleType:
    if name not in BACKENDS:
        raise ValueError(f"The backend must be 'numba' or 'cython', not {name!r}.")
    try:
        with COMPILE_LOCK:
            return import_module(f"{__package__}.{name}_backend")
    except ImportError as error:
        raise ImportError(f"The {name} backend is missing ({error}): {CURES[name]}.") from error


def is_available(name: str) -> bool:
    try:
        load_backend(name)
    except ImportError:
        return False
    return True


@cache
def default_backend() -> str:
    for name in BACKENDS:
        if is_available(name):
            return name
    raise ImportError(f"fastcombine has no backend: {' or '.join(CURES.values())}.")


def show_config() -> None:
    """Print the backend, the thread count and the versions that a bug report needs."""
    from .. import __version__

    available = [name for name in BACKENDS if is_available(name)]
    print(f"fastcombine: {__version__}")
    print(f"python: {platform.python_version()} on {platform.platform()}")
    print(f"backend: {get_backend() if available else 'none'} (available: {', '.join(available)})")
    print(f"threads: {get_n_threads()}")
    for package in "numpy", "scipy", "scikit-learn", "numba":
        with contextlib.suppress(metadata.PackageNotFoundError):
            print(f"{package}: {metadata.version(package)}")
