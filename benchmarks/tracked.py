"""What asv tracks from commit to commit."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc

import fastcombine as fc

from . import files
from .inputs import as_memory_map, ensemble
from .workloads import WORKLOADS

BACKENDS = "numba", "cython"

FIT_AND_SCORE = """
import numpy as np
import fastcombine as fc

P = np.full((200_000, 5, 4), 0.25, "float32")
P[:, :, 0] = np.random.default_rng(0).random((200_000, 5))
fc.MinVarianceClassifier().fit(P, np.arange(200_000) % 4).predict_proba(P)
"""


class OnBackend:
    timeout = 600

    def use(self, backend):
        self.settings = contextlib.ExitStack()
        self.settings.enter_context(fc.config_context(backend=backend))

    def teardown(self, *parameters):
        self.settings.close()


class Workloads(OnBackend):
    params = list(WORKLOADS), BACKENDS
    param_names = "workload", "backend"
    repeat = 3, 10, 5.0

    def setup(self, name, backend):
        self.use(backend)
        self.call = WORKLOADS[name].prepare()[0]
        self.call()

    def time_call(self, name, backend):
        self.call()

    def peakmem_call(self, name, backend):
        self.call()


class OneRow(OnBackend):
    """The target is 100 µs."""

    params = ("MinVariance", "DecisionTemplate", "LogPool", "BKS"), BACKENDS
    param_names = "classifier", "backend"

    def setup(self, name, backend):
        self.use(backend)
        P, y = ensemble(2000, 10, 10)
        self.model, self.row = getattr(fc, f"{name}Classifier")().fit(P, y), P[:1]
        self.model.predict_proba(self.row)

    def time_predict_proba(self, name, backend):
        self.model.predict_proba(self.row)


class MemoryMapped(OnBackend):
    """The target is 100 MB at any number of rows."""

    params = (10**6, 10**7), BACKENDS
    param_names = "rows", "backend"
    unit = "bytes"

    def setup(self, n_rows, backend):
        self.use(backend)
        self.P, self.y = map(as_memory_map, ensemble(n_rows, 10, 5))
        fc.MinVarianceClassifier().fit(self.P, self.y)

    def track_allocated(self, n_rows, backend):
        tracemalloc.start()
        fc.MinVarianceClassifier().fit(self.P, self.y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak


class StartUp:
    """A new process fits and scores. The targets are 15 s and 3 s."""

    params = ("empty", "warm"), BACKENDS
    param_names = "cache", "backend"
    unit = "seconds"
    timeout = 600

    def track_new_process(self, cache, backend):
        with tempfile.TemporaryDirectory() as folder:
            settings = os.environ | {"NUMBA_CACHE_DIR": folder, "FASTCOMBINE_BACKEND": backend}
            for _ in range(1 if cache == "empty" else 2):
                start = time.perf_counter()
                subprocess.run([sys.executable, "-c", FIT_AND_SCORE], env=settings, check=True)
            return time.perf_counter() - start


class Files:
    """The command beside scripts. The targets are 1× polars and 4× pandas for `blend`, and 1.5×
    both for the others."""

    params = tuple(files.JOBS)
    param_names = ("job",)
    timeout = 3000

    def setup_cache(self):
        results = {}
        for title, job in files.JOBS.items():
            with tempfile.TemporaryDirectory() as folder:
                results[title] = files.compare(folder, job)
        return results

    def track_seconds(self, results, title):
        return results[title][0]

    def track_speed_up_over_polars(self, results, title):
        return results[title][2]

    def track_speed_up_over_pandas(self, results, title):
        return results[title][3]

    track_seconds.unit = "seconds"
    track_speed_up_over_polars.unit = track_speed_up_over_pandas.unit = "ratio"


class LargeFiles:
    """`fit` and `score` on 20M rows. The targets are 1.5 GB, and 13 times the time of 2M rows."""

    params = (False, True)
    param_names = ("shuffled",)
    timeout = 3000

    def setup_cache(self):
        with tempfile.TemporaryDirectory() as folder:
            return {shuffled: files.scale(folder, shuffled) for shuffled in self.params}

    def track_peak_gigabytes(self, results, shuffled):
        return results[shuffled][0]

    def track_growth_in_time(self, results, shuffled):
        return results[shuffled][1]

    track_peak_gigabytes.unit, track_growth_in_time.unit = "GB", "ratio"
