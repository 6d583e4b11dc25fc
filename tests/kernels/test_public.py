"""`fastcombine.kernels`, called from a user's own compiled function."""

import numba
import numpy as np
import pytest
from samples import numbers, profiles, run_python

import fastcombine as fc
from fastcombine.kernels import error_moments, lloyd_step, simplex_descent, template_distances


@numba.njit
def best_weights(P, y, nu):
    mean, cov = error_moments(P, y)
    return mean, cov, simplex_descent(cov, nu)


@numba.njit
def distances_and_step(P, templates):
    X, centers = P.reshape(len(P), -1), templates.reshape(len(templates), -1)
    return template_distances(P, templates), lloyd_step(X, centers)


@pytest.mark.parametrize(("n_rows", "n_members"), [(2, 1), (37, 3), (100_001, 13), (3000, 130)])
def test_moments_match_numpy(n_rows, n_members):
    P, y = numbers(n_rows, n_members, "float32")
    P += 1000
    mean, cov, _ = best_weights(P, y, 0.1)
    errors = y[:, None].astype(float) - P
    assert np.allclose(mean, errors.mean(axis=0), rtol=1e-12)
    assert np.allclose(cov, np.cov(errors.T), rtol=1e-9)


@pytest.mark.parametrize("nu", [0.0, 0.05, -0.05])
def test_weights_are_those_of_the_wrapper(nu):
    _, cov, weights = best_weights(*numbers(500, 9, "float32"), nu)
    assert np.allclose(weights, fc.simplex_weights(cov, "entropy", nu).weights, atol=1e-12)
    slopes = (2 * cov @ weights + nu * np.log(np.maximum(weights, 1e-300)))[weights > 0]
    assert np.ptp(slopes) < 1e-9
    assert weights.sum() == pytest.approx(1)


def test_a_stack_of_matrices():
    variances = np.array([[1.0, 2.0, 4.0], [3.0, 3.0, 3.0]])
    weights = simplex_descent(variances[:, None] * np.eye(3), 0.0)
    assert np.allclose(weights, [[4 / 7, 2 / 7, 1 / 7], [1 / 3] * 3])


@pytest.mark.parametrize(("n_rows", "n_templates"), [(1, 1), (29, 2), (40_001, 7), (500, 41)])
def test_distances_and_steps_match_numpy(n_rows, n_templates):
    P = profiles(n_rows + n_templates, dtype="float64")[0] + 1e4
    P, templates = P[:n_rows], P[n_rows:]
    distances, (labels, centers) = distances_and_step(P, templates)
    expected = ((P[:, None] - templates) ** 2).sum(axis=(2, 3))
    assert np.allclose(distances, expected, atol=1e-12)
    assert np.array_equal(labels, expected.argmin(axis=1))
    for label, center in enumerate(centers):
        own = P[labels == label].mean(axis=0) if label in labels else templates[label]
        assert np.allclose(center, own.ravel(), rtol=1e-13)


@pytest.mark.parametrize("scale", [1, 1e-100, 1e100])
def test_far_centres_cost_the_near_rows_no_digits(scale):
    P = (np.array([0, 1, 2, 0.4, 1.6, 1e12]) * scale).reshape(-1, 1, 1)
    templates = P[[5, 0, 1, 2, 5]]
    distances, (labels, centers) = distances_and_step(P, templates)
    assert np.allclose(distances, (P[:, 0] - templates.ravel()) ** 2, rtol=1e-12, atol=0)
    assert labels.tolist() == [1, 2, 3, 1, 3, 0]
    assert np.allclose(centers.ravel() / scale, [1e12, 0.2, 1, 1.8, 1e12], atol=1e-3)


def test_bad_input_is_refused():
    P, y = numbers(50, 3, "float32")
    cube = profiles(50, dtype="float64")[0]
    refusals = {
        "one value for each row": lambda: error_moments(P, y[1:]),
        "P and y must be finite": lambda: error_moments(P, y * np.float32("nan")),
        "positive semi-definite": lambda: simplex_descent(np.array([[1.0, 2], [2, 1]]), 0.0),
        "small enough to square": lambda: lloyd_step(cube[1] * 1e200, cube[0] * 1e200),
        "members and classes of P": lambda: template_distances(cube, cube[:, 1:].copy()),
        "P must be finite": lambda: template_distances(cube * np.inf, cube),
        "templates must be finite": lambda: lloyd_step(cube[0], cube[0] * np.nan),
    }
    for message, call in refusals.items():
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(numba.TypingError, match="float32 or float64 with 2 axes"):
        error_moments(P.astype(int), y)
    with pytest.raises(numba.TypingError, match="2 axes, not float64 with 1"):
        simplex_descent(np.ones(3), 0.0)


def test_without_the_jit_they_run_as_plain_python():
    script = """
        import numpy as np
        from fastcombine import kernels

        P = np.random.default_rng(0).random((20, 3), "float32")
        cov = kernels.error_moments(P, P[:, 0] * 2)[1]
        assert np.allclose(cov, np.cov((P[:, :1] * 2 - P).T))
        assert np.allclose(kernels.simplex_descent(np.diag([1.0, 3.0]), 0), [0.75, 0.25])
        distances = kernels.template_distances(P[:, None], P[:2, None])
        assert np.allclose(distances, ((P[:, None] - P[:2]) ** 2).sum(axis=2), atol=1e-6)
        print(np.array_equal(kernels.lloyd_step(P, P[:2])[0], distances.argmin(axis=1)))
    """
    assert run_python(script, NUMBA_DISABLE_JIT="1") == "True"
