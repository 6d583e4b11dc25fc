"""What asv tracks from commit to commit."""

import contextlib
import tempfile
from functools import partial

import numpy as np

import fastcombine as fc

from . import files, kernels, one_row, start_up
from .inputs import as_memory_map, ensemble
from .timing import allocated_by, best_time, under
from .workloads import CUBE, SUBJECTS, WORKLOADS, prepare

BACKENDS = "numba", "cython"


class OnBackend:
    timeout = 600

    def use(self, backend):
        self.settings = contextlib.ExitStack()
        self.settings.enter_context(fc.config_context(backend=backend))

    def teardown(self, *parameters):
        self.settings.close()


class _Workloads(OnBackend):
    """asv passes over a name that starts with an underscore."""

    param_names = "workload", "backend"
    repeat = 3, 10, 5.0

    def __init_subclass__(cls, subject):
        cls.params = [name for name, _ in SUBJECTS[subject]], BACKENDS

    def setup(self, name, backend):
        self.use(backend)
        self.call = WORKLOADS[name].prepare()[0]
        self.call()

    def time_call(self, name, backend):
        self.call()

    def track_allocated(self, name, backend):
        return allocated_by(self.call)

    track_allocated.unit = "bytes"


class Covariance(_Workloads, subject="covariance"): ...


class Fits(_Workloads, subject="fits"): ...


class Blends(_Workloads, subject="blends"): ...


class Rules(_Workloads, subject="rules"): ...


class Solvers(_Workloads, subject="solvers"): ...


class Selection(_Workloads, subject="selection"): ...


class Templates(_Workloads, subject="templates"): ...


class KMeans(_Workloads, subject="k-means"): ...


class Forecasts(_Workloads, subject="forecasts"): ...


class OneRow(OnBackend):
    """The target is 100 µs."""

    params = tuple(one_row.CASES), BACKENDS
    param_names = "case", "backend"

    def setup(self, case, backend):
        self.use(backend)
        self.call = one_row.CASES[case]()
        self.call()

    def time_call(self, case, backend):
        self.call()


class Scaling:
    timeout = 600
    unit = "ratio"

    def track_greedy_on_ten_times_the_rows(self):
        """The target is 11 times the time."""
        small, large = (best_time(prepare("greedy fit", (n, 11, 4))[0]) for n in (10**6, 10**7))
        return large / small

    def track_hard_votes_on_two_threads(self):
        """The target is 1 / 1.7 of one thread's time."""
        call = prepare("hard vote", CUBE)[0]
        return best_time(under(call, n_threads=2)) / best_time(under(call, n_threads=1))


class Memory(OnBackend):
    """Neither may grow with the rows. The target for memory maps is 100 MB."""

    params = (10**6, 10**7), BACKENDS
    param_names = "rows", "backend"
    unit = "bytes"

    def setup(self, n_rows, backend):
        self.use(backend)

    def track_fit_on_memory_maps(self, n_rows, backend):
        P, y = map(as_memory_map, ensemble(n_rows, 10, 5))
        return allocated_by(partial(fc.MinVarianceClassifier().fit, P, y))

    def track_online_fit_with_late_truth(self, n_rows, backend):
        (P, y), (time, by) = ensemble(n_rows, 8), np.divmod(np.arange(n_rows), 1000)
        return allocated_by(partial(fc.OnlineRegressor().fit, P, y, time, time + 3, by))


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
