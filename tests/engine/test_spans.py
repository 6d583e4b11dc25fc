"""Large jobs have work for 64 cores, cut from the shape alone."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import numbers, profiles

import fastcombine as fc
from fastcombine._engine import launch
from fastcombine._engine.spans import Job, waves_of


@given(st.integers(0, 10**7), st.integers(1, 10**4), st.integers(1, 256), st.integers(0, 10**6))
def test_spans_cover_the_rows_once(n_rows, row_cost, granule, n_results):
    waves = list(waves_of(Job("float32", n_rows, row_cost, granule), n_results, n_results // 50))
    spans = [span for bounds in waves for span in itertools.pairwise(bounds)]
    assert [start for start, _ in spans] + [n_rows] == [0] + [stop for _, stop in spans]
    assert all(start < stop and start % granule == 0 for start, stop in spans)


class EnoughError(Exception):
    pass


@pytest.mark.parametrize(
    "job",
    [
        lambda: fc.error_covariance(
            np.broadcast_to(np.float32(0.01), (50_000, 100, 100)), np.arange(50_000) % 100
        ),
        lambda: fc.combine(np.broadcast_to(np.arange(16), (4_000_000, 16))),
    ],
)
def test_large_jobs_occupy_64_threads(job, monkeypatch):
    def count_workers(work, n_workers, abandon):
        raise EnoughError(n_workers)

    monkeypatch.setattr(launch.threads, "run_pooled", count_workers)
    with fc.config_context(n_threads=64), pytest.raises(EnoughError, match=r"^64$"):
        job()


def test_how_many_large_sums_are_open_changes_no_bit(monkeypatch):
    P, y = profiles(30_000, 20, 10, "float32")
    expected = fc.error_covariance(P, y)
    monkeypatch.setattr(launch, "WAVE_BYTES", 1)
    for n_threads in 1, 3:
        with fc.config_context(n_threads=n_threads):
            assert np.array_equal(fc.error_covariance(P, y), expected)


@pytest.mark.parametrize("kind", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_integers_are_read_where_they_lie(backend, kind, order):
    limit = 1 if kind == "?" else np.iinfo(kind).max
    P = np.asarray((numbers(101, 5)[0] > 0) * np.array(limit, kind), kind, order)
    P[::2, 0] = 0 if kind == "?" else np.iinfo(kind).min
    for rule in "max", "min":
        assert np.array_equal(fc.combine(P, rule), getattr(P, rule)(axis=1).astype(float))
    if kind != "?":
        with pytest.raises(ValueError, match="not a probability"):
            fc.combine(np.stack([P, P], axis=2))
