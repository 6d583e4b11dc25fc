import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import assert_close, needs_real_data, numbers, pool, profiles

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")

WORKED = np.array(
    [
        [0.71, 0.76, 0.15, 0.09, 0.15, 0.62, 0.98, 0.56, 0.44, 0.79],
        [0.41, 0.27, 0.91, 0.15, 0.64, 0.90, 0.68, 0.95, 0.22, 0.14],
    ]
).T
WORKED_TARGET = np.array([1.0, 1, 1, 0, 0, 0, 0, 0, 0, 0])


def test_worked_example():
    stats = fc.ErrorCovariance().update(WORKED, WORKED_TARGET)
    assert stats.count == 10
    assert stats.mean == pytest.approx([-0.225, -0.227])
    assert stats.covariance().ravel() == pytest.approx(
        [0.318294, 0.220594, 0.220594, 0.338757], abs=1e-6
    )
    assert fc.min_variance_weights(stats.covariance()) == pytest.approx(
        [0.547396, 0.452604], abs=1e-6
    )
    assert fc.min_variance_weights(stats.second_moment()) == pytest.approx(
        [0.549722, 0.450278], abs=1e-6
    )


@pytest.mark.parametrize("n_members", [1, 2, 3, 5, 8, 17, 33])
@pytest.mark.parametrize("n_rows", [3, 9, 1031])
@pytest.mark.parametrize("make", [numbers, profiles])
def test_against_numpy(make, n_rows, n_members, dtype):
    P, y = make(n_rows, n_members, dtype=dtype)
    counts = np.random.default_rng(0).integers(0, 4, n_rows) + (np.arange(n_rows) < 2)
    for weights in None, counts:
        expected = [np.atleast_2d(np.cov(e.T, fweights=weights)) for e in oracles.errors(P, y)]
        assert_close(fc.error_covariance(P, y, weights), expected if P.ndim == 3 else expected[0])


@given(
    st.lists(st.integers(0, 500), max_size=6), st.randoms(), st.sampled_from([numbers, profiles])
)
def test_any_batches_merged_in_any_order_equal_one_pass(cuts, random, make):
    P, y = make(500)
    parts = [
        fc.ErrorCovariance(classes=[0, 1, 2]).update(P[rows], y[rows])
        for rows in np.split(np.arange(500), sorted(cuts))
    ]
    while len(parts) > 1:
        random.shuffle(parts)
        parts[0].merge(parts.pop())
    whole = fc.ErrorCovariance().update(P, y)
    assert parts[0].count == 500
    assert_close(parts[0].covariance(), whole.covariance())
    assert_close(parts[0].mean, whole.mean)


def test_many_spans_and_blocks():
    P, y = numbers(2**20 + 5000, 3, "float32")
    assert_close(fc.error_covariance(P, y), np.cov(oracles.errors(P, y)[0].T))


def test_a_huge_bias_costs_no_precision():
    P, y = numbers(5000)
    assert_close(fc.error_covariance(P + 1e9, y), fc.error_covariance(P, y), scale=1e3)


def test_a_dropped_row_may_hold_anything():
    P, y = numbers()
    P[0], P[1], y[2] = np.nan, 1e300, np.inf
    weights = np.arange(300) > 2
    assert_close(fc.error_covariance(P, y, weights), fc.error_covariance(P[3:], y[3:]))


def test_too_few_rows_and_unlike_summaries_are_refused():
    with pytest.raises(ValueError, match="more than 1 rows"):
        fc.error_covariance([[1.0, 2.0]], [1.0])
    with pytest.raises(ValueError, match="members differ"):
        fc.ErrorCovariance().update(*numbers(9, 2)).merge(
            fc.ErrorCovariance().update(*numbers(9, 3))
        )
    with pytest.raises(ValueError, match=r"4 GiB.*diagonal"):
        fc.error_covariance(np.zeros((2, 30_000)), [0.0, 1.0])


@needs_real_data
@pytest.mark.parametrize(
    ("model", "weights", "rmse"),
    [
        (
            fc.MinVarianceRegressor(covariance="diagonal"),
            [0.17677028, 0.19996166, 0.17083786, 0.19811602, 0.25431418],
            780.4403,
        ),
        (
            fc.MinVarianceRegressor(nonnegative=False),
            [0.08173134, -0.48278985, 0.20624364, -0.82356859, 2.01838345],
            680.7280,
        ),
        (fc.MinVarianceRegressor(), [0.05532776, 0, 0.26947870, 0, 0.67519354], 746.3271),
        (
            fc.RidgeStackRegressor(0),
            [0.02152869, -0.20646266, 0.20992792, -1.04349858, 1.97991049],
            671.5214,
        ),
    ],
)
def test_forecastcomb_electricity_table(model, weights, rmse):
    data = pool("electricity_uk")
    model.fit(data["fit_f64"], data["fit_y"])
    assert getattr(model, "coef_", getattr(model, "weights_", None)) == pytest.approx(
        weights, abs=1e-8
    )
    assert model.intercept_ == pytest.approx(962.3229 * hasattr(model, "coef_"), abs=1e-4)
    errors = model.predict(data["test_f64"]) - data["test_y"]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(rmse, abs=1e-4)
    assert np.abs(fc.combine(data["test_f64"]) - data["test_y"]).mean() == pytest.approx(
        573.39, abs=0.01
    )
