import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import refusal, run
from samples import assert_close, numbers, profiles

import fastcombine as fc
from fastcombine._cli import fitting
from fastcombine._cli.methods import METHODS, ONLINE_METHODS
from fastcombine._methods.combine import RULES

P, Y = profiles(200, 3)
LABELS = np.array(["01", "2", "10"])
FIT = "fit a.csv b.csv c.csv --target label --id id -o model.npz"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for at, name in enumerate("abc"):
        frame = pd.DataFrame(P[:, at], columns=LABELS).assign(
            id=[f"{x:04}" for x in range(200)], label=LABELS[Y]
        )
        frame[:: -1 if at == 1 else 1].to_csv(f"{name}.csv", index=False)


def read(name="out.csv"):
    return pd.read_csv(name, dtype={"id": str, "prediction": str}, sep=None, engine="python")


@pytest.mark.parametrize("output", ["out.csv", "out.csv.gz", "out.tsv", "out.parquet"])
def test_fit_then_score(output):
    printed = run(f"{FIT} --method min-variance --penalty gini --nu 0.1 --no-per-class")
    expected = fc.MinVarianceClassifier(penalty="gini", nu=0.1, per_class=False).fit(P, Y)
    assert "Task: classification into 3 classes" in printed
    assert f"{expected.weights_[0]:.4f}  a" in printed
    assert "best_member" in printed
    run(f"score model.npz b.csv c.csv a.csv --id id -o {output}")
    frame = pd.read_parquet(output) if output.endswith("parquet") else read(output)
    assert frame.columns.tolist() == ["id", "prediction", "01", "2", "10"]
    assert frame["id"].tolist()[:2] == ["0199", "0198"]
    assert frame["prediction"].tolist() == LABELS[expected.predict(P[::-1])].tolist()
    assert_close(frame[LABELS], expected.predict_proba(P[::-1]))


@pytest.mark.parametrize("method", [x for x in METHODS if x not in ONLINE_METHODS])
def test_every_method(method):
    run(f"{FIT} --method {method} --cv 2")
    run("score model.npz a.csv b.csv c.csv -o out.csv")
    assert np.mean(read()["prediction"] == LABELS[Y]) > 0.75


def test_a_large_job_is_compared_on_a_sample_and_fitted_on_all_rows(monkeypatch):
    monkeypatch.setattr(fitting, "CHOOSING_CELLS", 64 * 50)
    assert "of the 200 rows" in run(f"{FIT} --cv 2 --scoring brier")
    assert getattr(fc.load("model.npz"), "n_rows_seen_", 200) == 200


@pytest.mark.parametrize("rule", RULES)
def test_every_rule(rule):
    run(
        f"blend a.csv b.csv c.csv --id id --rule {rule.replace('_', '-')} --weights 1,2,2.5 -o "
        "out.csv"
    )
    assert_close(read()[LABELS], fc.combine(P, rule, [1, 2, 2.5]))


def test_regression_and_binary_files():
    outputs, y = numbers(50, 2)
    for name, truth, values in (
        ("Regressor", y, outputs),
        ("Classifier", (y > 0) * 1, 1 / (1 + np.exp(-outputs))),
    ):
        pd.DataFrame({"y": truth}).to_csv("y.csv", index=False)
        for at in range(2):
            pd.DataFrame({"y": values[:, at]}).to_csv(f"{at}.csv", index=False)
        run("fit 0.csv 1.csv --truth y.csv --target y --method ridge --alpha 2 -o model.npz")
        run("score model.npz 1.csv 0.csv -o out.csv")
        expected = getattr(fc, f"RidgeStack{name}")(2).fit(values, truth).predict(values)
        assert_close(pd.read_csv("out.csv")["prediction"], expected)


def test_scoring_matches_by_name_never_by_position():
    run(f"{FIT} --method templates")
    shutil.copy("c.csv", "other.csv")
    line = refusal("score model.npz a.csv b.csv other.csv -o out.csv")
    assert "Missing member: 'c'. Unknown member: 'other'." in line
    assert "c=other" not in line
    run("score model.npz a.csv b.csv c=other.csv -o out.csv")
    fc.save(fc.MinVarianceClassifier(classes=LABELS).fit(P, LABELS[Y]), "unnamed.npz")
    assert "NAME=path" in refusal("score unnamed.npz a.csv b.csv c.csv -o again.csv")
    run("score unnamed.npz 0=a.csv 2=c.csv 1=b.csv -o out.csv")
    assert_close(read()[LABELS], fc.MinVarianceClassifier().fit(P, Y).predict_proba(P))


