import numpy as np
import pytest
from samples import assert_close, needs_real_data, pool, profiles
from scipy.cluster.hierarchy import fcluster, linkage

import fastcombine as fc

METHODS = ["kmeans", "linkage"]


def grouped(sizes, within=0.95, between=0.0, n_rows=3000, **options):
    correlation = fc.simulate.group_correlation(sizes, within, between)
    return fc.simulate.regression(n_rows, correlation, random_state=0, **options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_clusters", [2, "cv"])
def test_a_lone_dissenter_gets_half(method, n_clusters):
    P, y = grouped([6, 1], std=[1, 1, 0.9, 1, 1, 1, 1])
    model = fc.ClusterRegressor(n_clusters, method=method).fit(P, y)
    assert_close(model.weights_, [1 / 12] * 6 + [1 / 2])
    assert model.labels_.tolist() == [0] * 6 + [1]
    assert model.representatives_.tolist() == [2, 6]


def test_linkage_is_scipys_and_kmeans_is_a_fixed_point():
    P, y = fc.simulate.regression(40, np.linspace(0, 0.9, 25), random_state=0)
    errors = (y[:, None] - P).T
    points = errors - errors.mean(1, keepdims=True)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    for count in 2, 5, 9:
        labels = fc.ClusterRegressor(count, method="linkage").fit(P, y).labels_
        expected = fcluster(linkage(points, "average"), count, "maxclust")
        assert ((labels == labels[:, None]) == (expected == expected[:, None])).all()
        labels = fc.ClusterRegressor(count).fit(P, y).labels_
        centres = np.array([points[labels == label].mean(0) for label in range(count)])
        assert (((points[:, None] - centres) ** 2).sum(2).argmin(1) == labels).all()


def test_two_levels_and_setting_a_nodes_weights():
    correlation = fc.simulate.group_correlation([3, 2, 1], 0.95)
    correlation[:3, 3:5] = correlation[3:5, :3] = 0.6
    P, y = fc.simulate.regression(3000, correlation, random_state=0)
    model = fc.ClusterRegressor((3, 2)).fit(dict(zip("abcdef", P.T, strict=True)), y)
    assert_close(model.weights_, [1 / 12] * 3 + [1 / 8] * 2 + [1 / 2])
    centres = np.c_[P[:, :3].mean(1), P[:, 3:5].mean(1), P[:, 5]]
    assert_close(model.cluster_outputs(P), centres)
    assert_close(model.cluster_outputs(P, 2), np.c_[centres[:, :2].mean(1), P[:, 5]])
    assert "            0.333  a\n" in str(model.hierarchy_)

    model.predict(P)
    model.set_node_weights(2, 0, [3, 1])
    assert_close(model.predict(P), centres @ [3 / 8, 1 / 8, 1 / 2])
    assert_close(model.cluster_outputs(P), centres)
    with pytest.raises(ValueError, match="needs 2 weights"):
        model.set_node_weights(2, 0, [1, 1, 1])
    with pytest.raises(ValueError, match="no node 5"):
        model.set_node_weights(1, 5, [1])


def test_minimum_variance_between_clusters():
    P, y = grouped([4, 2], std=[1] * 4 + [2] * 2)
    model = fc.ClusterRegressor(2, between="min_variance").fit(P, y)
    between = fc.MinVarianceRegressor().fit(model.cluster_outputs(P), y).weights_
    assert_close(model.weights_, np.repeat(between / [4, 2], [4, 2]))


def test_a_classifiers_clusters_give_probabilities():
    P, y = profiles()
    model = fc.ClusterClassifier(2).fit(P, y)
    assert_close(model.cluster_outputs(P).mean(1), model.predict_proba(P))


@needs_real_data
@pytest.mark.parametrize("method", METHODS)
def test_real_pools(method):
    data = pool("epf_np")
    labels = fc.ClusterRegressor(2, method=method).fit(data["fit"], data["fit_y"]).labels_
    assert data["members"][labels == 1].tolist() == ["LEAR 56", "LEAR 84"]
    for name, kind in ("satimage", fc.ClusterClassifier), ("compactiv", fc.ClusterRegressor):
        data = pool(f"{name}_redundant")
        labels = kind(5, method=method).fit(data["fit"], data["fit_y"]).labels_
        assert set(labels[:13]) == {0}
        labels = kind(method=method).fit(data["fit"], data["fit_y"]).labels_
        assert not set(labels[:13]) & set(labels[13:])
