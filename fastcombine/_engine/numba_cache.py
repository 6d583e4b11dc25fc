"""Compiles C functions with Numba through its disk cache, and survives that cache's faults."""

import contextlib
import hashlib
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite.binding
import numba

from .sources import ENGINE, renamed, source_hash

CONFIG: Any = numba.config
OWN_SOURCES = "signature.py", "sources.py", *sorted(path.name for path in ENGINE.glob("numba_*.py"))


def compile_cached(function: FunctionType, kinds: Any) -> Any:
    try:
        return numba.cfunc(kinds, error_model="numpy", cache=True)(versioned(function))
    except Exception:  # a damaged cache can raise anything; a real fault will raise again below
        with contextlib.suppress(OSError):
            for path in cache_files(function):
                path.unlink()
        return numba.cfunc(kinds, error_model="numpy")(versioned(function))


def cache_files(function: FunctionType) -> list[Path]:
    function = versioned(function)
    try:
        folder = numba.njit(cache=True)(function).stats.cache_path
    except RuntimeError:  # no folder is writable
        return []
    return list(Path(folder).glob(f"*.{function.__name__}-*.nb?"))


def versioned(function: FunctionType) -> FunctionType:
    """Numba's cache sees neither options nor edits to other files, and processes that write
    different signatures under one name can cross-link them. A name for each cures all three."""
    return renamed(function, function.__globals__, f"{function.__name__}_{fingerprint()}")


@cache
def fingerprint() -> str:
    target = llvmlite.binding.get_host_cpu_name(), CONFIG.CPU_NAME, CONFIG.CPU_FEATURES
    options = numba.__version__, CONFIG.BOUNDSCHECK, CONFIG.OPT, CONFIG.ENABLE_AVX
    described = repr((source_hash(*OWN_SOURCES), target, options))
    return hashlib.sha256(described.encode()).hexdigest()[:16]