def test_a_bad_value_is_given_by_file_and_id():
    frame = pd.read_csv("b.csv", dtype=str)
    frame.loc[0, "2"] = "NA"
    frame.to_csv("b.csv", index=False)
    Path("out.csv").write_text("precious")
    for command in FIT, "blend a.csv b.csv -o out.csv":
        assert refusal(command).startswith("Error: b.csv: at the id '0199', member 'b'")
    run("blend a.csv b.csv --nan-policy omit -o out.csv")
    assert_close(read()[LABELS][-1:], P[-1:, 0])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("blend a.csv b.csv -o ./b.csv", "also an input"),
        ("fit a.csv b.csv --truth c.csv -o c.csv", "also an input"),
        ("blend a.csv b.csv -o out.xlsx", "must end in"),
        ("blend a.csv b.csv -o nowhere/out.csv", "does not exist"),
        ("blend a.csv z.csv -o out.csv", "z.csv"),
        ("score a.csv b.csv -o out.csv", "not a fastcombine model"),
        ("fit a.csv b.csv -o model.npz", "--target"),
        (f"{FIT} --method templates --nu 1", "--nu does not apply"),
        (f"{FIT} --method templates --similarity odd", "similarity must be"),
    ],
)
def test_refusals_are_one_line_and_write_nothing(command, message):
    assert message in refusal(command)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no nameless files")
@pytest.mark.parametrize(("when", "status"), [("scoring", -9), ("writing", 143)])
def test_a_killed_run_leaves_nothing(when, status, monkeypatch):
    monkeypatch.setenv("WHEN", when)
    Path("out.csv").write_text("precious")
    script = """
import os, signal
from fastcombine._cli import main, scoring

def rows(*args, real=scoring.scored_rows, **kwargs):
    yield from real(*args, **kwargs)
    os.kill(os.getpid(), signal.SIGKILL)

if os.environ["WHEN"] == "scoring":
    scoring.scored_rows = rows
else:
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM)
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script, "blend", "a.csv", "b.csv", "-o", "out.csv"]
    )
    assert done.returncode == status
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "b.csv", "c.csv", "out.csv"]
    assert Path("out.csv").read_text() == "precious"


def test_the_report_is_self_contained_and_escapes_names():
    run("report '<img src>$_$=a.csv' b.csv c.csv --target label --method templates -o report.html")
    page = Path("report.html").read_text()
    assert "&lt;img src&gt;" in page
    assert "<img src>" not in page
    assert "http:" not in page
    assert (
        page.index("<h1>") < page.index("95% interval") < page.index("Keep ") < page.index("<h2>")
    )


def test_a_metric_is_fitted_for_and_shown_as_people_know_it():
    printed = run("fit a.csv b.csv c.csv --target label --scoring f1 --max-members 2 -o model.npz")
    assert "It uses 2 of the members" in printed
    assert "rise in 1 - f1" in printed
    run("score model.npz a.csv b.csv c.csv -o out.csv")
    files = fc.PredictionFiles(["a.csv", "b.csv", "c.csv"], target="label")
    assert (
        pd.read_csv("out.csv", dtype=str).prediction.tolist()
        == fc.load("model.npz").predict(files).tolist()
    )
    run("report a.csv b.csv c.csv --target label --scoring auc -o report.html")
    page = Path("report.html").read_text()
    assert "The blend's AUC<strong>0.9" in page
    assert "1 - " not in page


def test_a_mistyped_option_and_a_fault_of_ours_are_one_line(monkeypatch):
    assert "'--rule'" in refusal("blend a.csv b.csv --rule odd -o out.csv", status=2)
    monkeypatch.setattr(fitting, "fit_files", lambda *_: {}["odd"])
    assert "KeyError: 'odd'" in refusal(FIT)
