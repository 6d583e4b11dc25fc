"""Forecasts in files give what the Python call gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from running import offers, refusal, result_of, run, write
from samples import REAL_DATA, needs_real_data

import fastcombine as fc

LEVELS = [0.1, 0.5, 0.9]
KEY = ["reference_date", "location", "horizon", "target_end_date"]


@pytest.fixture
def hub():
    """Three teams over eight weeks. The last joins late, and the last truths are not in yet."""
    rng, weeks = np.random.default_rng(0), np.datetime64("2025-01-04") + 7 * np.arange(9)
    week, place, horizon = np.indices((8, 2, 2)).reshape(3, -1)
    truth, places = rng.normal(50, 9, (9, 2)), np.array(["01", "US"])
    columns = weeks[week], places[place], horizon, weeks[week + horizon]
    rows, y = pd.DataFrame(dict(zip(KEY, columns, strict=True))), truth[week + horizon, place]
    P = (y[:, None] + rng.normal(size=(32, 3)) * [1, 3, 2])[..., None] + [-3, 0, 3]
    P[week < 5, 2], y[week + horizon > 6] = np.nan, np.nan
    for at, team in enumerate("abc"):
        long = rows.loc[rows.index.repeat(3)].assign(output_type="quantile")
        long = long.assign(output_type_id=LEVELS * 32, value=P[:, at].ravel()).dropna()
        other = long[::3].assign(output_type="pmf", output_type_id="large", value=0.5)
        Path(f"hub/model-output/{team}").mkdir(parents=True)
        for date, part in pd.concat([long, other]).groupby("reference_date"):
            part.to_csv(f"hub/model-output/{team}/{date:%F}-{team}.csv", index=False)
    known = {
        "date": weeks[:7].repeat(2),
        "location": np.tile(places, 7),
        "value": truth[:7].ravel(),
    }
    pd.DataFrame(known).assign(rate=0.5).to_csv("truth.csv", index=False)
    return P, y, rows.reference_date, rows.target_end_date, rows.location


def values_in(path):
    table = pd.read_csv(path, dtype={"location": str})
    assert list(table) == [*KEY, "output_type", "output_type_id", "value"]
    return table.sort_values([*KEY, "output_type_id"]).value.to_numpy().reshape(-1, 3)


def test_a_hub_gives_a_hub_file(hub):
    printed = run("backtest hub --truth truth.csv -o out.csv")
    model = fc.OnlineRegressor(levels=LEVELS)
    expected = model.backtest(*hub)
    assert_allclose(values_in("out.csv"), expected)
    assert f"{np.nanmean(fc.weighted_interval_score(expected, hub[1], LEVELS)):#.5g}" in printed
    assert all(x in printed for x in ("the mean", "the median", "\nc ", "6 await", "not quantiles"))
    run("fit hub/model-output --truth truth.csv -o model.npz")
    run("score model.npz hub -o next.csv")
    assert_allclose(values_in("next.csv"), model.predict(hub[0], hub[4]))
    run("blend hub --rule linear-pool --nan-policy omit -o pool.csv")
    pooled = fc.combine(hub[0], "linear_pool", levels=LEVELS, nan_policy="omit")
    assert_allclose(values_in("pool.csv"), pooled)
    files = fc.PredictionFiles("hub", truth="truth.csv")
    assert_allclose(fc.OnlineRegressor().fit(files).weights_, model.weights_)


@pytest.mark.parametrize("keeps_old_files", [True, False])
def test_a_hub_goes_on_next_week(hub, keeps_old_files):
    for path in list(Path("hub").rglob("*.csv")):
        for folder in ["old"] * (path.name < "2025-02-05") + ["new"] * (
            keeps_old_files or path.name > "2025-02-05"
        ):
            Path(folder, path.parent.name).mkdir(parents=True, exist_ok=True)
            Path(folder, path.parent.name, path.name).write_text(path.read_text())
    pd.read_csv("truth.csv", dtype=str)[:8].to_csv("old_truth.csv", index=False)
    run("fit old --truth old_truth.csv -o model.npz")
    run("backtest new --truth truth.csv --resume model.npz -o out.csv --save model.npz")
    assert_allclose(values_in("out.csv"), fc.OnlineRegressor(levels=LEVELS).backtest(*hub)[20:])
    assert len(fc.load("model.npz").awaiting_["by"]) == 6


def test_faults_in_a_hub(hub):
    command = "backtest hub --truth truth.csv -o out.csv"
    assert "min-variance cannot fit" in refusal(
        "fit hub --truth truth.csv --method min-variance -o model.npz"
    )
    Path("truth.csv").write_text("date,location,value\n2025-01-04,01,3\n2025-01-04,01,4\n")
    assert "several truths" in refusal(command)
    Path("truth.csv").write_text("date,location,value\n2025-01-04,1,3\n")
    assert "no row matches" in refusal(command)
    Path("truth.csv").write_text("date,value\n2025-01-04,3\n")
    assert "tell them apart: 'location'" in refusal(command)
    Path("truth.csv").write_text("reference_date,location,value\n2025-01-04,01,3\n")
    assert "could be when each forecast was made" in refusal(command)


def test_samples_are_not_averaged():
    header, rows = "location,output_type,output_type_id,value", "x,sample,1,9 x,quantile,0.5,{}"
    files = write(a=f"{header} {rows.format(1.5)}", b=f"{header} {rows.format(2.5)}")
    assert "too narrow" in refusal(f"blend {files} -o out.csv")
    assert result_of(f"blend {files} --level output_type_id")["value"] == [2]


def test_the_latest_version_of_a_truth_counts(hub):
    run("backtest hub --truth truth.csv -o plain.csv")
    truth = pd.read_csv("truth.csv", dtype=str).assign(as_of="2025-04-01")
    pd.concat([truth, truth.assign(as_of="2025-03-01", value=0)]).to_csv("truth.csv", index=False)
    run("backtest hub --truth truth.csv -o out.csv")
    assert_allclose(values_in("out.csv"), values_in("plain.csv"))
    truth[truth.location == "US"].to_csv("truth.csv", index=False)
    assert "nothing for the groups '01'" in run("backtest hub --truth truth.csv -o out.csv")


@pytest.fixture
def table():
    """Sorted by shop, and not by time."""
    P, y = fc.simulate.regression(120, [0.5, 0.5, 0.5], std=[1, 2, 3], random_state=0)
    shop, day = np.divmod(np.arange(120), 40)
    P[shop == 1] = P[shop == 1, ::-1]
    frame = pd.DataFrame(P, columns=["<a>", "b", "c"]).assign(shop=shop, day=day, due=day + 2, y=y)
    frame.to_csv("wide.csv", index=False)
    return frame


@pytest.mark.parametrize("method", ["online", "mlpol", "boa"])
def test_a_wide_table(table, method):
    options = f"wide.csv --target y --time day --known-at due --by shop --method {method}"
    run(f"backtest {options} -o out.csv")
    rows = table.sort_values("day", kind="stable")
    model = fc.OnlineRegressor(method.replace("online", "auto"))
    expected = model.backtest(rows.iloc[:, :3], rows.y, rows.day, rows.due, rows.shop)
    assert_allclose(pd.read_csv("out.csv").prediction, expected)


def test_the_report_shows_the_weights_over_time(table):
    run("report wide.csv --target y --time day --by shop --ignore due -o page.html")
    page = Path("page.html").read_text()
    assert "weight over time" in page
    assert "&lt;a&gt;" in page


def test_groups_and_forgetting_in_one_fit(table):
    options = "wide.csv --target y --by shop --time day --ignore due"
    run(f"fit {options} --method min-variance --half-life 50 -o model.npz")
    run("score model.npz wide.csv -o out.csv")
    rows, members = table.sort_values("day", kind="stable"), list(table.columns[:3])
    model = fc.MinVarianceRegressor(half_life=50).fit(rows[members], rows.y, by=rows.shop)
    expected = model.predict(table[members], by=table.shop)
    assert_allclose(pd.read_csv("out.csv").prediction, expected)
    assert_allclose(fc.load("model.npz").predict(table[members], by=table.shop), expected)
    assert "--by needs --method" in refusal(f"fit {options} --method ridge -o model.npz")


def test_a_forgotten_group_is_offered(table):
    assert offers("backtest wide.csv --target y --time day --known-at due -o out.csv") == [
        "--by shop"
    ]


def test_a_horizon_needs_to_say_when_its_truth_is_known(table):
    table.rename(columns={"shop": "horizon"}).to_csv("wide.csv", index=False)
    line = refusal("backtest wide.csv --target y --time day --by horizon --ignore due -o out.csv")
    assert "need --known-at" in line


@needs_real_data
def test_the_real_hub():
    folder = REAL_DATA / "layouts" / "hub"
    run(f"backtest {folder} --truth {folder}/target-data/covid-hospital-admissions.csv -o out.csv")
    found, own = pd.read_csv("out.csv"), pd.read_csv(min(folder.glob("model-output/*/*")))
    assert (list(found), len(found)) == (list(own), 30 * 23)


@needs_real_data
def test_a_nixtla_table_gains_a_column_with_intervals():
    old, new = (REAL_DATA / f"layouts/nixtla/neuralforecast_{x}_df.csv" for x in ("cv", "fcst"))
    run(f"fit {old} --method online -o model.npz")
    run(f"score model.npz {new} -o out.csv")
    old, new, found = (
        pd.read_csv(old).sort_values("cutoff"),
        pd.read_csv(new),
        pd.read_csv("out.csv"),
    )
    pd.testing.assert_frame_equal(found[new.columns], new)
    ends, names = ["-lo-90", "-lo-80", "-median", "-hi-80", "-hi-90"], ["NHITS", "TFT", "DeepAR"]

    def quantiles(table):
        return {name: table[[f"Auto{name}{end}" for end in ends]].to_numpy() for name in names}

    model = fc.OnlineRegressor(levels=[0.05, 0.1, 0.5, 0.9, 0.95])
    model.fit(quantiles(old), old.y, old.cutoff, old.ds, old.unique_id)
    blended = found[["fastcombine" + end.removesuffix("-median") for end in ends]]
    assert_allclose(blended, model.predict(quantiles(new), new.unique_id), atol=1e-12)
