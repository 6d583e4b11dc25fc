import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_close, needs_real_data, pools
from sklearn.exceptions import ConvergenceWarning

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")


@st.composite
def covariances(draw, singular=True):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    size = draw(st.integers(1, 40))
    n_rows = draw(st.integers(1 if singular else 2 * size, 3 * size))
    errors = rng.normal(size=(n_rows, size)) + draw(st.floats(0, 5)) * rng.normal(size=(n_rows, 1))
    errors *= np.exp(draw(st.floats(0, 2)) * rng.normal(size=size))
    if singular and draw(st.booleans()):
        errors = errors[:, rng.integers(size, size=size)]
    return errors.T @ errors / n_rows


@pytest.mark.parametrize(
    ("cov", "free", "bounded"),
    [
        ([[1, 1.8], [1.8, 4]], [11 / 7, -4 / 7], [1, 0]),
        ([[0.32, 0.22], [0.22, 0.30]], [4 / 9, 5 / 9], [4 / 9, 5 / 9]),
        ([[0, 0], [0, 1]], [1, 0], [1, 0]),
        ([0, 1, 0], [0.5, 0, 0.5], [0.5, 0, 0.5]),
        ([1, 4], [0.8, 0.2], [0.8, 0.2]),
        ([[3]], [1], [1]),
        (np.zeros((3, 3)), [1 / 3] * 3, [1 / 3] * 3),
        ([[1, 1, 0], [1, 1, 0], [0, 0, 1]], [0.25, 0.25, 0.5], [0.25, 0.25, 0.5]),
        ([[1, -1], [-1, 1]], [0.5, 0.5], [0.5, 0.5]),
        (np.diag([1, 1, 1e18]), [0.5, 0.5, 0], [0.5, 0.5, 0]),
    ],
)
@pytest.mark.parametrize("unit", [1, 1e-18, 1e18])
def test_known_weights(cov, free, bounded, unit):
    assert_close(fc.min_variance_weights(np.multiply(cov, unit)), free)
    weights = fc.simplex_weights(np.multiply(cov, unit)).weights
    assert_close(weights, bounded)
    assert np.max(cov) > 1e9 or (weights[np.equal(bounded, 0)] == 0).all()


@pytest.mark.parametrize(
    ("penalty", "nu", "expected"),
    [
        ("gini", 0.1, [0.48387097, 0.32258065, 0.19354839]),
        ("entropy", 0.1, [0.46402344, 0.32276464, 0.21321192]),
        ("entropy", 0.5, [0.38021748, 0.33783628, 0.28194624]),
        ("entropy", -0.01, [0.59315967, 0.27759755, 0.12924278]),
        ("gini", -0.05, np.array([21, 7, 3]) / 31),
        ("gini", -1, [1, 0, 0]),
        ("entropy", -1, [1, 0, 0]),
    ],
)
@pytest.mark.parametrize("form", [np.array, np.diag])
def test_penalised_table(penalty, nu, expected, form):
    result = fc.simplex_weights(form([0.1, 0.2, 0.4]), penalty, nu)
    assert result.weights == pytest.approx(expected, abs=1e-8)
    assert result.converged
    assert result.gap < 1e-10


@settings(max_examples=300)
@given(
    covariances(),
    st.sampled_from(["gini", "entropy"]),
    st.floats(-8, 2),
    st.sampled_from([0, 1, -1]),
    st.booleans(),
)
def test_the_certificate_holds(cov, penalty, log_nu, sign, is_diagonal):
    scale = np.diag(cov).mean()
    cov, nu = np.diag(np.diag(cov)) if is_diagonal else cov, sign * 10**log_nu * scale
    w, objective, gap, _, converged = fc.simplex_weights(
        np.diag(cov) if is_diagonal else cov, penalty, nu
    )
    assert converged
    assert w.min() >= 0
    assert w.sum() == pytest.approx(1)
    tolerance = 1e-8 * (scale + abs(nu))
    assert objective == pytest.approx(oracles.objective(w, cov, penalty, nu), abs=tolerance)
    assert objective <= oracles.objective(np.full(len(w), 1 / len(w)), cov, penalty, nu) + tolerance
    seen = w > 1e-200 if penalty == "entropy" and nu else np.ones(len(w), bool)
    slope = 2 * (cov @ w)[seen] + nu * (np.log(w[seen]) if penalty == "entropy" and nu else 2 * w)
    assert w[seen] @ slope - slope.min() <= gap + tolerance <= 2 * tolerance


