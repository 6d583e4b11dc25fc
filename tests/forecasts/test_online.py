"""`OnlineRegressor`: the published rules, and what no forecast may depend on."""

import pickle
import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import REAL_DATA, needs_real_data

import fastcombine as fc
from benchmarks import forecasts as benchmark
from fastcombine._online import run

LEVELS = [0.1, 0.5, 0.9]
SETTINGS = [(method, x) for method in ("auto", "mlpol", "boa") for x in (None, LEVELS)]
any_setting = pytest.mark.parametrize(("method", "levels"), SETTINGS)
seeds = st.integers(0, 2**16)


def rows_for(seed, levels=None, n_rows=90):
    """Late truths, gaps in members and in the truth, uneven steps and groups."""
    rng = np.random.default_rng(seed)
    y = rng.normal(size=n_rows) * 3
    P = y[:, None] + rng.normal(size=(n_rows, 5)) * [0.5, 1, 1, 2, 3] + [0, 1, 0, 0, -1]
    P[:, 1:][rng.random((n_rows, 4)) < 0.25] = np.nan
    if levels:
        P = P[..., None] + rng.uniform(0.5, 2, (5, 1)) * [-1, 0, 1]
    y[rng.random(n_rows) < 0.1] = np.nan
    time = np.sort(rng.integers(25, size=n_rows))
    return [P, y, time, time + rng.integers(-1, 4, n_rows), rng.choice(list("abc"), n_rows)]


def backtest(method, levels, *rows):
    return fc.OnlineRegressor(method, levels).backtest(*rows)


def slow_rule(method, P, y, time, known_at, level=None):
    """Each forecast from the formulas, for one group and level."""
    forecasts, (regret, squares, peak) = np.empty(len(y)), np.zeros((3, P.shape[1]))
    is_taught, weights = np.isnan(y), np.ones(P.shape[1])
    for now in np.unique(time):
        due = ~is_taught & (np.maximum(time, known_at) < now)
        is_taught |= due
        if due.any():
            own = forecasts[due]
            slope = 2 * (own - y[due]) if level is None else (y[due] < own) - level
            gaps = np.nan_to_num(own[:, None] - P[due])
            step = slope @ np.where(np.abs(gaps) < 1e-12, 0, gaps)
            squares, peak = squares + step**2, np.maximum(peak, step**2)
            if method == "mlpol":
                regret = regret + step
                weights = np.maximum(regret, 0) / (peak.max() + squares)
            else:
                rate = np.minimum(0.5 / np.sqrt(peak), np.sqrt(np.log(P.shape[1]) / squares))
                regret = regret + (step - rate * step**2) / 2
                weights = rate * np.exp(rate * regret)
        for row in np.flatnonzero(time == now):
            present = ~np.isnan(P[row])
            shares = weights[present] if weights[present].any() else None
            forecasts[row] = np.average(P[row, present], weights=shares)
    return forecasts


@pytest.mark.parametrize("method", ["mlpol", "boa"])
@pytest.mark.parametrize("levels", [None, LEVELS])
def test_the_published_rules(backend, method, levels):
    P, y, time, known_at, _ = rows_for(1, levels, 200)
    P[:40] = np.nan_to_num(P[:40]) + 0.1  # so that every member has a rate from the start
    expected = [
        slow_rule(method, P[..., at] if levels else P, y, time, known_at, level)
        for at, level in enumerate(levels or [None])
    ]
    found = backtest(method, levels, P, y, time, known_at)
    assert_allclose(found.reshape(200, -1), np.sort(np.transpose(expected)), rtol=1e-9)


def test_a_published_rule_runs_each_group_on_its_own():
    *rows, by = rows_for(2)
    time = rows[2] = np.arange(90) // 9
    rows[3], by = time, np.arange(90) % 3
    found = backtest("mlpol", None, *rows, by)
    for group in range(3):
        alone = backtest("mlpol", None, *(x[by == group] for x in rows))
        assert_allclose(found[by == group], alone)


