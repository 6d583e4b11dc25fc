import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import ROOT, assert_close, numbers, outputs, profiles, several
from sklearn.base import clone
from sklearn.model_selection import RepeatedKFold

import fastcombine as fc
from fastcombine._saving.records import RECORDS, attributes_of

RELEASED = Path(__file__).parents[1] / "data" / "format-1"
SECOND = RELEASED.with_name("format-2")
OTHER_FORMS = RELEASED / "other-forms"


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*[rs].npz")), ids=lambda path: path.stem)
def test_version_1_files_score_as_before_and_go_on(path, backend, tmp_path):
    model, known = fc.load(path), np.load(RELEASED / "expected.npz")
    kind = "profiles" if path.stem.endswith("Classifier") else "numbers"
    P, y = known[kind], known[f"{kind}_y"]
    assert type(model).__name__ == path.stem
    assert_close(outputs(model, P), known[path.stem])
    fc.save(fc.load(path), tmp_path / "again.npz")
    assert_close(outputs(fc.load(tmp_path / "again.npz"), P), known[path.stem])
    if hasattr(model, "partial_fit"):
        assert model.partial_fit(P, y).n_rows_seen_ == 2 * len(y)
        twice = clone(model).fit(np.concatenate([P, P]), np.tile(y, 2))
        assert_close(outputs(model, P), outputs(twice, P), scale=1e5)


@pytest.mark.parametrize("path", sorted(SECOND.glob("*-*.npz")), ids=lambda path: path.stem)
def test_version_2_files_score_as_before(path):
    known = np.load(SECOND / "expected.npz")
    P = known[path.stem.partition("-")[2]]
    assert_close(outputs(fc.load(path), P), known[path.stem])


def other_forms():
    """The inputs that the files in other-forms/ were fitted on."""
    known = np.load(RELEASED / "expected.npz")
    P, y = known["profiles"], known["profiles_y"]
    flat = P.reshape(len(P), -1)
    return y, {
        "flat": pd.DataFrame(flat, columns=[f"column {at}" for at in range(flat.shape[1])]),
        "named": {f"m{at}": P[:, at, ::-1] for at in range(P.shape[1])},
        "votes": np.array(["ant", "bee", "cat"])[P.argmax(2)],
    }


@pytest.mark.parametrize("path", sorted(OTHER_FORMS.glob("*-*.npz")), ids=lambda path: path.stem)
def test_version_1_files_of_other_forms(path):
    (y, inputs), model = other_forms(), fc.load(path)
    P = inputs[path.stem.partition("-")[0]]
    assert_close(model.predict_proba(P), np.load(OTHER_FORMS / "expected.npz")[path.stem])
    assert model.partial_fit(P, y).n_rows_seen_ == 2 * len(y)


def test_version_1_summaries_still_open():
    known = np.load(RELEASED / "expected.npz")
    P, y = known["profiles"], known["profiles_y"]
    stats = fc.load(RELEASED / "ErrorCovariance.npz")
    assert_close(stats.covariance(), fc.error_covariance(P, y))
    assert stats.update(P, y).count == 2 * len(y)
    assert fc.load(RELEASED / "Diversity.npz").overall == pytest.approx(fc.diversity(P, y).overall)


def test_the_docs_give_every_record_and_field():
    page = (ROOT / "docs" / "model-format.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \|([^|]*)\|", page.partition("## Records")[2], re.MULTILINE)
    documented = {name: re.findall(r"`(\w+)`", fields) for name, fields in rows}
    assert documented == {name: list(attributes_of(kind)) for name, kind in RECORDS.items()}


def test_reports_come_back(tmp_path):
    (P, y), path = several("multilabel"), tmp_path / "report.npz"
    for report in fc.diversity(P, y), fc.compare(P, y), fc.ClusterClassifier().fit(P, y).hierarchy_:
        fc.save(report, path)
        assert str(fc.load(path)) == str(report)


