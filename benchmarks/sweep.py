"""Every feature against its peers on shapes that it was not tuned to.

``python -m benchmarks.sweep [SECTION] [PATTERN]`` prints each section's cases, the worst first.
"""

import re
import sys
import tracemalloc

import fastcombine as fc

from .features import FEATURES
from .inputs import LAYOUTS
from .timing import best_time
from .workloads import prepare

NUMBERS_ONLY = r"kmeans"
PROFILES_ONLY = r"multi|logits"
EITHER = (
    r"covariance|min variance|weighted|gaps|blend|greedy fit$|ridge|rule (?!vote|borda|product|geo)"
)
NOT_SWEPT = r"cv fit|auto|autogluon|template fit$|k=32"
# Peers that would take minutes, and summaries that are quadratic in the cells.
NEEDS_FEW_CELLS = (
    r"log pool fit|gaussian .* predict|ridge|manhattan|jaccard|symmetric|dempster|borda"
)

NUMBERS = (2_000_000, 2), (400_000, 7), (100_000, 61), (100_000, 500)
PROFILES = (400_000, 3, 2), (100_000, 21, 5), (100_000, 5, 43), (100_000, 2, 1000)
HEADLINE = "covariance", "blend", "euclidean predict", "rule median"


def applies(feature, shape):
    if re.search(NOT_SWEPT, feature):
        return False
    if len(shape) == 2:
        is_possible = not re.search(PROFILES_ONLY, feature)
        return is_possible and bool(re.search(f"{NUMBERS_ONLY}|{EITHER}", feature))
    is_large = shape[1] * shape[2] > 150
    return not re.search(NUMBERS_ONLY, feature) and not (
        is_large and re.search(NEEDS_FEW_CELLS, feature)
    )


def cases(shapes, features=FEATURES):
    pattern = sys.argv[2] if sys.argv[2:] else ""
    return [
        (x, shape)
        for shape in shapes
        for x in features
        if applies(x, shape) and re.search(pattern, x)
    ]


def quick_time(call):
    return best_time(call, budget=0.03, slow=0.3)


def speedup(*arguments, **options):
    ours, *peers = prepare(*arguments, **options)
    return min(map(quick_time, peers)) / quick_time(ours)


def shapes():
    """The fastest peer's time over ours. The target is 2."""
    return [(speedup(*case), case) for case in cases(NUMBERS + PROFILES)]


def small():
    """The same at 2,000 rows. The target is 1."""
    return [(speedup(*case), case) for case in cases([(2000, 12), (2000, 9, 6)])]


def widths():
    """The same for other float widths. The target is 2."""
    chosen = cases([(300_000, 13), (100_000, 9, 11)], HEADLINE)
    return [
        (speedup(*case, dtype=x), (*case, x)) for x in ("float16", "float64") for case in chosen
    ]


def layouts():
    """A C-ordered array's time over another layout's. The target is 0.5."""
    results = []
    for case in cases(
        [(2_000_000, 13), (200_000, 150), (500_000, 9, 11), (500_000, 15, 2)], HEADLINE
    ):
        times = {layout: quick_time(prepare(*case, layout)[0]) for layout in LAYOUTS}
        results += [
            (times["C"] / time, (*case, layout)) for layout, time in list(times.items())[1:]
        ]
    return results


def under_settings(first, second, shapes):
    results = []
    for case in cases(shapes):
        call, times = prepare(*case)[0], []
        for settings in first, second:
            with fc.config_context(**settings):
                times.append(quick_time(call))
        results.append((times[0] / times[1], case))
    return results


def backends():
    """Numba's time over Cython's. The target is 0.4."""
    return under_settings(
        {"backend": "numba"}, {"backend": "cython"}, [(500_000, 23), (200_000, 7, 9)]
    )


def threads():
    """One thread's time over two's. The target is 1.7 where arithmetic is the limit."""
    return under_settings({"n_threads": 1}, {"n_threads": 2}, [(1_000_000, 41), (500_000, 11, 9)])


def growth():
    """Ten times the time at 1M rows over that at 10M (the target is 0.91), and memory."""
    results = []
    for feature, _ in cases([(0, 5, 4)], [*HEADLINE, "greedy fit", "log pool fit", "diversity"]):
        times, extras = [], []
        for n_rows in 10**6, 10**7:
            call = prepare(feature, (n_rows, 11, 4))[0]
            times.append(quick_time(call))
            tracemalloc.start()
            output = call()
            extra = tracemalloc.get_traced_memory()[1] - getattr(output, "nbytes", 0)
            extras.append(f"{extra / 1e6:.0f} MB")
            tracemalloc.stop()
        results.append((10 * times[0] / times[1], (feature, *extras)))
    return results


SECTIONS = shapes, small, widths, layouts, backends, threads, growth

if __name__ == "__main__":
    for section in SECTIONS:
        if section.__name__ in sys.argv[1:2] or not sys.argv[1:]:
            print(f"\n{section.__name__}: {section.__doc__}")
            for ratio, case in sorted(section(), key=lambda result: result[0]):
                print(f"{ratio:8.2f}  {', '.join(map(str, case))}", flush=True)