@any_setting
@given(seed=seeds)
def test_no_look_ahead(method, levels, seed):
    P, y, time, known_at, by = rows_for(seed, levels)
    row, changed = seed % len(y), y.copy()
    changed[row] = np.nan if seed % 3 == 0 else 1e6
    before, after = (backtest(method, levels, P, x, time, known_at, by) for x in (y, changed))
    is_blind = time <= max(time[row], known_at[row])
    assert_array_equal(before[is_blind], after[is_blind])


@any_setting
def test_a_truth_teaches_as_soon_as_it_may(method, levels):
    P = rows_for(0, levels)[0][:6]
    P, time = np.nan_to_num(P), np.arange(6)
    low, high = (backtest(method, levels, P, np.full(6, x), time, time + 2) for x in (-9.0, 9.0))
    assert (low != high).reshape(6, -1).any(axis=1).tolist() == [False] * 3 + [True] * 3


@any_setting
@given(seed=seeds, scale=st.sampled_from([1e-9, 0.3, 1e9]), shift=st.sampled_from([0, 273.15]))
def test_units(method, levels, seed, scale, shift):
    P, y, *context = rows_for(seed, levels)
    found = backtest(method, levels, (P + shift) * scale, (y + shift) * scale, *context)
    assert_allclose(found / scale - shift, backtest(method, levels, P, y, *context), atol=1e-6)


@any_setting
@given(seed=seeds)
def test_the_order_within_a_time(method, levels, seed):
    rows = rows_for(seed, levels)
    order = np.lexsort([np.random.default_rng(seed).random(90), rows[2]])
    found = backtest(method, levels, *(x[order] for x in rows))
    assert_allclose(found, backtest(method, levels, *rows)[order], atol=1e-8)


@any_setting
@given(seed=seeds, cuts=st.lists(st.integers(1, 90), max_size=4).map(sorted), timed=st.booleans())
def test_cuts_into_calls(method, levels, seed, cuts, timed):
    rows, model, parts = rows_for(seed, levels), fc.OnlineRegressor(method, levels), []
    if not timed:
        rows[2:4] = None, np.arange(90) + 2
    for part in np.split(np.arange(90), cuts):
        parts.append(model.backtest(*(x if x is None else x[part] for x in rows)))
        model = pickle.loads(pickle.dumps(model))
    assert_array_equal(np.concatenate(parts), backtest(method, levels, *rows))


@any_setting
def test_chunks_threads_and_containers(method, levels, monkeypatch):
    P, y, time, known_at, by = rows = rows_for(3, levels, 3000)
    whole = fc.OnlineRegressor(method, levels)
    with fc.config_context(n_threads=1):
        expected = whole.backtest(*rows)
    assert not levels or (np.diff(expected) >= 0).all()
    monkeypatch.setattr(run, "CHUNK_CELLS", 1)
    start, model = np.datetime64("2025-01-01"), fc.OnlineRegressor(method, levels)
    dates = pd.Series(start + time).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    found = model.backtest(P, y, dates, (start + known_at).astype(str), pl.Series(by))
    assert_array_equal(found, expected)
    assert_allclose(model.weights_history_, whole.weights_history_)
    assert_array_equal(backtest(method, levels, da.from_array(P, 700), *rows[1:]), expected)


@any_setting
def test_going_on_from_a_file_with_truths_that_came_late(method, levels, tmp_path):
    P, y, time, _, by = rows_for(4, levels)
    time, by = np.arange(90) // 3, np.tile(list("abc"), 30)
    known_at, model, parts = time + 2, fc.OnlineRegressor(method, levels), []
    for now in range(30):
        rows, known = time == now, known_at < now
        if now:
            model = fc.load(tmp_path / "model.npz")
            model.add_truth(y[known], known_at=known_at[known], by=by[known])
        parts.append(
            model.backtest(P[rows], y[rows] * np.nan, time[rows], known_at[rows], by[rows])
        )
        fc.save(model, tmp_path / "model.npz")
    assert_array_equal(np.concatenate(parts), backtest(method, levels, P, y, time, known_at, by))
    assert_array_equal(model.awaiting_["time"], time[np.isnan(y) | (time >= 27)])


