"""Files in which a careless guess would pick the wrong column, class or row order."""

import pandas as pd
import pytest
from click.testing import CliRunner

import fastcombine as fc
from fastcombine._cli.commands import cli


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(**tables):
    """Spaces stand for line ends."""
    for name, text in tables.items():
        with open(f"{name}.csv", "w", encoding="utf-8") as file:
            file.write(text.replace(" ", "\n") + "\n")
    return [f"{name}.csv" for name in tables]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (",image,p 0,u,.1 1,v,.2", ",image,p 0,v,.2 1,u,.1"),
        ("index,id,p 0,7,.1 1,8,.2", "index,id,p 0,8,.2 1,7,.1"),
        ("p,image .1,u .2,v", "p,image .2,v .1,u"),
        ("site_id,image,p 1,u,.1 1,v,.2", "site_id,image,p 1,v,.2 1,u,.1"),
        ("7,.1 8,.2", "8,.2 7,.1"),
    ],
)
def test_the_id_is_found(a, b):
    assert fc.PredictionFiles(write(a=a, b=b)).read().P["b"].to_list() == [0.1, 0.2]


def test_whole_predictions_in_the_first_column_are_no_id():
    files = fc.PredictionFiles(write(a="pred,fold 5,0 9,0", b="pred,fold 9,0 5,0"))
    assert files.read().P["b"].to_list() == [9, 5]


def test_serial_dates_are_no_member():
    files = fc.PredictionFiles(write(w="day,y,a,b 45301,.1,.2,.3 45302,.4,.5,.6"), target="y")
    assert files.members == ["a", "b"]


@pytest.mark.parametrize("id", [None, "id"])
def test_a_range_index_in_parquet_joins_the_rows(id):
    frame = pd.DataFrame({"p": [0.1, 0.2, 0.3]}, pd.RangeIndex(5, 8, name="id"))
    frame.to_parquet("a.parquet")
    frame[::-1].to_parquet("b.parquet")
    ids, P, _ = fc.PredictionFiles(["a.parquet", "b.parquet"], id=id).read()
    assert (ids.to_list(), P["b"].to_list()) == ([5, 6, 7], [0.1, 0.2, 0.3])


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ({"a": "p .1 .2", "b": ",p 1,.2 0,.1"}, {}, "index is out of order"),
        ({"a": "id,weight,age 1,.5,3", "b": "id,p 1,.5"}, {}, "cannot tell which"),
        ({"w": "id,label,a,b 1,0,.1,.2 2,1,.3,.4"}, {}, "'label' may be the truth"),
        ({"w": 'y,a,b .5,.5,"1,234.5"'}, {"target": "y"}, "not a number"),
        ({"a": "id,p 1,.5", "t": "id,y 1,.5"}, {"truth": "t.csv"}, "both the truth and a member"),
        ({"a": "id,y 1,.5", "b": "id,y 1,.5"}, {"target": "y"}, "leave out --target"),
        ({"a": "y,p u,u v,w", "b": "y,p u,u v,v"}, {"target": "y"}, "--classes"),
    ],
)
def test_doubt_is_refused(tables, options, message):
    with pytest.raises(ValueError, match=message):
        fc.PredictionFiles(write(**tables), **options).read()


def test_a_submission_with_an_unrelated_column():
    text = "id,y,age 1,.25,30 2,.75,40"
    *paths, labels, numbers = write(a=text, b=text, t="id,y 1,0 2,1", u="id,y 1,.5 2,1")
    assert fc.PredictionFiles(paths, target="y", truth=labels).read().P["a"][0] == 0.25
    with pytest.raises(ValueError, match="the truth or the predictions"):
        fc.PredictionFiles(paths, target="y", truth=numbers)


@pytest.mark.parametrize(
    ("text", "second"),
    [
        ("y,prob_0 0,.75 1,.5", 0.25),
        ("y,p_cat cat,.75 dog,.5", 0.25),
        ("y,pred_0 0,.75 1,.5", 0.75),
    ],
)
def test_a_lone_column_may_be_the_first_class(text, second):
    assert fc.PredictionFiles(write(a=text, b=text), target="y").read().P["a"][0] == second


@pytest.mark.parametrize(
    ("text", "target", "classes"),
    [
        ("p0,p1 .25,.75", None, [0, 1]),
        ("y,pred_0,pred_1 u,.25,.75 v,.5,.5", "y", ["u", "v"]),
        ("y,prob_u,prob_v,prob_w u,.25,.25,.5", "y", ["u", "v", "w"]),
        ("y,e\u0301,u \xe9,.25,.75 u,.5,.5", "y", ["u", "\xe9"]),
    ],
)
def test_class_columns_are_matched(text, target, classes):
    assert fc.PredictionFiles(write(a=text, b=text), target=target).classes.tolist() == classes


def test_a_missing_value_in_a_lone_column_keeps_its_row():
    P = fc.PredictionFiles(write(a='p .1 "" .3', b='p "" .2 .3')).read().P
    assert (P["a"].to_list(), P["b"].to_list()) == ([0.1, None, 0.3], [None, 0.2, 0.3])


def test_a_lone_column_with_trailing_separators():
    files = fc.PredictionFiles(write(a="vote, u, v, u,", b="vote u v v"))
    assert files.read().P["a"].to_list() == ["u", "v", "u"]


def test_the_command_says_what_it_read():
    paths = write(a="id,n,p 1,3,.5", b="id,n,q 1,3,.5")
    output = CliRunner().invoke(cli, ["blend", *paths, "-o", "out.csv"]).output
    assert "Predictions are in 'p', 'q'. Rows are matched by 'id'." in output


@pytest.mark.parametrize("name", [None, "row"])
def test_a_stored_index_in_parquet_joins_the_rows(name):
    frame = pd.DataFrame({"p": [0.1, 0.2, 0.3]}, pd.Index([5, 9, 6], name=name))
    frame.to_parquet("a.parquet")
    frame[::-1].to_parquet("b.parquet")
    assert fc.PredictionFiles(["a.parquet", "b.parquet"]).read().P["b"].to_list() == [0.1, 0.2, 0.3]
