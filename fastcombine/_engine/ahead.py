"""Fills Numba's cache ahead of time."""

from tqdm.auto import tqdm

from . import backends
from .signature import precisions_of
from .sources import all_kernels


def compile(*, progress: bool = True) -> None:
    """Compile every kernel with Numba, into its disk cache.

    No call needs this, since kernels start on prebuilt code. It spares a long job its one pause
    for each kernel, and a machine without the prebuilt code its slow start. It takes a few
    minutes once, and about a second after that. ``NUMBA_CACHE_DIR`` moves the cache.

    Parameters
    ----------
    progress : bool
        Show a progress bar.
    """
    backends.load("numba")
    jobs = [(kernel, precision) for kernel in all_kernels() for precision in precisions_of(kernel)]
    for kernel, precision in tqdm(jobs, "Compiling", unit=" kernels", disable=not progress):
        backends.entry_on("numba", kernel, precision)
