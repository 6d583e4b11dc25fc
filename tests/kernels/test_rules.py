import numpy as np
import oracles
import pytest
from samples import assert_close, numbers, profiles
from scipy import stats
from scipy.special import softmax

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")


def shares(values):
    return values / values.sum(axis=-1, keepdims=True)


PLAIN = {
    "mean": lambda P: P.mean(1),
    "median": lambda P: np.median(P, 1),
    "trimmed_mean": lambda P: stats.trim_mean(P, 0.25, axis=1),
    "min": lambda P: P.min(1),
    "max": lambda P: P.max(1),
}
ON_PROFILES = PLAIN | {
    "product": lambda P: softmax(np.log(P).sum(1), -1),
    "geometric_mean": lambda P: softmax(np.log(P).mean(1), -1),
    "vote": lambda P: np.eye(P.shape[2])[P.argmax(2)].mean(1),
    "borda": lambda P: shares((stats.rankdata(P, axis=2) - 1).sum(1)),
}


@pytest.mark.parametrize("rule", ON_PROFILES)
@pytest.mark.parametrize("shape", [(1, 2), (2, 3), (7, 5), (12, 37)])
def test_rules_on_profiles(rule, shape, dtype):
    P = profiles(301, *shape, dtype)[0]
    result = fc.combine(P, rule, trim=0.25)
    assert result.dtype == dtype
    assert_close(result, ON_PROFILES[rule](P.astype(float)), dtype, scale=3)


@pytest.mark.parametrize("n_members", [*range(1, 20), 33, 100])
def test_rules_on_numbers(n_members, dtype):
    P = numbers(77, n_members, dtype)[0]
    for rule, oracle in PLAIN.items():
        assert_close(fc.combine(P, rule, trim=0.25), oracle(P.astype(float)), dtype)
    sizes = np.abs(P[:, :9]) * np.logspace(-30, 30, 77, dtype=dtype)[:, None]
    tolerance = 1e-4 if dtype == "float32" else 1e-12
    np.testing.assert_allclose(
        fc.combine(sizes, "geometric_mean"), stats.gmean(sizes.astype(float), 1), tolerance
    )
    np.testing.assert_allclose(
        fc.combine(abs(P[:, :9]), "product"), abs(P[:, :9]).prod(1), tolerance
    )


@pytest.mark.parametrize("rule", [*ON_PROFILES, "cluster"])
def test_missing_members_are_left_out_row_by_row(rule, dtype):
    P = profiles(60, 6, 3, dtype)[0]
    present = np.random.default_rng(0).random((60, 6)) < 0.7
    present[:, 0] |= ~present.any(1)
    expected = [
        fc.combine(row[kept][None], rule, trim=0.25)[0]
        for row, kept in zip(P, present, strict=True)
    ]
    P[~present, 1] = np.nan
    result = fc.combine(P, rule, trim=0.25, nan_policy="omit")
    assert_close(result, expected, dtype)
    P[41] = np.nan
    with pytest.raises(ValueError, match=r"row 41.*every member"):
        fc.combine(P, rule, nan_policy="omit")


@pytest.mark.parametrize("rule", sorted({*ON_PROFILES, "cluster", "rank_mean"} - {"trimmed_mean"}))
def test_a_weight_counts_as_that_many_members(rule):
    P, weights = profiles(700, 5, 4)[0], [2, 0, 1, 4, 1]
    expected = fc.combine(P.repeat(weights, axis=1), rule)
    P[:, 1] = np.nan
    assert_close(fc.combine(P, rule, weights), expected)


def test_weighted_trimmed_mean_cuts_mass():
    assert fc.combine([[1.0, 2, 3, 100]], "trimmed_mean", [3, 2, 2, 1], trim=0.25) == pytest.approx(
        2
    )
    assert fc.combine([[1.0, 2, 1e30]], "trimmed_mean", trim=0.34) == 2


def test_worked_profile():
    P = np.array([[[0.1, 0.5, 0.4], [0, 0, 1], [0.4, 0.3, 0.4], [0.2, 0.7, 0.1], [0.1, 0.8, 0.2]]])
    winners = {
        rule: fc.combine(P, rule).argmax() for rule in ("mean", "median", "min", "max", "product")
    }
    assert winners == {"mean": 1, "median": 1, "min": 2, "max": 2, "product": 2}


@pytest.mark.parametrize("rule", ["product", "geometric_mean"])
def test_zeros_and_underflow_leave_a_class(rule):
    assert fc.combine(np.eye(3)[None, [0, 1, 1]], rule).tolist() == [[0, 1, 0]]
    P = np.tile(np.float32([[0.02, 0.98], [0.979, 0.021]]), (1, 50, 1))
    assert_close(fc.combine(P, rule), ON_PROFILES[rule](P.astype(float)), "float32", scale=10)
    assert fc.combine([[0.0, 5.0]], rule) == 0
    with pytest.raises(ValueError, match="row 1, member 0: -2 is negative"):
        fc.combine([[1.0, 5.0], [-2.0, 3.0]], rule)


