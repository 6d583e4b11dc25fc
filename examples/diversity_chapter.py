"""Makes the figures and the tables of docs/diversity.md.

``python examples/diversity_chapter.py FIGURES [POOLS]`` writes the figures to a folder. POOLS is a
folder of real ensembles, one .npz each, with arrays `fit`, `fit_y`, `test` and `test_y`.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

import fastcombine as fc
from fastcombine import simulate

N_ROWS = 20_000
figures = Path(sys.argv[1])
figures.mkdir(parents=True, exist_ok=True)


def print_table(header, rows):
    print(f"| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(f'{x:.2f}' if isinstance(x, float) else str(x) for x in row)} |")
    print()


def squared_loss(outputs, y):
    target = y if outputs.ndim == 1 else y[:, None] == np.unique(y)
    return float(np.square(outputs - target).sum() / len(y))


def draw_theory():
    figure = Figure((9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    sizes, tried, mixes = np.arange(1, 21), [1, 2, 5, 10, 20], np.linspace(-0.2, 1.8, 100)
    for rho in 0, 0.3, 0.6, 0.9:
        (line,) = left.plot(sizes, rho + (1 - rho) / sizes, label=f"ρ = {rho}")
        runs = (
            simulate.regression(N_ROWS, simulate.group_correlation([x], rho), random_state=0)
            for x in tried
        )
        left.plot(
            tried, [squared_loss(fc.combine(P), y) for P, y in runs], "o", color=line.get_color()
        )
        right.plot(mixes, simulate.two_group_variance(mixes, 1, 2, rho), color=line.get_color())
        best = simulate.best_mix(1, 2, rho)
        right.plot(best, simulate.two_group_variance(best, 1, 2, rho), "v", color=line.get_color())
    left.set(xlabel="members", ylabel="variance of the mean's error", xticks=tried, ylim=(0, 1.05))
    right.set(xlabel="share of the first group (s₁ = 1, s₂ = 2)", ylabel="variance", ylim=(0, 3))
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(figures / "theory.png", dpi=110)


def draw_structure():
    correlation = simulate.group_correlation([5, 3, 1], [0.9, 0.8, 1], 0.1)
    correlation[:5, 5:8] = correlation[5:8, :5] = 0.5
    P, y = simulate.classification(N_ROWS, correlation, std=np.linspace(1.6, 1, 9), random_state=0)
    names = [f"forest {x}" for x in range(5)] + [f"boost {x}" for x in range(3)] + ["net"]
    members = dict(zip(names, P.swapaxes(0, 1), strict=True))
    report, figure = fc.diversity(members, y), Figure((12, 4), layout="constrained")
    axes = figure.subplots(1, 3)
    fc.plot.correlation(report, ax=axes[0])
    fc.plot.kappa_error(report, ax=axes[1])
    fc.plot.cluster_centres(fc.ClusterClassifier(3).fit(members, y), ax=axes[2])
    figure.savefig(figures / "structure.png", dpi=90, bbox_inches="tight")


def simulation_rows():
    groups = simulate.group_correlation
    for size in 7, 21, 63:
        cases = {
            "copies and one independent": (groups([size - 1, 1], 0.9), 1),
            "two groups, 5 to 2": (groups([size * 5 // 7, size * 2 // 7], 0.9), 1),
            "three groups, 4 to 2 to 1": (groups(np.array([4, 2, 1]) * size // 7, 0.9, 0.2), 1),
            "ρ from 0 to 0.95 with one base": (np.linspace(0, 0.95, size), 1),
            "all alike, ρ = 0.5": (groups([size], 0.5), 1),
            "copies and one bad independent": (groups([size - 1, 1], 0.9), [1] * (size - 1) + [3]),
        }
        for name, (correlation, std) in cases.items():
            P, y = simulate.regression(N_ROWS, correlation, std=std, random_state=0)
            fit, test = np.split(np.arange(N_ROWS), 2)
            models = [*map(fc.ClusterRegressor, [2, (4, 2), "cv"]), fc.MinVarianceRegressor()]
            results = [
                fc.combine(P[test]),
                *(fc.combine(P[test], "cluster", n_clusters=x) for x in (2, (4, 2))),
            ]
            results += [model.fit(P[fit], y[fit]).predict(P[test]) for model in models]
            yield name, size, *(squared_loss(result, y[test]) for result in results)


def real_rows(pools):
    for name, pool in pools.items():
        P, y, test = pool["fit"], pool["fit_y"], pool["test"]
        kind = fc.ClusterRegressor if P.ndim == 2 else fc.ClusterClassifier
        method = "predict" if P.ndim == 2 else "predict_proba"
        results = [getattr(kind(count).fit(P, y), method)(test) for count in (2, "cv")]
        results.append(fc.combine(test, "cluster"))
        plain = squared_loss(fc.combine(test), pool["test_y"])
        yield name, *(squared_loss(result, pool["test_y"]) / plain for result in results)


def gain_correlations(pool, rng):
    """Over random trios: each measure's rank correlation with the mean's gain on their best."""
    measures, gains = [], []
    for _ in range(100):
        trio = rng.choice(pool["fit"].shape[1], 3, replace=False)
        measures.append(fc.diversity(pool["fit"][:, trio], pool["fit_y"]).overall)
        test, y = pool["test"][:, trio], np.unique(pool["test_y"], return_inverse=True)[1]
        best = (test.argmax(2) == y[:, None]).mean(0).max()
        gains.append(np.mean(fc.combine(test).argmax(1) == y) - best)
    names = "q", "disagreement", "double_fault", "kappa", "error_correlation", "difficulty"
    return {name: spearmanr([x[name] for x in measures], gains).statistic for name in names}


draw_theory()
draw_structure()
print_table(
    [
        "errors",
        "L",
        "mean",
        "row, 2",
        "row, (4, 2)",
        "fitted, 2",
        "fitted, (4, 2)",
        "fitted, cv",
        "min. variance",
    ],
    sorted(simulation_rows(), key=lambda row: row[0]),
)
if sys.argv[2:]:
    pools = {path.stem: dict(np.load(path)) for path in sorted(Path(sys.argv[2]).glob("*.npz"))}
    rows = list(real_rows(pools))
    means = np.exp(np.log([row[1:] for row in rows]).mean(axis=0))
    print_table(["pool", "fitted, 2", "fitted, cv", "row, 2"], [*rows, ("geometric mean", *means)])
    rng = np.random.default_rng(0)
    found = [gain_correlations(pool, rng) for pool in pools.values() if pool["fit"].ndim == 3]
    spreads = ((name, *np.percentile([x[name] for x in found], [0, 50, 100])) for name in found[0])
    print_table(["measure", "lowest", "median", "highest"], spreads)
