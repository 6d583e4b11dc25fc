import os

import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from samples import FIXED, TUNED, assert_close, data_for, each, numbers, outputs, profiles
from sklearn.base import clone

import fastcombine as fc

model = each(FIXED + TUNED[:-2])


def test_equals_in_memory_even_where_chunks_lack_a_class(model):
    P, y = data_for(model)
    P, y, weights = P[y.argsort()], np.sort(y), np.arange(300) % 3 + 1
    lazy = da.from_array(P, (31, 2, *P.shape[2:]))
    result = outputs(clone(model).fit(lazy, da.from_array(y, 100), weights), lazy)
    assert isinstance(result, da.Array)
    assert_close(result.compute(), outputs(model.fit(P, y, weights), P), scale=1e4)


def test_functions():
    P, y = profiles()
    lazy = {name: da.from_array(P[:, at], 70) for at, name in enumerate("abcd")}
    assert_close(fc.combine(lazy, "median").compute(), np.median(P, 1))
    assert_close(fc.error_covariance(lazy, y), fc.error_covariance(P, y))
    assert fc.diversity(lazy, y).overall == pytest.approx(fc.diversity(P, y).overall)
    few = {
        "mean": fc.RuleClassifier(),
        "pool": fc.LogPoolClassifier(),
        "ridge": fc.RidgeStackClassifier(),
    }
    assert_close(
        fc.compare(lazy, y, combiners=few).losses, fc.compare(P, y, combiners=few).losses, scale=1e4
    )
    votes = np.array(["x", "y", "z"])[P.argmax(2)]
    assert (
        fc.combine(da.from_array(votes, 70), "vote").compute() == fc.combine(votes, "vote")
    ).all()
    with pytest.raises(ValueError, match="all the rows in one place"):
        fc.combine(lazy, "rank_mean")


def test_kmeans():
    X = numbers(1000)[0]
    lazy, expected = da.from_array(X, 300), fc.kmeans(X, 4, X[:4])
    result = fc.kmeans(lazy, 4, X[:4])
    assert_close(result.centers, expected.centers)
    assert (result.labels.compute() == expected.labels).all()
    assert fc.kmeans(lazy, 4, random_state=0).inertia < 1.1 * expected.inertia


def test_an_error_gives_the_row_in_the_whole_array():
    P, y = numbers()
    P[250, 1] = np.nan
    with pytest.raises(ValueError, match="row 250, member 1"):
        fc.error_covariance(da.from_array(P, 100), y)


@pytest.mark.filterwarnings("ignore")
def test_on_a_cluster_with_a_worker_killed_in_mid_fit(tmp_path):
    P, y = profiles(6000)
    client_id, marker = os.getpid(), tmp_path / "killed"

    def die_once(chunk, block_id=None):
        assert os.getpid() != client_id, "rows were computed on the client"
        if block_id[0] == 7 and not marker.exists():
            marker.touch()
            os._exit(1)
        return chunk

    lazy = da.from_array(P, (500, -1, -1)).map_blocks(die_once, meta=P[:0])
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        LocalCluster(
            **options, scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        ) as cluster,
        Client(cluster),
    ):
        for model in fc.MinVarianceClassifier(), fc.LogPoolClassifier():
            result = clone(model).fit(lazy, y).predict_proba(lazy).compute()
            assert_close(result, model.fit(P, y).predict_proba(P), scale=1e4)
    assert marker.exists()