@given(
    covariances(singular=False),
    st.sampled_from(["gini", "entropy"]),
    st.floats(0, 3),
    st.integers(-18, 18),
)
def test_rescaling_changes_nothing(cov, penalty, nu, exponent):
    unit, nu = 10.0**exponent, round(nu, 3)
    scaled = fc.simplex_weights(cov * unit, penalty, nu * unit)
    assert_close(scaled.weights, fc.simplex_weights(cov, penalty, nu).weights, scale=100)


@given(covariances(singular=False))
def test_free_sign_is_the_closed_form(cov):
    solved = np.linalg.solve(cov, np.ones(len(cov)))
    weights = fc.min_variance_weights(cov)
    assert_close(weights, solved / solved.sum(), scale=100)
    assert fc.sigma_norm(weights, cov) == pytest.approx(solved.sum() ** -0.5)


@given(covariances(singular=False))
def test_copies_share_their_weight(cov):
    members = np.r_[np.arange(len(cov)), 0, 0, len(cov) - 1]
    shares = 1 / np.bincount(members)[members]
    for solve in fc.min_variance_weights, lambda matrix: fc.simplex_weights(matrix).weights:
        assert_close(solve(cov[np.ix_(members, members)]), solve(cov)[members] * shares, scale=1e4)


def test_least_norm_respects_the_bounds():
    # Every blend with mean error 0 is perfect; the least-norm one of free sign is not allowed.
    errors = np.array([-1.0, 1, 2, 30, 31])
    cov = np.outer(errors, errors)
    assert fc.min_variance_weights(cov).min() < 0
    line = np.linalg.pinv(np.array([errors[:3], np.ones(3)])) @ [0, 1]
    assert_close(fc.simplex_weights(cov).weights, [*line, 0, 0], scale=100)


def test_a_stack_broadcasts_against_nu():
    errors = np.random.default_rng(0).normal(size=(50, 30, 6))
    stack, nus = errors.swapaxes(1, 2) @ errors, np.array([[0], [2.0], [-0.5]])
    result = fc.simplex_weights(stack, "entropy", nus)
    assert result.gap.shape == (3, 50)
    for (row, column), gap in np.ndenumerate(result.gap):
        single = fc.simplex_weights(stack[column], "entropy", nus[row, 0])
        assert (single.weights == result.weights[row, column]).all()
        assert single.gap == gap


def test_a_float32_singular_matrix_is_accepted():
    errors = np.random.default_rng(0).normal(size=(5, 30)).astype("float32") + 2
    cov = errors.T @ errors
    best = fc.sigma_norm(oracles.simplex(cov.astype(float)), cov)
    assert fc.sigma_norm(fc.simplex_weights(cov).weights, cov) == pytest.approx(best, rel=1e-4)


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="stopped early"):
        result = fc.simplex_weights(np.diag([0.1, 0.2, 0.4]), "entropy", 0.1, max_iter=1)
    assert not result.converged
    assert result.gap > 1e-6


@pytest.mark.parametrize(
    ("cov", "message"),
    [
        ([[1, 0.5], [0.4, 1]], "asymmetric"),
        ([[1, 2], [2, 1]], "indefinite"),
        ([[0, 1], [1, 0]], "indefinite"),
        ([1, -1], "indefinite"),
        ([[1, np.nan], [np.nan, 1]], "not finite"),
        ([[np.inf, 0], [0, 1]], "not finite"),
        ([np.eye(2), [[1, 2], [2, 1]]], r"cov\[1\] is indefinite"),
        (np.ones((2, 3)), "shaped"),
    ],
)
@pytest.mark.parametrize("solve", [fc.simplex_weights, fc.min_variance_weights])
def test_a_bad_covariance_is_named(solve, cov, message):
    with pytest.raises(ValueError, match=message):
        solve(cov)


@needs_real_data
def test_against_independent_solvers_on_real_pools():
    for data in pools():
        stats = fc.ErrorCovariance().update(data["fit"], data["fit_y"])
        for cov in stats.second_moment().reshape(-1, *[data["fit"].shape[1]] * 2)[:3]:
            scale = np.diag(cov).mean()
            for penalty, nu, reference in (
                ("gini", 0, oracles.simplex(cov)),
                ("gini", scale / 100, oracles.simplex(cov + scale / 100 * np.eye(len(cov)))),
                ("entropy", scale / 10, oracles.entropy_weights(cov, scale / 10)),
            ):
                result = fc.simplex_weights(cov, penalty, nu)
                expected = oracles.objective(reference, cov, penalty, nu)
                assert result.objective == pytest.approx(expected, abs=1e-7 * scale)
                assert nu == 0 or result.weights == pytest.approx(reference, abs=1e-4)
            for penalty in "gini", "entropy":
                nus = np.outer([-scale, scale], np.logspace(-9, 2, 12))
                assert fc.simplex_weights(cov, penalty, nus).gap.max() < 1e-7 * scale
