"""Every feature against its peers, on shapes that are drawn from a seed.

``python -m benchmarks.sweep [SECTION] [PATTERN] [--seed N]`` prints each section's cases, the worst
first.
"""

import argparse
import re
import tempfile

import numpy as np

from . import files
from .features import FEATURES
from .inputs import LAYOUTS
from .timing import allocated_by, best_time, under
from .workloads import prepare

FORECASTS = r"mlpol|online|by group|linear pool|interval score"
NUMBERS_ONLY = rf"kmeans|greedy mae|{FORECASTS}"
PROFILES_ONLY = r"multi|logits"
EITHER = (
    r"covariance|min variance|weighted|gaps|blend|greedy fit$|ridge|stack|compare|cross validation"
    r"|rule (?!vote|borda|product|geo)"
)
# These measure one feature of ours against another, or have a faster peer under another name.
NOT_SWEPT = r"cv fit|forgetting|importance|auto fit$|autogluon|template fit$"
# Peers that would take minutes, and summaries that are quadratic in the cells.
NEEDS_FEW_CELLS = (
    r"log pool fit|gaussian .* predict|ridge|stack|compare|cross validation|manhattan|jaccard"
    r"|symmetric|dempster|borda|auc|linear pool|online"
)
HAS_SLOW_PEER = rf"{FORECASTS}|stack|compare|cross validation|auc"
SLOW_PEER_VALUES = 2**21
N_VALUES = 2**24
WIDEST = 5000, 500, 40
HEADLINE = "covariance", "blend", "euclidean predict", "rule median"

options = argparse.Namespace(pattern="", seed=0)


def draw_shapes():
    """One shape from each range of sizes, with about `N_VALUES` values in all."""
    rng = np.random.default_rng(options.seed)

    def draw(*ranges):
        sizes = [round(np.exp(rng.uniform(*np.log(bounds)))) for bounds in ranges]
        return int(np.clip(N_VALUES // np.prod(sizes), 50_000, 4_000_000)), *sizes

    numbers = [draw(members) for members in ((2, 4), (5, 20), (20, 100), (100, 500))]
    sizes = ((2, 8), (2, 2)), ((8, 30), (3, 5)), ((3, 8), (10, 100)), ((2, 3), (300, 1000))
    return [*numbers, *(draw(*ranges) for ranges in sizes), WIDEST]


def applies(feature, shape):
    is_wide = np.prod(shape[1:]) > 150
    if re.search(NOT_SWEPT, feature) or (is_wide and re.search(NEEDS_FEW_CELLS, feature)):
        return False
    if len(shape) == 2:
        is_possible = not re.search(PROFILES_ONLY, feature)
        return is_possible and bool(re.search(f"{NUMBERS_ONLY}|{EITHER}", feature))
    return not re.search(NUMBERS_ONLY, feature) and (shape[2] == 2 or "auc" not in feature)


def cases(shapes, features=FEATURES):
    for shape in shapes:
        chosen = [x for x in features if applies(x, shape) and re.search(options.pattern, x)]
        yield from ((x, shape) for x in chosen if not re.search(HAS_SLOW_PEER, x))
        fewer_rows = min(shape[0], 200_000, SLOW_PEER_VALUES // int(np.prod(shape[1:])))
        yield from ((x, (fewer_rows, *shape[1:])) for x in chosen if re.search(HAS_SLOW_PEER, x))


def quick_time(call):
    return best_time(call, budget=0.03, slow=0.3)


def speedup(*arguments, **settings):
    ours, *peers = prepare(*arguments, **settings)
    return min(map(quick_time, peers)) / quick_time(ours)


def shapes():
    """The fastest peer's time over ours. The target is 2."""
    return [(speedup(*case), case) for case in cases(draw_shapes())]


def small():
    """The fastest peer's time over ours, at 2,000 rows. The target is 1."""
    n_members, n_classes = np.random.default_rng(options.seed).integers([6, 3], [16, 8]).tolist()
    chosen = cases([(2000, n_members + 3), (2000, n_members, n_classes)])
    return [(speedup(*case), case) for case in chosen]


def commands():
    """The faster script's time over the command's. The target is 1."""
    rng, results = np.random.default_rng(options.seed), []
    for steps in ("blend",), ("fit", "score"):
        for suffix in "csv", "parquet":
            for n_values in 2**19, 2**25:
                n_members, n_classes = rng.integers([2, 2], [25, 12]).tolist()
                n_rows = min(n_values // (n_members * n_classes), files.PART_ROWS)
                job = files.Job(steps, n_rows, n_members, n_classes, suffix)
                with tempfile.TemporaryDirectory() as folder:
                    results.append((min(files.compare(folder, job)[2:]), job[:5]))
    return results


def widths():
    """The fastest peer's time over ours, in float16 and float64. The target is 2."""
    chosen = list(cases([(300_000, 13), (100_000, 9, 11)], HEADLINE))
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
        call = prepare(*case)[0]
        results.append((quick_time(under(call, **first)) / quick_time(under(call, **second)), case))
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
            extra = allocated_by(call) - getattr(call(), "nbytes", 0)
            extras.append(f"{extra / 1e6:.0f} MB")
        results.append((10 * times[0] / times[1], (feature, *extras)))
    return results


SECTIONS = {
    section.__name__: section
    for section in (shapes, small, commands, widths, layouts, backends, threads, growth)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="?", choices=SECTIONS)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--seed", type=int, default=0)
    parser.parse_args(namespace=options)
    for name in [options.section] if options.section else SECTIONS:
        print(f"\n{name}: {SECTIONS[name].__doc__} Higher is better.")
        for ratio, case in sorted(SECTIONS[name](), key=lambda result: result[0]):
            print(f"{ratio:8.2f}  {', '.join(map(str, case))}", flush=True)
