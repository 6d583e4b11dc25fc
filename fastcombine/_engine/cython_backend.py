"""Finds kernels in the extension modules that `setup.py` generated."""

import warnings
from importlib import import_module
from types import ModuleType

from .._kernels.language import Kernel
from .backends import CURES
from .signature import C_ENTRY, LANES, Entry
from .sources import CYTHON_SOURCES, source_hash


class StaleError(ImportError):
    """A module that was made from other sources would misread its arguments."""


def load_build(build: str) -> dict[str, ModuleType]:
    """A module for each precision."""
    modules = {name: import_module(f"{__package__}._{build}_{name}") for name in LANES}
    for module in modules.values():
        if getattr(module, "SOURCE_HASH", None) != source_hash(*CYTHON_SOURCES):
            raise StaleError(f"{module.__name__} is stale: the kernels have changed since")
    return modules


def best_build() -> dict[str, ModuleType]:
    """A package may be installed without any build. One that is stale or partial is a fault."""
    modules = None
    try:
        modules = load_build("portable")
        if modules["float64"].HAS_AVX2:
            modules = load_build("avx2")
    except ImportError as error:
        if modules or isinstance(error, StaleError):
            message = f"Some prebuilt code cannot be used ({error}): {CURES['cython']}."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        if not modules:
            raise
    return modules


MODULES = best_build()


def fuses() -> bool:
    """Whether `fma` rounds once."""
    return bool(MODULES["float64"].FUSES)


def entry_of(kernel: Kernel, precision: str) -> Entry:
    entry: Entry = C_ENTRY(MODULES[precision].ENTRIES[kernel.__name__])
    return entry