def test_a_late_truth_that_fits_two_rows_is_refused():
    model = fc.OnlineRegressor("mlpol").fit([[1.0, 3], [5, 7]], [np.nan] * 2, time=[0, 0])
    with pytest.raises(ValueError, match="cannot tell which truth"):
        model.add_truth([1.0], time=[0])
    assert model.add_truth([1.0, 5]).weights_.tolist() == [1, 0]


@any_setting
def test_predict_is_the_next_forecast(method, levels):
    P, y, time, known_at, by = rows_for(5, levels)
    model = fc.OnlineRegressor(method, levels).fit(P, y, time, known_at, by)
    groups, later = ["b", "new", "a"], [99] * 3
    predicted = model.predict(P[:3], groups)
    assert_array_equal(model.predict(P[:3], groups), predicted)
    assert_allclose(model.backtest(P[:3], y[:3], later, later, groups), predicted)


def test_the_weights_are_those_of_the_forecasts():
    P, y, *_ = rows_for(6, n_rows=5000)
    model = fc.OnlineRegressor("mlpol")
    found, steps = model.backtest(P, y), model.history_times_
    assert steps.tolist() == list(range(0, 5000, 8))
    assert_allclose((model.weights_history_ * np.nan_to_num(P[steps])).sum(axis=1), found[steps])
    auto = fc.OnlineRegressor().fit(P, y)
    assert_allclose(auto.weights_history_.sum(axis=1), 1)
    moved = auto.predict(np.vstack([np.zeros(5), 1e-3 * np.eye(5)]))
    assert_allclose((moved[1:] - moved[0]) / 1e-3, auto.weights_, atol=1e-9)


@pytest.mark.parametrize("levels", [None, LEVELS])
def test_a_member_that_joins_was_absent_before(levels):
    P, y, time, *_ = rows_for(7, levels)
    P[:50, 3:] = np.nan
    named = {name: P[:, at] for at, name in enumerate("vwxyz")}
    for method in "mlpol", "auto":
        model = fc.OnlineRegressor(method, levels)
        model.fit({name: named[name][:50] for name in "vwx"}, y[:50], time[:50])
        found = model.backtest({x: named[x][50:] for x in "zvwxy"}, y[50:], time[50:])
        assert_allclose(found, backtest(method, levels, named, y, time)[50:], atol=1e-9)


@pytest.mark.parametrize("levels", [None, LEVELS])
def test_wild_values_do_little_harm(levels):
    P, y, *_ = rows_for(8, levels, 600)
    P = np.where(np.isnan(P), P[:, :1], P)
    clean, truth = backtest("auto", levels, P, y), y.copy()
    P[[0, 100, 300], [0, 0, 2]], y[[1, 200]] = 2e30, -1e30
    found = backtest("auto", levels, P, y)
    before, after = (np.nanmean(np.abs(x.T - truth)[..., 400:]) for x in (clean, found))
    assert after < 1.25 * before
    assert np.abs(found).max() < 100


def steady_groups(n_groups):
    rng, (time, by) = np.random.default_rng(1), np.divmod(np.arange(100 * n_groups), n_groups)
    y = rng.normal(100, 5, len(time))
    return y[:, None] + rng.normal(size=(len(y), 4)) * [1, 3, 5, 8], y, time, by


def test_a_large_group_does_not_speak_for_a_small_one():
    P, y, time, by = steady_groups(2)
    sizes = np.where(by, 1e6, 1)
    found = backtest("auto", None, P * sizes[:, None], y * sizes, time, None, by) / sizes
    assert_allclose(found, backtest("auto", None, P, y, time, None, by))