def test_the_header_is_plain_json(tmp_path):
    P, y = profiles(n_members=2)
    labels = np.array(["ant", "bee", "été"], object)[y]
    fc.save(fc.VoteClassifier().fit({"a": P[:, 0], "b": P[:, 1]}, labels), tmp_path / "model")
    with np.load(tmp_path / "model", allow_pickle=False) as arrays:
        header = json.loads(dict(arrays)["header"].item())
    assert (header["format_version"], header["members"], header["classes"]) == (
        2,
        ["a", "b"],
        ["ant", "bee", "été"],
    )
    assert not re.search(r'"_|"[A-Z]', json.dumps(header))  # no private field, and no class's name
    assert fc.load(tmp_path / "model").predict(P).dtype == object


def test_a_summary_goes_on_and_a_splitter_comes_back(tmp_path):
    P, y = numbers()
    fc.save(fc.ErrorCovariance().update(P[:100], y[:100]), tmp_path / "stats.npz")
    assert_close(
        fc.load(tmp_path / "stats.npz").update(P[100:], y[100:]).covariance(),
        fc.error_covariance(P, y),
    )
    model = fc.AutoRegressor(cv=RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)).fit(P, y)
    fc.save(model, tmp_path / "auto.npz")
    assert str(fc.load(tmp_path / "auto.npz").fit(P, y).comparison_) == str(model.comparison_)


def test_damage_is_reported_and_never_misread(tmp_path):
    path, (P, y) = tmp_path / "model.npz", numbers()
    model = fc.MinVarianceRegressor().fit(P, y)
    fc.save(model, path)
    content = path.read_bytes()
    for damaged in (
        b"",
        b"text",
        content[: len(content) // 2],
        content.replace(model.weights_.tobytes(), bytes(32)),
    ):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            fc.load(path)
    np.savez(path, header=json.dumps({"format": "fastcombine", "format_version": 3}))
    with pytest.raises(ValueError, match=r"version 3.*upgrade"):
        fc.load(path)
    np.savez(
        path,
        header=json.dumps(
            {"format": "fastcombine", "format_version": 1, "model": {"type": "save", "fields": {}}}
        ),
    )
    with pytest.raises(ValueError, match="unknown type"):
        fc.load(path)


def test_a_failed_save_harms_nothing(tmp_path):
    path = tmp_path / "model.npz"
    path.write_text("precious")
    with pytest.raises(ValueError, match="not fitted"):
        fc.save(fc.VoteClassifier(), path)
    with pytest.raises(TypeError, match="own estimators"):
        fc.save({}, path)
    assert [x.read_text() for x in tmp_path.iterdir()] == ["precious"]


def test_a_flipped_bit_is_an_error_or_harmless(tmp_path):
    path, (P, y) = tmp_path / "model.npz", numbers()
    model = fc.MinVarianceRegressor().fit(P, y)
    fc.save(model, path)
    content, n_refused = path.read_bytes(), 0
    for at in range(0, len(content), 23):
        path.write_bytes(content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :])
        try:
            assert (fc.load(path).predict(P) == model.predict(P)).all()
        except ValueError:
            n_refused += 1
    assert n_refused > len(content) / 30


def test_a_file_whose_arrays_do_not_fit_each_other_is_refused(tmp_path):
    path = tmp_path / "model.npz"
    fc.save(fc.MinVarianceRegressor().fit(*numbers()), path)
    with np.load(path) as arrays:
        parts = dict(arrays)
    parts["header"] = parts["header"].item().replace('"n_members": 4', '"n_members": 4000')
    np.savez(path, **parts)
    with pytest.raises(ValueError, match="weights_ must hold"):
        fc.load(path)


@pytest.mark.parametrize(
    ("module", "step"), [(np, "savez"), (shutil, "copyfileobj"), (os, "fsync")]
)
def test_a_save_that_is_interrupted_in_mid_write_harms_nothing(module, step, tmp_path, monkeypatch):
    def interrupted(*arguments, **options):
        if step != "fsync":
            arguments[step == "copyfileobj"].write(b"half a file")
        raise KeyboardInterrupt

    path, model = tmp_path / "model.npz", fc.MinVarianceRegressor().fit(*numbers())
    path.write_text("precious")
    monkeypatch.setattr(module, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        fc.save(model, path)
    assert [x.read_text() for x in tmp_path.iterdir()] == ["precious"]
