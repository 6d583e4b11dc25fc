"""Finds kernels in the extension modules that `setup.py` generated."""

from importlib import import_module

from .._kernels.language import Kernel

# Importing this is what shows that the fallback was built.
PORTABLE = import_module(f"{__package__}._portable_float32")
BUILD = "avx2" if PORTABLE.HAS_AVX2 else "portable"


def address_of(kernel: Kernel, precision: str) -> int:
    address: int = getattr(import_module(f"{__package__}._{BUILD}_{precision}"), kernel.__name__)
    return address
