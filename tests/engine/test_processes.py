"""What can only be seen in a new process: forks, threading layers, caches and signals."""

import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import run_python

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
@pytest.mark.parametrize(
    ("backend", "layer"), [("numba", "omp"), ("numba", "workqueue"), ("cython", "omp")]
)
def test_forks_threads_and_shutdown(backend, layer):
    script = """
        import atexit, multiprocessing, os, sys, threading
        from concurrent.futures import ThreadPoolExecutor

        assert job()
        if fc.get_backend() == "numba":
            assert sys.modules["numba"].threading_layer() == os.environ["NUMBA_THREADING_LAYER"]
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
    assert run_job(script, FASTCOMBINE_BACKEND=backend, NUMBA_THREADING_LAYER=layer) == "True"


def test_joblib_workers():
    script = """
        from joblib import Parallel, delayed
        print(all(Parallel(2)(delayed(job)() for _ in range(4))))
    """
    assert run_job(script) == "True"


def test_importing_is_lazy():
    script = "import sys, fastcombine; print({'numba', 'sklearn', 'numpy'} & set(sys.modules))"
    assert run_python(script) == "set()"


def test_without_numba():
    before = "import sys; sys.modules['numba'] = None"
    assert (
        run_job("print(job(), fc.get_backend())", before, FASTCOMBINE_BACKEND="") == "True cython"
    )
    refusal = """
        try:
            job()
        except ImportError as error:
            print(error)
    """
    assert "numba backend is missing" in run_job(refusal, before, FASTCOMBINE_BACKEND="numba")
    before += "; sys.modules['fastcombine._engine._portable_float32'] = None"
    message = run_job(refusal, before, FASTCOMBINE_BACKEND="")
    assert "install Numba" in message
    assert "GCC or Clang" in message


def test_the_portable_build_agrees():
    script = """
        from fastcombine._engine import cython_backend
        cython_backend.BUILD = "portable"
        for stored in "float16", "float32", "float64":
            profiles, y = P[:999].reshape(-1, 2, 4).astype(stored), np.arange(999) % 4
            exact = profiles.astype(float)
            assert np.allclose(fc.combine(profiles, "median"), np.median(exact, 1), atol=1e-6)
            pooled = exact.prod(1) / exact.prod(1).sum(1, keepdims=True)
            assert np.allclose(fc.combine(profiles, "product"), pooled, atol=1e-5)
            errors = (y == 0) - exact[..., 0].T
            assert np.allclose(fc.error_covariance(profiles, y)[0], np.cov(errors))
        print(job())
    """
    assert run_job(script, FASTCOMBINE_BACKEND="cython") == "True"


def test_processes_share_an_empty_cache_and_survive_its_truncation(tmp_path):
    options = {"NUMBA_CACHE_DIR": str(tmp_path), "FASTCOMBINE_BACKEND": "numba"}
    scripts = [
        f"P = P.astype('{dtype}'); print(job())" for dtype in ("float32", "float64", "float32")
    ]
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda script: run_job(script, **options), scripts)) == {"True"}
    assert run_job(scripts[1], **options) == "True"
    cached = list(tmp_path.rglob("*.nb?"))
    assert cached
    for path in cached:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert run_job(**options) == "True"


def test_an_unwritable_cache():
    # Permissions do not bind the superuser, so the refusal is staged where Numba meets it.
    before = """
        import tempfile

        def refuse(*args, **kwargs):
            raise PermissionError

        tempfile.TemporaryFile = refuse
    """
    assert run_job(before=before, FASTCOMBINE_BACKEND="numba") == "True"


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

        threading.Thread(target=threading.Event().wait, daemon=True).start()  # rules out prange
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
    options = {"FASTCOMBINE_NUM_THREADS": "8", "NUMBA_THREADING_LAYER": "workqueue"}
    assert run_job(script, FASTCOMBINE_BACKEND=backend, **options) == "3 True"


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
