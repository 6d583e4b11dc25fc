"""Files from public repositories, typed as a user first would, against pandas."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import offers, refusal, run
from samples import REAL_DATA, needs_real_data

import fastcombine as fc

pytestmark = needs_real_data
FIT = "--method min-variance -o model.npz"


@pytest.fixture(autouse=True)
def real_files(in_empty_folder):
    for folder in *REAL_DATA.glob("files/*"), *REAL_DATA.glob("layouts/*"):
        Path(folder.name).symlink_to(folder)


def paths(pattern):
    folder, _, rest = pattern.partition("/")
    return sorted(map(str, Path(folder).glob(rest)))


def result(command, **options):
    run(f"{command} -o out.csv")
    return pd.read_csv("out.csv", **options)


@pytest.mark.parametrize(
    ("rule", "theirs"), [("vote", "vote"), ("mean", "avg"), ("geometric-mean", "geomean")]
)
def test_mlwave(rule, theirs):
    command = f"blend {' '.join(paths('mlwave/method*'))}"
    assert offers(f"{command} -o out.csv") == ["--rule vote", "--rule mean"]
    ours = result(f"{command} --rule {rule}", index_col="ImageId")["prediction"]
    assert ours.index.tolist() == [5, 2, 3, 4, 1]
    assert np.allclose(ours.sort_index(), pd.read_csv(f"mlwave/kaggle_{theirs}.csv")["Label"])


def test_titanic():
    assert "rf_mod_Solution.csv: column 'Survived' holds raw scores" in refusal(
        "blend titanic -o out.csv"
    )
    assert offers("blend titanic -o out.csv") == ["--task regression --nan-policy omit"]
    frames = [pd.read_csv(path, index_col=0)["Survived"] for path in paths("titanic/*")]
    found, table = pd.read_csv("out.csv", index_col=0)["prediction"], pd.concat(frames, axis=1)
    assert np.allclose(found[table.index], table.mean(axis=1))
    votes = result(f"blend {' '.join(paths('titanic/*_1.csv'))} --rule vote")
    assert votes["prediction"].tolist() == np.minimum(frames[0], frames[2]).tolist()


def test_covid():
    expected = np.mean([np.loadtxt(path, delimiter=",") for path in paths("covid/*")], 0)
    assert np.allclose(result("blend covid")[["0", "1"]], expected)


def test_rice():
    oof, test, classes = paths("rice/oof*"), paths("rice/sub*"), ["blast", "brown", "healthy"]
    command = f"fit {' '.join(oof)} --target label {FIT}"
    assert offers(command) == ["--id image_id"]
    train, new = ([pd.read_csv(path, index_col=0) for path in x] for x in (oof, test))
    P, Q = (np.stack([x.loc[own[0].index, classes] for x in own], 1) for own in (train, new))
    model = fc.MinVarianceClassifier().fit(P, train[0]["label"])
    assert np.allclose(result(f"score model.npz {' '.join(test)}")[classes], model.predict_proba(Q))
    assert np.allclose(result(f"blend {' '.join(test)}")[classes], Q.mean(1))


def test_epf():
    (name,) = paths("epf/*")
    table = pd.read_csv(name, index_col=0)
    y = table.pop("Real price")
    command = f"fit {name} --target 'Real price' {FIT}"
    assert "regression, with 10 members" in run(command)
    found = result(f"score model.npz {name}", index_col=0)
    assert found.index.equals(table.index)
    assert np.allclose(found["prediction"], fc.MinVarianceRegressor().fit(table, y).predict(table))
    assert np.allclose(
        result(f"blend {name} --target 'Real price'")["prediction"], table.mean(axis=1)
    )


@pytest.mark.parametrize("files", ["cooling", "cooling/*/*/*"])
def test_cooling(files):
    files = " ".join(paths(files)) if "*" in files else files
    frames = [pd.read_csv(path) for path in paths("cooling/*/*/*")]
    P = np.stack([frame.y_pred for frame in frames], 1)
    assert np.allclose(result(f"blend {files}")["prediction"], P.mean(1))
    assert "  CatBoost\n" in run(f"fit {files} --target y_true {FIT}")
    expected = fc.MinVarianceRegressor().fit(P, frames[0].y_true).predict(P)
    assert np.allclose(result(f"score model.npz {files}")["prediction"], expected)


def test_flushot():
    expected = sum(pd.read_csv(path, index_col=0) for path in paths("flushot/*")) / 3
    pd.testing.assert_frame_equal(result("blend flushot", index_col=0), expected)


def test_hub():
    assert offers("blend hub/model-output -o out.csv") == ["--nan-policy omit"]
    long = pd.concat(pd.read_csv(x, dtype={"location": str}) for x in paths("hub/model-output/*/*"))
    key = list(long.columns.drop("value"))
    found = pd.read_csv("out.csv", dtype={"location": str}).set_index(key)["value"]
    expected = long.groupby(key)["value"].mean()
    assert len(found) == len(expected)
    assert np.allclose(found[expected.index], expected)


def test_mljar():
    frames = [pd.read_csv(path) for path in paths("mljar/*/*")]
    P, classes = np.stack([frame.iloc[:, 1:] for frame in frames], 1), list("0123")
    assert np.allclose(result("blend mljar")[classes], P.mean(1))
    run(f"fit mljar {FIT}")
    expected = fc.MinVarianceClassifier().fit(P, frames[0].target).predict_proba(P)
    assert np.allclose(result("score model.npz mljar")[classes], expected)


@pytest.mark.parametrize(
    ("train", "test"),
    [("neuralforecast_cv_df", "neuralforecast_fcst_df"), ("statsforecast_cv", "statsforecast_cv")],
)
def test_nixtla(train, test):
    old, new = (pd.read_csv(f"nixtla/{name}.csv") for name in (train, test))
    key = [name for name in ("unique_id", "ds", "cutoff") if name in new]
    members = [name for name in new if "-" not in name and name not in (*key, "y")]
    found = result(f"blend nixtla/{test}.csv")
    pd.testing.assert_frame_equal(found, new[key].assign(prediction=new[members].mean(axis=1)))
    run(f"fit nixtla/{train}.csv {FIT}")
    expected = fc.MinVarianceRegressor().fit(old[members], old.y).predict(new[members])
    assert np.allclose(result(f"score model.npz nixtla/{test}.csv")["prediction"], expected)
