"""Which rows belong together."""

import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from running import offers, refusal, result_of, run, write

import fastcombine as fc

PARQUET = ["a.parquet", "b.parquet"]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (",customer,p 0,u,.1 1,v,.2", ",customer,p 0,v,.2 1,u,.1"),
        (",customer,p 0,7,.1 1,8,.2", ",customer,p 0,8,.2 1,7,.1"),
        ("index,id,p 0,7,.1 1,8,.2", "index,id,p 0,8,.2 1,7,.1"),
        ("p,image .1,u .2,v", "p,image .2,v .1,u"),
        ("user_id,item,p 1,5,.1 1,6,.2", "user_id,item,p 1,6,.2 1,5,.1"),
        (",p 0,.1 1,.2", ",p 1,.2 0,.1"),
        ("7,.1 8,.2", "8,.2 7,.1"),
        ("id,p 1,.1 2,.2", "id,p 2.0,.2 1.0,.1"),
        (
            "day,p 2024-01-01,.1 2024-01-02,.2",
            "day,p 2024-01-02T00:00:00,.2 2024-01-01T00:00:00,.1",
        ),
        ("q,value 0.1,.1 0.5,.2", "q,value 0.50,.2 0.10,.1"),
    ],
)
def test_the_key_is_what_the_files_share(a, b):
    assert fc.PredictionFiles(write(a=a, b=b).split()).read().P["b"].to_list() == [0.1, 0.2]


@pytest.mark.parametrize("options", ["", "--columns value", "--id location,quantile"])
def test_the_output_keeps_a_key_of_several_columns(options):
    files = write(
        a="location,quantile,value u,.1,1 u,.9,3 v,.1,5",
        b="location,quantile,value v,.1,7 u,.9,4 u,.1,1.5",
    )
    assert result_of(f"blend {files} {options}") == {
        "location": ["u", "u", "v"],
        "quantile": [0.1, 0.9, 0.1],
        "prediction": [1.25, 3.5, 6],
    }


def test_a_file_from_caret():
    header = '"","pred","obs","no","yes","rowIndex"'
    files = write(
        a=f'{header} "1","no","no",.9,.1,4 "2","yes","yes",.2,.8,2',
        b=f'{header} "1","no","yes",.6,.4,2 "2","no","no",.7,.3,4',
    )
    found = result_of(f"blend {files}")
    assert (found["rowIndex"], found["yes"]) == ([4, 2], [0.2, 0.6])


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(5, 8, name="id"),
        pd.Index([5, 9, 6]),
        pd.Index([5, 9, 6], name="row"),
        pd.MultiIndex.from_arrays([[1, 1, 2], [1, 2, 1]], names=["store", "item"]),
        pd.MultiIndex.from_arrays([[1, 1, 2], [1, 2, 1]]),
        pd.period_range("2024-01", periods=3, freq="M", name="month"),
    ],
)
def test_the_index_in_parquet_joins_the_rows(index):
    frame = pd.DataFrame({"p": [0.1, 0.2, 0.3]}, index)
    frame.to_parquet("a.parquet")
    frame[::-1].to_parquet("b.parquet")
    assert fc.PredictionFiles(PARQUET).read().P["b"].to_list() == [0.1, 0.2, 0.3]


def test_the_levels_of_a_wide_tables_index_are_no_members():
    index = pd.MultiIndex.from_arrays([[1, 1, 2], [1, 2, 1]], names=["store", "item"])
    pd.DataFrame({"a": [0.5, 1, 2], "b": [1.5, 2, 4]}, index).to_parquet("wide.parquet")
    assert result_of("blend wide.parquet") == {
        "store": [1, 1, 2],
        "item": [1, 2, 1],
        "prediction": [1, 1.5, 3],
    }


@pytest.mark.parametrize("kind", [pa.binary(16), pa.uuid()])
def test_uuids(kind):
    ids = [uuid.UUID(int=at) for at in (5, 6)]
    table = pa.table({"row": pa.array([x.bytes for x in ids], kind), "p": [0.1, 0.2]})
    pq.write_table(table, "a.parquet")
    pq.write_table(table.take([1, 0]), "b.parquet")
    assert result_of("blend a.parquet b.parquet") == {
        "row": list(map(str, ids)),
        "prediction": [0.1, 0.2],
    }


def test_a_stale_range_index_invents_no_ids():
    table = pa.table(pd.DataFrame({"p": [0.1, 0.2, 0.3]}, pd.RangeIndex(5, 8, name="id")))
    for name in PARQUET:
        pq.write_table(table.slice(1), name)
    assert result_of("blend a.parquet b.parquet") == {"prediction": [0.2, 0.3]}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([1, 2]), pa.array([2.0, 1.0])),
        (pa.array([1, 2], "int32"), pa.array([2, 1], "uint64")),
        (pa.array([1, 2]), pa.array([Decimal("2.00"), Decimal("1.00")])),
        (pa.array([1000, 2000], pa.timestamp("ns")), pa.array([2, 1], pa.timestamp("us"))),
        (pa.array([1, 2], pa.timestamp("s", "UTC")), pa.array([2, 1], pa.timestamp("s", "CET"))),
    ],
)
def test_keys_of_different_types_are_equal(first, second):
    pq.write_table(pa.table({"id": first, "p": [0.1, 0.2]}), "a.parquet")
    pq.write_table(pa.table({"id": second, "p": [0.2, 0.1]}), "b.parquet")
    assert fc.PredictionFiles(PARQUET).read().P["b"].to_list() == [0.1, 0.2]


