"""Fixed rules for quantiles, and the weighted interval score."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import REAL_DATA, needs_real_data
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.metrics import mean_pinball_loss

import fastcombine as fc

LEVELS = np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])
SCORES = norm.ppf(LEVELS)


def pooled(P, **options):
    return fc.combine(np.array(P, float), "linear_pool", levels=LEVELS, **options)


def test_the_linear_pool_of_normals(backend, dtype):
    rng = np.random.default_rng(0)
    means, spreads, weights = rng.normal(size=(20, 3)), rng.uniform(0.3, 2, (20, 3)), [1, 2, 5]

    def excess(point, row, level):
        return np.average(norm.cdf(point, means[row], spreads[row]), weights=weights) - level

    expected = [[brentq(excess, -20, 20, (row, x)) for x in LEVELS] for row in range(20)]
    P = (means[..., None] + spreads[..., None] * SCORES).astype(dtype)
    assert_allclose(fc.combine(P, "linear_pool", weights, levels=LEVELS), expected, atol=3e-4)


def share_up_to(point, members):
    """The definition: Φ of a broken line, which is vertical at repeats."""
    shares = []
    for knots in members:
        left = np.clip(np.searchsorted(knots, point, "right") - 1, 0, len(knots) - 2)
        run, rise = knots[left + 1] - knots[left], SCORES[left + 1] - SCORES[left]
        score = SCORES[left] + (point - knots[left]) * rise / run if run else None
        shares.append(float(point >= knots[left]) if score is None else norm.cdf(score))
    return np.mean(shares)


@given(seed=st.integers(0, 2**16), wild=st.sampled_from([1, 1e3, 2e30]))
def test_counts_with_repeats_and_a_wild_member(backend, seed, wild):
    rng = np.random.default_rng(seed)
    members = np.sort(rng.poisson(rng.uniform(0, 6, (4, 1)), (4, 7))) * [[1.0], [1], [1], [wild]]
    for level, point in zip(LEVELS, pooled([rng.permuted(members, axis=1)])[0], strict=True):
        assert share_up_to(point, members) >= level - 5e-4
        assert share_up_to(point - 1e-9 * (1 + abs(point)), members) <= level + 5e-4


def test_plain_cases_of_the_linear_pool():
    skewed = np.exp(SCORES)
    assert pooled([[skewed, skewed]])[0].tolist() == skewed.tolist()
    assert pooled([[[0] * 7, [1] * 7, [1] * 7]])[0].tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert pooled([[SCORES, SCORES + 100]])[0, 3] == pytest.approx(50)


@pytest.mark.parametrize("rule", ["mean", "median", "trimmed_mean", "linear_pool"])
def test_results_never_cross_and_a_member_is_absent_as_a_whole(backend, rule):
    P = np.random.default_rng(0).normal(size=(50, 4, 7))
    expected = fc.combine(P[:, 1:], rule, levels=LEVELS)
    assert (np.diff(expected) >= 0).all()
    assert rule != "median" or np.array_equal(expected, np.sort(np.median(P[:, 1:], axis=1)))
    P[:, 0, 2] = np.nan
    assert_allclose(fc.combine(P, rule, levels=LEVELS, nan_policy="omit"), expected, atol=1e-12)
    with pytest.raises(ValueError, match="row 0, member 0"):
        fc.combine(P, rule, levels=LEVELS)


@pytest.mark.parametrize(
    ("rule", "levels", "message"),
    [
        ("linear_pool", None, "give their levels"),
        ("mean", LEVELS[::-1], "levels must rise"),
        ("mean", LEVELS[:3], "quantiles at 3 levels"),
        ("vote", LEVELS, "With levels, rule must be"),
    ],
)
def test_refusals(rule, levels, message):
    with pytest.raises(ValueError, match=message):
        fc.combine(np.ones((2, 2, 7)), rule, levels=levels)


def test_the_weighted_interval_score(backend, dtype):
    rng = np.random.default_rng(0)
    P, y = np.sort(rng.normal(size=(30, 2, 7))).astype(dtype), rng.normal(size=30)
    losses = [mean_pinball_loss(y, P[:, 1, at], alpha=x) for at, x in enumerate(LEVELS)]
    scores = fc.weighted_interval_score(P, y, LEVELS)
    assert scores[:, 1].mean() == pytest.approx(2 * np.mean(losses))
    y[3] = np.nan
    alone = fc.weighted_interval_score(P[:, 1], y, LEVELS)
    assert_allclose(alone, np.where(np.isnan(y), np.nan, scores[:, 1]))


@needs_real_data
def test_the_linear_pool_is_that_of_hub_ensembles():
    pool = np.load(REAL_DATA / "quantiles" / "flusight_hosp.npz")
    found = fc.combine(
        pool["P"][2000:2040], "linear_pool", levels=pool["levels"], nan_policy="omit"
    )
    theirs = pool["linear_pool_rows_2000_2040"]
    assert np.mean(np.abs(found - theirs) / (theirs[:, [20]] - theirs[:, [2]])) < 0.005
