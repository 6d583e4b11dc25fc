"""What can only be seen in a new process: forks, broken backends, caches and signals."""

import platform
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import run_python

from fastcombine._engine import cython_backend

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, GNU OpenMP or rlimits")

JOB = """
import numpy as np
import fastcombine as fc

P = np.random.default_rng(0).random((200_000, 8), "float32")

def job(_=None):
    return bool(np.allclose(fc.combine(P), P.mean(1), atol=1e-5))
"""


def run_job(script="print(job())", before="", **environment):
    source = "\n".join(map(textwrap.dedent, [before, JOB, script]))
    return run_python(
        source, **{"FASTCOMBINE_NUM_THREADS": "2", "NUMBA_NUM_THREADS": "2"} | environment
    )


@linux_only
def test_forks_threads_and_shutdown(backend):
    script = """
        import atexit, multiprocessing, os, threading
        from concurrent.futures import ThreadPoolExecutor

        assert job()
        assert multiprocessing.get_start_method(allow_none=True) is None
        with ThreadPoolExecutor(4) as callers:
            others = callers.map(job, range(40))
            assert all([job() for _ in range(10)]) and all(others)
        if not (child := os.fork()):
            os._exit(0 if job() else 1)
        assert os.waitpid(child, 0)[1] == 0
        with multiprocessing.get_context("fork").Pool(2) as workers:
            assert all(workers.map(job, range(4)))
        atexit.register(lambda: print(job()))
    """
    assert run_job(script, FASTCOMBINE_BACKEND=backend) == "True"


@linux_only
def test_a_forked_child_can_run_its_own_prange():
    script = """
        import numba, os

        @numba.njit(parallel=True)
        def count(n):
            total = 0
            for _ in numba.prange(n):
                total += 1
            return total

        assert job()
        if not (child := os.fork()):
            os._exit(0 if count(1000) == 1000 else 1)
        print(os.waitpid(child, 0)[1])
    """
    assert run_job(script, FASTCOMBINE_BACKEND="numba", NUMBA_THREADING_LAYER="omp") == "0"


@linux_only
def test_a_fork_while_another_thread_loads_numba():
    script = """
        import os, sys, threading, time
        from fastcombine._engine import backends

        assert job()
        threading.Thread(target=backends.load, args=["numba"]).start()
        while "numba" not in sys.modules:
            time.sleep(0.001)
        if not (child := os.fork()):
            backends.LOAD_SECONDS = backends.COMPILE_SECONDS = 0
            backends.handover.cache_clear()
            os._exit(0 if job() and job() else 1)
        print(os.waitpid(child, 0)[1])
    """
    assert run_job(script, FASTCOMBINE_BACKEND="") == "0"


def test_joblib_workers():
    script = """
        from joblib import Parallel, delayed
        print(all(Parallel(2)(delayed(job)() for _ in range(4))))
    """
    assert run_job(script) == "True"


def test_importing_is_lazy():
    script = "import sys, fastcombine; print({'numba', 'sklearn', 'numpy'} & set(sys.modules))"
    assert run_python(script) == "set()"


def test_short_jobs_import_neither_numba_nor_scikit_learn():
    script = "import sys; print(job(), fc.get_backend(), {'numba', 'sklearn'} & set(sys.modules))"
    assert run_job(script, FASTCOMBINE_BACKEND="") == "True cython set()"


IMPATIENT = """
import sys
from fastcombine._engine import backends
backends.LOAD_SECONDS = backends.COMPILE_SECONDS = 0
"""
REFUSAL = """
try:
    job()
except ImportError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("fault", "environment"),
    [
        ("sys.modules['numba'] = None", {}),
        ("import numba; del numba.extending.intrinsic", {}),
        ("import numba; numba.njit = None", {}),
        ("import numba; numba.config.DISABLE_JIT = 1", {"NUMBA_DISABLE_JIT": "1"}),
        ("", {"NUMBA_CPU_NAME": "generic"}),  # which would not fuse, and so would round otherwise
    ],
)
def test_the_prebuilt_code_serves_where_numba_cannot(fault, environment):
    if "NUMBA_CPU_NAME" in environment and platform.machine() != "x86_64":
        pytest.skip("every other supported processor fuses")
    script = "print(job(), job(), fc.get_backend())"
    printed = run_job(script, IMPATIENT + fault, FASTCOMBINE_BACKEND="", **environment)
    assert printed == "True True cython"


def test_a_missing_backend_is_named_with_its_cure():
    before = "import sys; sys.modules['numba'] = None"
    assert "numba backend is missing" in run_job(REFUSAL, before, FASTCOMBINE_BACKEND="numba")
    before += "; sys.modules['fastcombine._engine._portable_float32'] = None"
    message = run_job(REFUSAL, before, FASTCOMBINE_BACKEND="")
    assert "install Numba" in message
    assert "GCC or Clang" in message


@pytest.mark.parametrize(
    ("fault", "served_by"),
    [
        ("from fastcombine._engine import _portable_float64 as m; m.SOURCE_HASH = ''", "numba"),
        ("sys.modules['fastcombine._engine._avx2_float64'] = None", "numba"),
        (
            "sys.modules['fastcombine._engine._avx2_float64'] = sys.modules['numba'] = None",
            "cython",
        ),
    ],
)
def test_a_stale_or_partial_build_is_noticed(fault, served_by):
    if "avx2" in fault and not cython_backend.MODULES["float64"].HAS_AVX2:
        pytest.skip("this processor uses the portable build")
    script = """
        with warnings.catch_warnings(record=True) as caught:
            print(job(), fc.get_backend(), caught[0].message)
    """
    printed = run_job(script, f"import sys, warnings; {fault}", FASTCOMBINE_BACKEND="")
    assert printed.startswith(f"True {served_by} Some prebuilt code cannot be used")


# Building an index takes one small kernel, which is quick to compile.
INDEX = """
import numpy as np
from fastcombine._inputs.index import RowIndex

