"""What asv tracks from commit to commit."""

import contextlib
import tempfile
import tracemalloc

import fastcombine as fc

from . import files, kernels, start_up
from .inputs import as_memory_map, ensemble
from .workloads import WORKLOADS

BACKENDS = "numba", "cython"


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
    """Whole processes with an empty Numba cache. The targets are 2.5 s for the README's example,
    0.35 s for one `combine`, 1.5 s for `fit`, and the pandas script's time for the others."""

    params = start_up.JOBS
    param_names = ("job",)
    unit = "seconds"
    timeout = 600

    def setup_cache(self):
        return start_up.measure()

    def track_new_process(self, seconds, job):
        return seconds[job]


class Auto:
    """The targets are 1.5 s, 3.4 s and 5 s, on the machine of docs/performance.md."""

    params = ([(1_000_000, 10, 10), (50_000, 300, 3), (2000, 1000)],)
    param_names = ("shape",)
    timeout = 600

    def setup(self, shape):
        self.P, self.y = ensemble(*shape)

    def time_fit(self, shape):
        (fc.AutoClassifier() if len(shape) == 3 else fc.AutoRegressor()).fit(self.P, self.y)


class PublicKernels:
    """From a user's `njit` function. The target is 1.3 times the wrapper's time."""

    params = tuple(kernels.CASES)
    param_names = ("case",)
    timeout = 600

    def setup(self, case):
        self.call = kernels.CASES[case]()[0]
        self.call()

    def time_call(self, case):
        self.call()

    def track_time_over_the_wrapper(self, case):
        return kernels.time_over_the_wrapper(case)

    track_time_over_the_wrapper.unit = "ratio"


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
