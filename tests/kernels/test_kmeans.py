import numpy as np
import pytest
from samples import assert_close
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import fastcombine as fc

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize(("n_features", "n_clusters"), [(1, 1), (2, 5), (13, 8), (300, 3)])
@pytest.mark.parametrize("tol", [0, 1e-3])
@pytest.mark.parametrize("order", ["C", "F"])
def test_matches_scikit_learn(n_features, n_clusters, tol, order):
    X = make_blobs(3001, n_features, centers=6, cluster_std=4, random_state=0)[0].copy(order)
    weights = np.random.default_rng(0).uniform(0.5, 2, 3001) if tol else None
    result = fc.kmeans(X, n_clusters, X[:n_clusters], tol=tol, sample_weight=weights)
    peer = KMeans(n_clusters, init=X[:n_clusters], tol=tol).fit(X, sample_weight=weights)
    assert (result.labels == peer.labels_).all()
    assert_close(result.centers, peer.cluster_centers_)
    assert result.inertia == pytest.approx(peer.inertia_)
    assert result.n_iter == peer.n_iter_


def test_far_from_the_origin(dtype):
    offset = 1e4 if dtype == "float32" else 1e9
    X = (make_blobs(5000, 6, centers=5, random_state=1)[0] + offset).astype(dtype)
    result = fc.kmeans(X, 5, X[:5], max_iter=6)
    centred = X.astype(float) - offset
    peer = KMeans(5, init=centred[:5], max_iter=6).fit(centred)
    assert np.mean(result.labels == peer.labels_) > 0.999
    assert result.centers - offset == pytest.approx(peer.cluster_centers_, abs=0.01)


def test_an_empty_cluster_takes_the_farthest_row():
    X = make_blobs(500, 2, random_state=0)[0]
    start = np.vstack([X[:2], [[1e3, 1e3]]])
    assert_close(fc.kmeans(X, 3, start).centers, KMeans(3, init=start).fit(X).cluster_centers_)


@pytest.mark.parametrize("init", ["k-means++", np.zeros((5, 2))])
def test_fewer_distinct_points_than_clusters(init, dtype):
    X = np.array([[0.1, 0.7], [3.3, 1.9]], dtype).repeat(20, axis=0)
    result = fc.kmeans(X, 5, init, random_state=0)
    assert np.isfinite(result.centers).all()
    assert_close(result.centers[result.labels], X, dtype)
    assert result.n_iter < 10


def test_plus_plus_finds_a_tiny_far_cluster_and_skips_dropped_rows(dtype):
    X = np.random.default_rng(0).normal(size=(5000, 3)).astype(dtype)
    X[4000], X[17] = 1e4, -1e5
    result = fc.kmeans(X, 2, random_state=0, sample_weight=np.arange(5000) != 17)
    assert np.sum(result.labels == result.labels[4000]) == 1


def test_more_starts_do_no_worse_and_a_seed_repeats(tmp_path):
    np.save(tmp_path / "x.npy", make_blobs(2000, 2, centers=30, random_state=0)[0])
    X = np.load(tmp_path / "x.npy", mmap_mode="r")
    once, again, best = (fc.kmeans(X, 20, n_init=n, random_state=3) for n in (1, 1, 5))
    assert (once.centers == again.centers).all()
    assert best.inertia < once.inertia


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1.0]], 2), "fewer than n_clusters"),
        (([[1.0], [np.nan]], 1), "row 1"),
        (([[1.0], [2.0]], 1, "random"), "init must be"),
        (([[1.0], [2.0]], 1, [[1.0, 2.0]]), "init must be"),
        ((np.float32([[1e25], [0]]), 1), "rescale"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        fc.kmeans(*arguments)