print(RowIndex(np.array([7, 5, 7])).find(np.array([5, 6, 7])).tolist())
"""


def test_processes_share_an_empty_cache_and_survive_its_truncation(tmp_path):
    def run_index(_=None):
        return run_python(INDEX, NUMBA_CACHE_DIR=str(tmp_path), FASTCOMBINE_BACKEND="numba")

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(run_index, range(2))) == {"[1, -1, 0]"}
    assert run_index() == "[1, -1, 0]"
    cached = list(tmp_path.rglob("*.nb?"))
    assert cached
    for path in cached:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert run_index() == "[1, -1, 0]"
    assert not any(path.exists() for path in cached)


def test_an_unwritable_cache():
    # Permissions do not bind the superuser, so the refusal is staged where Numba meets it.
    before = """
        import tempfile

        def refuse(*args, **kwargs):
            raise PermissionError

        tempfile.TemporaryFile = refuse
    """
    script = textwrap.dedent(before) + INDEX
    assert run_python(script, FASTCOMBINE_BACKEND="numba") == "[1, -1, 0]"


@linux_only
def test_ctrl_c_stops_a_long_fit_and_changes_nothing(backend):
    script = """
        import signal, threading

        model = fc.MinVarianceRegressor().fit(P, P[:, 0])
        before = model.weights_
        endless = np.broadcast_to(P[0], (10**12, 8))
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        try:
            model.fit(endless, endless[:, 0])
        except KeyboardInterrupt:
            print(model.weights_ is before, job())
    """
    assert run_job(script, FASTCOMBINE_BACKEND=backend) == "True True"


@linux_only
def test_ctrl_c_while_workers_read_an_input_that_is_then_dropped(backend):
    script = """
        import gc, signal, threading

        wide = np.random.default_rng(0).random((100_000, 64))
        fc.combine(wide[:9], "cluster", n_clusters=4)
        n_interrupts = 0
        for delay in 0.03, 0.06, 0.09:
            threading.Timer(delay, signal.raise_signal, [signal.SIGINT]).start()
            try:
                while True:
                    fc.combine(wide.copy(), "cluster", n_clusters=4)
            except KeyboardInterrupt:
                n_interrupts += 1
            gc.collect()
        print(n_interrupts, job())
    """
    assert run_job(script, FASTCOMBINE_BACKEND=backend, FASTCOMBINE_NUM_THREADS="8") == "3 True"


@linux_only
def test_oversized_jobs_are_refused_before_they_take_memory(backend):
    script = """
        import os, resource

        model = fc.MinVarianceRegressor().fit(P, P[:, 0])
        wide, ids = np.ones((9, 20_000), "float32"), np.arange(50_000)
        jobs = [
            lambda: model.fit(wide, np.arange(9)),
            lambda: fc.error_covariance(wide, np.arange(9)),
            lambda: fc.diversity(wide, np.arange(9.0)),
            lambda: fc.ClusterRegressor().fit(wide[:, :3500], np.arange(9)),
            lambda: fc.RidgeStackRegressor().fit(wide[:, :7000], np.arange(9)),
            lambda: fc.LogPoolClassifier().fit(wide / 3, np.arange(9) % 2),
            lambda: fc.VoteClassifier().fit(np.c_[ids, ids], ids),
            lambda: fc.AutoClassifier().fit(np.c_[ids, ids], ids),
        ]
        fc.AutoClassifier, fc.diversity
        used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
        for oversized in jobs:
            try:
                oversized()
            except ValueError as error:
                print(next(x for x in ("GiB", "operations", "ids") if x in str(error)))
        print(model.n_members_)
    """
    causes = ["GiB"] * 3 + ["operations"] * 2 + ["GiB", "ids", "ids"]
    assert run_job(script, FASTCOMBINE_BACKEND=backend).split() == [*causes, "8"]
