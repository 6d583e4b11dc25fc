import json
from pathlib import Path

import numpy as np
import pytest
from samples import assert_close, numbers, outputs, profiles
from sklearn.model_selection import RepeatedKFold

import fastcombine as fc

RELEASED = Path(__file__).parents[1] / "data" / "format-1"


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*[rs].npz")), ids=lambda path: path.stem)
def test_version_1_files_still_open(path):
    model, known = fc.load(path), np.load(RELEASED / "expected.npz")
    kind = "profiles" if path.stem.endswith("Classifier") else "numbers"
    P, y = known[kind], known[f"{kind}_y"]
    assert_close(outputs(model, P), known[path.stem])
    if hasattr(model, "partial_fit"):
        assert model.partial_fit(P, y).n_rows_seen_ == 2 * len(y)


def test_version_1_summaries_still_open():
    known = np.load(RELEASED / "expected.npz")
    P, y = known["profiles"], known["profiles_y"]
    assert_close(fc.load(RELEASED / "ErrorCovariance.npz").covariance(), fc.error_covariance(P, y))
    assert fc.load(RELEASED / "Diversity.npz").overall == pytest.approx(fc.diversity(P, y).overall)


def test_the_header_is_plain_json(tmp_path):
    P, y = profiles(n_members=2)
    labels = np.array(["ant", "bee", "été"], object)[y]
    fc.save(fc.VoteClassifier().fit({"a": P[:, 0], "b": P[:, 1]}, labels), tmp_path / "model")
    with np.load(tmp_path / "model", allow_pickle=False) as arrays:
        header = json.loads(dict(arrays)["header"].item())
    assert (header["format_version"], header["members"], header["classes"]) == (
        1,
        ["a", "b"],
        ["ant", "bee", "été"],
    )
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
    np.savez(path, header=json.dumps({"format": "fastcombine", "format_version": 2}))
    with pytest.raises(ValueError, match=r"version 2.*upgrade"):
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