@pytest.mark.parametrize("n_classes", [4, 40])
def test_borda_shares_points_among_ties(n_classes):
    P = np.random.default_rng(0).integers(1, 4, (50, 3, n_classes)) / 4
    assert_close(fc.combine(P, "borda"), ON_PROFILES["borda"](P))


def test_votes_come_back_as_labels():
    assert fc.combine([["a", "a", "b"]], "vote").tolist() == ["a"]
    assert fc.combine([[2, 2, 1, 1], [3, 3, 3, 1]], "vote").tolist() == [1, 3]
    assert fc.combine([[7, 7]], "vote").tolist() == [7]
    assert fc.combine([[0.9, 0.6, 0.1]], "vote").tolist() == [1]
    assert fc.combine([[5, 9, 9]], "vote", [3, 1, 1]).tolist() == [5]
    masked = np.ma.array([[5, 9, 9]], mask=[[0, 1, 1]])
    assert fc.combine(masked, "vote", nan_policy="omit").tolist() == [5]
    votes = np.random.default_rng(0).integers(40, size=(3000, 9)) * 10**15
    assert (fc.combine(votes, "vote") == stats.mode(votes, axis=1).mode).all()


@pytest.mark.parametrize("make", [numbers, profiles])
def test_rank_mean(make, dtype):
    P = make(3001, 3, dtype=dtype)[0]
    P[:1500] = P[:1500].round(1)
    assert_close(
        fc.combine(P, "rank_mean"), ((stats.rankdata(P, axis=0) - 1) / 3000).mean(1), dtype
    )
    P[::3, 1] = np.nan
    ranks = stats.rankdata(P, axis=0, nan_policy="omit") - 1
    expected = np.nanmean(ranks / (np.isfinite(P).sum(0) - 1), axis=1)
    assert_close(fc.combine(P, "rank_mean", nan_policy="omit"), expected, dtype)


def test_rank_mean_sees_every_bit():
    values = np.random.default_rng(0).permutation(1000) * 1e-6
    assert_close(fc.combine(np.c_[values + 1e9, -1e9 + values], "rank_mean"), values / values.max())


@pytest.mark.parametrize("levels", [(1,), (2,), (3,), (5,), (9,), (4, 2)])
@pytest.mark.parametrize("weighted", [False, True])
def test_clusters_of_scalars_are_optimal(levels, weighted, dtype):
    rng = np.random.default_rng(1)
    P = np.take_along_axis(numbers(60, 7, dtype)[0], rng.integers(7, size=(60, 7)), 1)
    weights = rng.uniform(0.5, 2, 7) if weighted else None

    def oracle(row):
        centres = oracles.scalar_centres(row.astype(float), levels[0], weights)
        return (oracles.scalar_centres(centres, levels[1]) if levels[1:] else centres).mean()

    assert_close(fc.combine(P, "cluster", weights, levels), list(map(oracle, P)), dtype)


def test_clusters_of_few_distinct_values():
    P = [[1, 1, 1, 1, 1, 1, 3], [4, 4, 4, 4, 4, 4, 4]]
    for n_clusters in 2, 3, 20:
        assert fc.combine(P, "cluster", n_clusters=n_clusters).tolist() == [2, 4]
    assert fc.combine(np.add(P, 1e9), "cluster").tolist() == [1e9 + 2, 1e9 + 4]


@pytest.mark.parametrize("levels", [(1,), (2,), (3,), (5, 2)])
def test_clusters_of_profiles_follow_lloyd(levels, dtype):
    P = profiles(40, 7, 4, dtype)[0]
    P[:10, 1:] = P[:10, 1:2]

    def oracle(points):
        for n_clusters in levels:
            points = oracles.profile_centres(points.astype(float), n_clusters)
        return points.mean(0)

    assert_close(fc.combine(P, "cluster", n_clusters=levels), list(map(oracle, P)), dtype)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rule": "mode"}, "rule must be"),
        ({"rule": "borda"}, "ranks classes"),
        ({"weights": [1]}, "each of the 2"),
        ({"weights": [1, -1]}, "not negative"),
        ({"weights": {"0": 1, "x": 1}}, "same members"),
        ({"trim": 0.5}, "trim"),
        ({"n_clusters": (2, 3)}, "must fall"),
        ({"nan_policy": "skip"}, "nan_policy"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        fc.combine([[1.0, 2.0]], **arguments)
