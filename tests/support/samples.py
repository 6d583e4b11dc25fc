"""Inputs for the tests."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import fastcombine as fc

ROOT = Path(__file__).parents[2]

# Real ensembles, whose licences keep them out of the repository.
REAL_DATA = Path(os.environ.get("FASTCOMBINE_DATA", ROOT.parent / "shared" / "data"))
needs_real_data = pytest.mark.skipif(
    not REAL_DATA.is_dir(), reason="the real ensembles are absent: set FASTCOMBINE_DATA"
)

CLASSIFIERS = [
    fc.MinVarianceClassifier(),
    fc.MinVarianceClassifier(center=True, per_class=False, penalty="entropy", nu=0.01),
    fc.MinVarianceClassifier(covariance="diagonal", penalty="gini", nu=0.1),
    fc.GreedyClassifier(),
    fc.GreedyClassifier(loss="brier"),
    fc.RidgeStackClassifier(alpha=1.0),
    fc.DecisionTemplateClassifier(),
    fc.DecisionTemplateClassifier("dempster_shafer"),
    fc.GaussianTemplateClassifier(),
    fc.GaussianTemplateClassifier("full", pooling=0.5),
    fc.GaussianTemplateClassifier("diagonal", pooling=0),
    fc.ClusterClassifier(2),
    fc.LogPoolClassifier(),
    fc.VoteClassifier("log_odds"),
    fc.NaiveBayesClassifier(),
    fc.BKSClassifier(),
    fc.RuleClassifier("median"),
]
REGRESSORS = [
    fc.MinVarianceRegressor(),
    fc.MinVarianceRegressor(center=True, nonnegative=False),
    fc.GreedyRegressor(),
    fc.RidgeStackRegressor(alpha=1.0),
    fc.ClusterRegressor((3, 2), between="min_variance"),
    fc.RuleRegressor("trimmed_mean", trim=0.25),
]
FIXED = CLASSIFIERS + REGRESSORS
# What these choose by cross-validation depends on the order of the rows.
TUNED = [
    fc.MinVarianceClassifier(penalty="entropy", nu="cv"),
    fc.MinVarianceRegressor(penalty="gini", nu="cv"),
    fc.RidgeStackClassifier(),
    fc.RidgeStackRegressor(),
    fc.ClusterClassifier(),
    fc.ClusterRegressor(),
    fc.LogPoolClassifier("cv"),
    fc.StackClassifier(cv=2),
    fc.StackRegressor("mae", cv=2),
    fc.AutoClassifier(cv=2),
    fc.AutoRegressor(cv=2),
]


def each(models):
    """Runs a test on a fresh copy of each model."""

    @pytest.fixture(params=models, ids=lambda model: "".join(repr(model).split()))
    def fixture(request):
        return clone(request.param)

    return fixture


def profiles(n_rows=300, n_members=4, n_classes=3, dtype="float64", seed=0):
    likeness, spread = np.linspace(0.2, 0.9, n_members), np.linspace(1, 2, n_members)
    P, y = fc.simulate.classification(n_rows, likeness, n_classes, std=spread, random_state=seed)
    y[:n_classes] = np.arange(n_classes)[:n_rows]
    return P.astype(dtype), y


def numbers(n_rows=300, n_members=4, dtype="float64", seed=0):
    likeness, spread = np.linspace(0.2, 0.9, n_members), np.linspace(1, 2, n_members)
    P, y = fc.simulate.regression(n_rows, likeness, std=spread, random_state=seed)
    return (P + np.linspace(0, 0.3, n_members)).astype(dtype), y


def several(task, n_rows=300, n_members=4, n_outputs=3, dtype="float64"):
    """Several numbers in different units, or several labels."""
    make = numbers if task == "regression" else lambda *shape, seed: profiles(*shape, 2, seed=seed)
    P, y = zip(*(make(n_rows, n_members, seed=seed) for seed in range(n_outputs)), strict=True)
    P, y = np.stack(P, axis=-1), np.stack(y, axis=-1)
    if task == "regression":
        units = 10.0 ** (np.arange(n_outputs) % 3)
        return (P * units).astype(dtype), y * units
    return np.ascontiguousarray(P[:, :, 1], dtype), y


def is_classifier(model):
    return hasattr(model, "predict_proba")


def data_for(model, n_rows=300, n_members=4, **options):
    return (profiles if is_classifier(model) else numbers)(n_rows, n_members, **options)


def outputs(model, P):
    return model.predict_proba(P) if is_classifier(model) else model.predict(P)


def assert_close(actual, expected, dtype="float64", scale=1):
    tolerance = scale * (1e-5 if dtype == "float32" else 1e-10)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def pool(name):
    return dict(np.load(REAL_DATA / "pools" / f"{name}.npz"))


def pools(ndim=None):
    found = [pool(path.stem) for path in sorted(REAL_DATA.glob("pools/*.npz"))]
    return [data for data in found if ndim in (None, data["fit"].ndim)]


def run_python(script, **environment):
    """Run a script in a new process, and return what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