def test_a_wild_row_of_two_members_spoils_no_other():
    P, y, time, by = steady_groups(3)
    clean = backtest("auto", None, P, y, time, None, by)
    P[150] = 1e6, y[150], np.nan, np.nan
    found = backtest("auto", None, P, y, time, None, by)
    assert np.std((found - y)[151:]) < 1.1 * np.std((clean - y)[151:])


def test_a_delay_is_not_a_time():
    P, y, time, _ = steady_groups(1)
    with pytest.raises(ValueError, match="not a delay"):
        backtest("auto", None, P, y, time, np.full(100, 14))
    with pytest.raises(ValueError, match="had no known_at"):
        fc.OnlineRegressor().fit(P, y * np.nan, time).add_truth([1.0], known_at=[2])


def test_a_good_member_may_stand_apart_from_copies():
    rng = np.random.default_rng(0)
    y, shared = rng.normal(size=(2, 2000))
    P = y[:, None] + np.column_stack([shared, shared, shared, 0.05 * rng.normal(size=2000)])
    assert np.std((backtest("auto", None, P, y) - y)[1000:]) < 0.15


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"time": [5, 7, 6]}, "row 2, time: the time runs backward, from 7 to 6"),
        ({"time": [1, 5, 6]}, "runs backward, from 2 to 1. To start afresh"),
        ({"time": [5, np.nan, 6]}, "time is missing"),
        ({"time": ["2025-01-01"] * 3}, "numbers and dates"),
        ({"time": ["01/02/2025"] * 3}, "dates such as 2025-01-31"),
        ({"time": [5, 6, 7], "known_at": [5, np.nan, 9]}, "not when it was known"),
        ({"time": [5, 6, 7], "by": [1, 2, 3]}, "by= must be given with every batch"),
        ({"time": [5, 6]}, "one value for each of the 3 rows"),
        ({}, "time= must be given with every batch"),
    ],
)
def test_bad_context_changes_nothing(arguments, message):
    P, y, *_ = rows_for(0, n_rows=3)
    model = fc.OnlineRegressor().fit(P, y, time=[0, 1, 2])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(P, np.ones(3), **arguments)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("levels", "message"),
    [([0.5, 0.1, 0.9], "0.1 follows 0.5"), ([10, 50, 90], "between 0 and 1"), (None, "levels=")],
)
def test_bad_levels(levels, message):
    with pytest.raises(ValueError, match=message):
        backtest("auto", levels, *rows_for(0, LEVELS))


def test_memory_does_not_grow_with_the_rows():
    fc.OnlineRegressor("mlpol").fit([[1.0, 2.0]], [1.5])  # imports would swell the first peak
    peaks = []
    for n_rows in 100_000, 400_000:
        P, y = fc.simulate.regression(n_rows, [0.5] * 4, random_state=0)
        time, by = np.divmod(np.arange(n_rows), 100)
        known_at = time + 3
        tracemalloc.start()
        fc.OnlineRegressor("mlpol").fit(P, y, time, known_at, by)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@needs_real_data
@pytest.mark.parametrize("name", ["opera_electric_load", "opera_regional", "epf_de", "epf_pjm"])
def test_mlpol_is_that_of_opera(name):
    pool = dict(np.load(REAL_DATA / "time" / f"{name}.npz"))
    model = fc.OnlineRegressor("mlpol")
    found = model.backtest(pool["P"], pool["y"], pool["time"], by=pool.get("group"))
    assert_allclose(found, pool["opera_mlpol"], atol=1e-9, rtol=0)
    assert name != "opera_electric_load" or model.weights_.round(3).tolist() == [0.577, 0.423, 0]


@needs_real_data
def test_the_default_on_real_pools():
    limits = {"time": (0.95, 1.0), "hubs": (0.96, 1.03), "profoc": (0.98, 0.98)}
    for kind, ratios in benchmark.accuracy(REAL_DATA).items():
        assert benchmark.geometric_mean(list(ratios.values())) <= limits[kind][0]
        assert max(ratios.values()) <= limits[kind][1]
