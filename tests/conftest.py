import gc
import os

import pytest
from hypothesis import HealthCheck, settings

import fastcombine as fc

os.environ.setdefault("MPLBACKEND", "agg")
# Tests run side by side, and BLAS's idle threads would spin on the other tests' cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Compiling makes millions of objects, and searching them for cycles is slow.
gc.set_threshold(100_000)

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(params=[pytest.param("numba", marks=pytest.mark.every_kernel), "cython"])
def backend(request):
    """A missing backend is a failure, not a skip."""
    with fc.config_context(backend=request.param):
        yield request.param


@pytest.fixture(params=["float32", "float64"])
def dtype(request):
    return request.param
