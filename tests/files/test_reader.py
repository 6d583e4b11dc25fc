import gzip

import numpy as np
import pandas as pd
import pytest
from samples import assert_close, numbers, profiles

import fastcombine as fc
from fastcombine._files import join

CLEAN = "id,label,cat,dog\n007,cat,0.75,0.25\n7,dog,0.5,0.5\n9223372036854775809,dog,0.125,0.875\n"


@pytest.fixture
def write(tmp_path):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_bytes(
                text if isinstance(text, bytes) else text.encode()
            )
        return [tmp_path / f"{name}.csv" for name in texts]

    return write


def reordered(text):
    header, *rows = (",".join(line.split(",")[::-1]) for line in text.splitlines())
    return "\n".join([header, *rows[::-1]])


AS_SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        '"' + x.replace(",", '","').replace(".", ",") + '"' for x in CLEAN.split()
    ),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "title": "Results, second run\n\n" + CLEAN,
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n") + ",,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "upper case": CLEAN.upper(),
    "other order": reordered(CLEAN),
    "prefixes": CLEAN.replace("cat,dog", "prob_cat,prob_dog"),
    "unrelated columns": CLEAN.replace("\n", ',"two\nlines",0\n').replace(
        '"two\nlines",0', "note,fold", 1
    ),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it(write, form):
    ids, P, y = fc.PredictionFiles(write(a=CLEAN, b=AS_SAVED[form]), id="id", target="label").read()
    assert ids.to_list() == ["007", "7", "9223372036854775809"]
    assert y.to_list() == ["cat", "dog", "dog"]
    assert P["b"].to_dict(as_series=False) == {"cat": [0.75, 0.5, 0.125], "dog": [0.25, 0.5, 0.875]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("\n7,", "\n007,"), "the id '007' is repeated"),
        (CLEAN.replace("\n7,", "\n8,"), "the id '8' is missing from"),
        (CLEAN.replace("7,dog,0.5,0.5\n", ""), "the id '7' of .* is missing"),
        (CLEAN.replace("\n7,", "\n,"), "row 2 has no id"),
        (CLEAN.replace("0.5,0.5", "0.5,half"), "row 2, column 'dog' holds 'half'"),
        (CLEAN.replace("0.5,0.5", "0,5,0,5"), "row 2 has 6 fields"),
        (CLEAN[:-7], "row 3 has 3 fields"),
        (CLEAN.replace("7,dog", "7,cat"), "its 'label' is 'cat'"),
        (CLEAN.replace("cat,dog", "cat,cat"), "two columns are named 'cat'"),
        (CLEAN.replace("cat,dog", "cat,eel"), "no column for class"),
        (CLEAN.replace("id,", "key,"), "no column 'id'"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("id,label,cat,dog\n", "no rows"),
        ("", "empty"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(write, text, message):
    with pytest.raises(ValueError, match=rf"[ab]\.csv: .*{message}"):
        fc.PredictionFiles(write(a=CLEAN, b=text), id="id", target="label").read()


def test_an_id_repeated_alike_in_every_file(write):
    text = CLEAN.replace("\n7,", "\n007,")
    with pytest.raises(ValueError, match=r"a\.csv: the id '007' is repeated"):
        fc.PredictionFiles(write(a=text, b=text), id="id").read()


@pytest.mark.parametrize(
    ("text", "option", "values"),
    [
        ("id;price\na;1,234\nb;2,500\n", {"decimal": ","}, [1.234, 2.5]),
        ("0\n1\n4\n", {"header": False}, [0, 1, 4]),
    ],
)
def test_an_ambiguous_file_needs_an_option(write, text, option, values):
    paths = write(a=text, b=text)
    with pytest.raises(ValueError, match=next(iter(option))):
        fc.PredictionFiles(paths).read()
    assert fc.PredictionFiles(paths, **option).read().P["a"].to_list() == values


def test_an_id_joins_the_rows_even_if_it_is_not_named(write):
    files = fc.PredictionFiles(write(a="row,p\n1,.1\n2,.2\n3,.3\n", b="row,p\n3,.3\n1,.1\n2,.2\n"))
    assert_close(fc.combine(files), [0.1, 0.2, 0.3])


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet"])
def test_streams_and_joins_over_many_batches(tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(join, "BATCH_CELLS", 8000)
    monkeypatch.setattr(join, "SORT_CELLS", 8000)
    P, y = profiles(3000)
    rng = np.random.default_rng(0)
    orders = np.arange(3000), np.arange(3000), rng.permutation(3000), np.r_[:2000, 2999:1999:-1]
    for at, order in enumerate(orders):
        frame = pd.DataFrame(P[:, at], columns=list("abc")).assign(id=np.arange(3000)).iloc[order]
        (frame.to_parquet if suffix == "parquet" else frame.to_csv)(
            tmp_path / f"{at}.{suffix}", index=False
        )
    pd.DataFrame({"id": range(3000), "y": np.array(list("abc"))[y]})[::-1].to_csv(
        tmp_path / "y.csv", index=False
    )
    files = fc.PredictionFiles(
        [tmp_path / f"{at}.{suffix}" for at in range(4)], id="id", truth=tmp_path / "y.csv"
    )
    assert len(list(files.batches())) > 10
    for model in fc.MinVarianceClassifier(), fc.GreedyClassifier(3), fc.LogPoolClassifier():
        assert_close(
            model.fit(files).predict_proba(files), model.fit(P, y).predict_proba(P), scale=1e4
        )


@pytest.mark.parametrize("form", ["npy", "csv", "numbered", "stacked"])
def test_unnamed_columns_follow_numeric_order(tmp_path, form):
    P, y = profiles(300, 2, 12)
    np.savetxt(tmp_path / "y.csv", y, "%d", header="label", comments="")
    paths = [tmp_path / f"{at}.{'npy' if form in ('npy', 'stacked') else 'csv'}" for at in range(2)]
    for at, path in enumerate(paths):
        if path.suffix == ".npy":
            np.save(path, P if form == "stacked" else P[:, at])
        else:
            pd.DataFrame(P[:, at]).to_csv(path, index=False, header=form == "numbered")
    files = fc.PredictionFiles(paths[0] if form == "stacked" else paths, truth=tmp_path / "y.csv")
    assert files.classes.tolist() == list(range(12))
    assert_close(fc.error_covariance(files), fc.error_covariance(P, y))


def test_wide_tables(tmp_path):
    P, y = numbers()
    pd.DataFrame(P, columns=list("abcd")).assign(y=y, note="x", fold=1).to_csv(
        tmp_path / "wide.csv"
    )
    files = fc.PredictionFiles(tmp_path / "wide.csv", target="y")
    assert (files.task, files.members) == ("regression", list("abcd"))
    assert_close(fc.error_covariance(files), fc.error_covariance(P, y))
    P, y = profiles(n_members=2)
    names = [f"{member}_{label}" for member in ("deep_net", "tree") for label in range(3)]
    pd.DataFrame(P.reshape(300, -1), columns=names).assign(y=y).to_parquet(
        tmp_path / "wide.parquet"
    )
    files = fc.PredictionFiles(tmp_path / "wide.parquet", target="y")
    assert files.members == ["deep_net", "tree"]
    assert_close(fc.error_covariance(files), fc.error_covariance(P, y))


@pytest.mark.parametrize(
    ("truth", "outputs", "task"),
    [
        ("0 1 1", ".2 .9 .6", "classification"),
        ("0 1 1", "1 1 0", "classification"),
        ("x y y", "x x y", "classification"),
        ("1 2 3", "1.5 2 2.5", "regression"),
        ("1.5 2 3", "1 2 3", "regression"),
    ],
)
def test_the_task_is_inferred(write, truth, outputs, task):
    text = "y,out\n" + "".join(
        f"{a},{b}\n" for a, b in zip(truth.split(), outputs.split(), strict=True)
    )
    assert fc.PredictionFiles(write(a=text, b=text), target="y").task == task


def test_members_are_named_by_stem_folder_or_choice(tmp_path):
    paths = [tmp_path / name for name in ("x/oof.csv", "y/oof.csv", "lr=0.1/z.csv.gz", "w.csv")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(CLEAN.encode()) if path.suffix == ".gz" else CLEAN.encode())
    assert fc.PredictionFiles([*map(str, paths[:3]), f"mine={paths[3]}"]).members == [
        "x",
        "y",
        "z",
        "mine",
    ]
    with pytest.raises(ValueError, match="NAME=path"):
        fc.PredictionFiles([paths[3], paths[3]])


@pytest.mark.parametrize("name", ["a.parquet", "a.npy", "a.csv.gz"])
def test_a_damaged_or_absent_file(tmp_path, name):
    with pytest.raises(ValueError, match=f"{name}: cannot be read"):
        fc.PredictionFiles(tmp_path / name)
    (tmp_path / name).write_text("not what it says")
    with pytest.raises(ValueError, match=f"{name}: cannot be read"):
        fc.PredictionFiles(tmp_path / name)