@pytest.mark.parametrize("null", ["", '""'])
def test_a_blank_line_in_a_lone_column_keeps_its_row(null):
    P = fc.PredictionFiles(write(a=f"p .1 {null} .3", b=f"p {null} .2 .3 ").split()).read().P
    assert (P["a"].to_list(), P["b"].to_list()) == ([0.1, None, 0.3], [None, 0.2, 0.3])


def test_an_empty_row_of_a_file_without_ids_is_kept():
    files = write(a="u,v .5,.5 , .1,.9", b="u,v , .2,.8 .3,.7")
    assert result_of(f"blend {files} --nan-policy omit")["u"] == [0.5, 0.2, 0.2]


def test_a_first_line_of_text_may_be_a_row():
    command = f"blend {write(a='r1,cat r2,dog', b='r2,dog r1,cat')} --rule vote"
    assert "--no-header" in refusal(f"{command} -o out.csv")
    assert result_of(f"{command} --no-header") == {"id": ["r1", "r2"], "prediction": ["cat", "dog"]}


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("p .1 .2", ",p 1,.2 0,.1", "--ignore ''"),
        ("image,p u,.1 v,.2", "file,p v,.2 u,.1", "--id image --id file"),
        ("site,p 1,.1 1,.2", "site,p 1,.2 1,.1", "--ignore site"),
        (",site,p 0,1,.1 1,1,.2", ",site,p 1,1,.2 0,1,.1", "--id site, --columns p"),
        ("id,run,pred 1,x,.1 2,x,.2", "id,run,pred 2,y,.2 1,y,.1", "--id id"),
        ("id,p 1,.1 2,.2", "id,p 2,.2 3,.1", "--nan-policy omit"),
    ],
)
def test_a_doubtful_join_is_refused_with_advice_that_works(a, b, expected):
    assert offers(f"blend {write(a=a, b=b)} -o out.csv")[0] == expected


def test_a_declared_key_that_repeats_is_completed():
    files = write(a="user,item,pred 1,5,.1 1,6,.2", b="user,item,pred 1,6,.2 1,5,.1")
    assert offers(f"blend {files} --id user -o out.csv") == ["--id user,item"]


def test_rows_that_some_files_lack_are_missing_values():
    files = write(a="id,p 1,.1 2,.2", b="id,p 3,.6 2,.4")
    assert result_of(f"blend {files} --nan-policy omit") == {
        "id": [1, 2, 3],
        "prediction": [0.1, 0.3, 0.6],
    }


def test_rows_by_position_are_checked_by_what_they_carry():
    files = write(a="y_true,y_pred 1.5,1.25 2.5,2.25", b="y_true,y_pred 2.5,2.75 1.5,1.75")
    assert "its 'y_true' is '2.5', where a.csv has '1.5'" in refusal(f"blend {files} -o out.csv")
    np.save("c.npy", [0.5, 0.25])
    files = write(a="id,p u,.1 v,.2", b="id,p v,.2 u,.1")
    assert "its 'id' is 'v'" in refusal(f"blend {files} c.npy -o out.csv")
    files = write(a="id,p 1,.1 0,.2", b="id,p 1,.2 0,.1")
    assert offers(f"fit {files} --truth c.npy --method mean -o model.npz") == ["--ignore id"]


@pytest.mark.parametrize("files", ["a.csv b.csv --columns p", "a.csv"])
@pytest.mark.parametrize("last", ["Total,7,8.5,9", "Mean,2.3333,2.8333,3", ",7,8.5,9"])
def test_a_row_of_totals_is_refused(files, last):
    text = f"id,y,p,r 1,1,1.5,2.5 2,2.5,2,2.5 3,3.5,5,4 {last}"
    write(a=text, b=text)
    assert "the last row" in refusal(f"fit {files} --target y --method mean -o model.npz")


def test_a_row_of_totals_below_probabilities():
    files = write(a="id,u,v 1,.5,.5 2,.25,.75 Total,.75,1.25", b="id,u,v 1,.5,.5 2,.25,.75")
    assert "the last row, 'Total'" in refusal(f"blend {files} -o out.csv")


def test_a_row_that_is_only_named_total_is_data():
    text = "id,p u,1.5 v,2 Total,3"
    assert result_of(f"blend {write(a=text, b=text)}")["prediction"] == [1.5, 2, 3]


def test_a_long_table():
    files = write(long="id,model,pred 1,a,.1 2,b,.4 1,b,.3 2,a,.2")
    assert offers(f"blend {files} -o out.csv")[0] == "--member model"
    assert result_of(f"blend {files} --member model") == {"id": [1, 2], "prediction": [0.2, 0.3]}


def test_folders():
    frame = pd.DataFrame({"id": [1, 2, 3, 4], "year": [2023, 2024] * 2, "p": [0.5, 1, 2, 3]})
    frame.to_parquet("runs/a", partition_cols=["year"], index=False)
    Path("runs/b").mkdir()
    Path("runs/b/_SUCCESS").touch()
    frame[:1].assign(p=1.5).to_csv("runs/b/part-0.csv", index=False)
    frame[1:].iloc[:, ::-1].to_csv("runs/b/part-1.csv", index=False)
    expected = {"id": [1, 3, 2, 4], "year": [2023, 2023, 2024, 2024], "prediction": [1, 2, 1, 3]}
    assert result_of("blend runs") == result_of("blend runs/a runs/b") == expected
    long = pd.concat([frame.assign(model="a"), frame.assign(model="b", p=frame.p + 1)])
    long.to_parquet("long", partition_cols=["model"], index=False)
    assert result_of("blend long --member model")["prediction"] == [1, 1.5, 2.5, 3.5]
    run("blend runs -o runs/out.csv")
    assert "also an input" in refusal("blend runs -o runs/out.csv")
