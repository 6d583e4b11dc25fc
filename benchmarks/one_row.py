"""Calls on a single row. ``python -m benchmarks.one_row`` times them. The target is 100 µs."""

import timeit
from functools import partial

import pandas as pd
import polars as pl
import pyarrow as pa

import fastcombine as fc

from .inputs import as_mapping, ensemble

CONTAINERS = {"dict": dict, "pandas": pd.DataFrame, "polars": pl.DataFrame, "Arrow": pa.table}


def named(P):
    return {f"member {at}": values for at, values in as_mapping(P).items()}


def predict(contain, *shape):
    P, y = ensemble(2000, *shape)
    model = (fc.MinVarianceRegressor() if P.ndim == 2 else fc.MinVarianceClassifier()).fit(
        contain(P), y
    )
    return partial(model.predict, contain(P[:1]))


def predict_proba(family):
    P, y = ensemble(2000, 10, 10)
    return partial(getattr(fc, f"{family}Classifier")().fit(P, y).predict_proba, P[:1])


def combine(rule):
    return partial(fc.combine, ensemble(2000, 10, 10)[0][:1], rule)


CASES = {
    "array": partial(predict, lambda P: P, 12),
    "list": partial(predict, lambda P: P.tolist(), 12),
    **{
        name: partial(predict, lambda P, make=make: make(named(P)), 12)
        for name, make in CONTAINERS.items()
    },
    "dict of profiles": partial(predict, named, 10, 10),
    **{x: partial(predict_proba, x) for x in ("MinVariance", "DecisionTemplate", "LogPool", "BKS")},
    **{f"combine, {rule}": partial(combine, rule) for rule in ("mean", "median")},
}

if __name__ == "__main__":
    for case, prepare in CASES.items():
        print(f"{case:20} {1e4 * min(timeit.repeat(prepare(), number=100, repeat=20)):.0f} µs")
