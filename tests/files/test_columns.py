"""Which columns hold what, and what they mean."""

import io
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from running import offers, refusal, result_of, run, write
from samples import assert_close, numbers, profiles

import fastcombine as fc

FIT = "--method min-variance --cv 2 -o model.npz"


@pytest.mark.parametrize("options", ["", "--columns flu,cold", "--task multilabel"])
def test_independent_labels_are_not_rescaled(options):
    files = write(a="id,flu,cold 1,.1,.3", b="id,cold,flu 1,.1,.1")
    assert result_of(f"blend {files} {options}") == {"id": [1], "flu": [0.1], "cold": [0.2]}


def test_rows_that_stop_summing_to_one_are_refused():
    text = "id,u,v " + " ".join(f"{at},.25,.75" for at in range(1100)) + " 1100,.25,.25"
    line = refusal(f"blend {write(a=text, b=text)} -o out.csv")
    assert "at the id '1100'" in line
    assert result_of("blend a.csv b.csv " + line[line.rindex("--") :])["v"][-1] == 0.25


@pytest.mark.parametrize("shape", [(5,), (5, 1), (5, 3), (5, 4, 3), (2, 20, 20, 20)])
@pytest.mark.parametrize("dtype", ["f8", ">f4", "f2", "u1", "?"])
@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_arrays_keep_their_shape(shape, dtype, suffix):
    arrays = (np.random.default_rng(0).random((2, *shape)) * 4 // 0.5 / 2).astype(dtype)
    for name, array in zip("ab", [arrays[0], np.asfortranarray(arrays[1])], strict=True):
        (np.save if suffix == "npy" else np.savez_compressed)(f"{name}.{suffix}", array)
    run(f"blend a.{suffix} b.{suffix} --rule mean -o out.{suffix}")
    found = np.load(io.BytesIO(Path(f"out.{suffix}").read_bytes()))
    assert np.array_equal(found if suffix == "npy" else found["prediction"], arrays.mean(0, float))


def test_an_archive_with_ids_and_a_truth():
    P, y = profiles(60, 2)
    ids = np.array([f"r{at}" for at in range(60)])
    np.savez("a.npz", ids=ids, y=y, proba=P[:, 0], classes=np.arange(3))
    np.savez("b.npz", ids=ids[::-1], y=y[::-1], proba=P[::-1, 1])
    assert offers(f"fit a.npz b.npz --target y {FIT}") == ["--ignore classes"]
    assert_close(fc.load("model.npz").weights_, fc.MinVarianceClassifier().fit(P, y).weights_)


@pytest.mark.parametrize("order", [1, -1])
def test_the_levels_of_a_hub_are_not_blended(order):
    header = "location,horizon,output_type,output_type_id,value"
    rows = ["01,1,quantile,0.1,4", "01,1,quantile,0.9,8", "01,1,mean,NA,6"]
    files = write(a=" ".join([header, *rows]), b=" ".join([header, *rows[::order]]))
    assert result_of(f"blend {files}")["value"] == [4, 8, 6]


def test_a_column_whose_fractions_come_late():
    text = "id,sales,std " + " ".join(f"{at},0,.5" for at in range(1100)) + " 1100,2.5,.5"
    found = result_of(f"blend {write(a=text, b=text)}")
    assert (found["sales"][-1], found["std"][-1]) == (2.5, 0.5)


@pytest.mark.parametrize("options", ["", "--id id"])
def test_whole_predictions_beside_their_spread(options):
    files = write(a="id,sales,std 1,3,.5 2,4,.5", b="id,sales,std 1,5,.25 2,4,.5")
    assert any("--columns sales --rule" in x for x in offers(f"blend {files} {options} -o out.csv"))


def test_bounds_from_nixtla_are_no_members():
    files = write(w="unique_id,ds,A,A-lo-90,A-hi-90,B,B-lo-90,B-hi-90 u,1,1.5,0,3,2.5,0,9")
    assert result_of(f"blend {files}") == {"unique_id": ["u"], "ds": [1], "prediction": [2]}
    files = write(v="unique_id,ds,C,D u,1,4,4")
    assert result_of(f"blend w.csv {files}")["prediction"] == [3]


def wide_table():
    P, y = numbers(1200, 3)
    return pd.DataFrame(P, columns=list("abc")).assign(y=y)


@pytest.mark.parametrize(
    ("change", "cause", "expected"),
    [
        (lambda x: x.assign(c=["-"] * 1100 + [1.5] * 100), "both numbers and text", "--ignore c"),
        (lambda x: x.assign(d=x.y - x.a), "'a', 'd' reproduce the truth", "--ignore d"),
        (lambda x: x.assign(residual=x.y - x.a), "'a', 'residual' reproduce", "--ignore residual"),
        (lambda x: x.assign(abs_error=abs(x.y - x.a)), "'abs_error'", "--ignore abs_error"),
        (lambda x: x.assign(sample_weight=2.5), "row weights", "--sample-weight sample_weight"),
        (lambda x: x.assign(store=x.index % 7), "whole numbers", "--columns a,b,c"),
    ],
)
def test_a_doubtful_member_of_a_wide_table(change, cause, expected):
    change(wide_table()).to_csv("wide.csv", index=False)
    command = f"fit wide.csv --target y {FIT}"
    assert cause in refusal(command)
    assert offers(command)[0] == expected


@pytest.mark.parametrize(
    ("text", "members"),
    [
        ("day,y,a,b 45301,.1,.2,.3 45302,.4,.5,.6", "ab"),
        ("id,y,a,b,c 1,3,2.5,3.5,3 2,4,4.5,3.5,4 3,9,8.5,7.5,9", "abc"),
        (",y,a,b,note,fold 0,.1,.2,.3,x,1 1,.4,.5,.6,x,2", "ab"),
    ],
)
def test_the_members_of_a_wide_table(text, members):
    files = fc.PredictionFiles(write(w=text), target="y")
    assert (files.task, files.members) == ("regression", list(members))


def test_row_weights_and_groups():
    frame = wide_table().assign(w=lambda x: x.index % 3 + 0.5, patient=lambda x: x.index // 400)
    frame.to_csv("wide.csv", index=False)
    P, y, options = frame[list("abc")], frame.y, {"sample_weight": "w", "groups": "patient"}
    files = fc.PredictionFiles("wide.csv", target="y", **options)
    expected = fc.compare(P, y, cv=3, sample_weight=frame.w, groups=frame.patient)
    assert_close(fc.compare(files, cv=3).fold_losses, expected.fold_losses, scale=100)
    printed = run("fit wide.csv --target y --sample-weight w --groups patient --cv 3 -o model.npz")
    auto = fc.AutoRegressor(cv=3).fit(P, y, frame.w, groups=frame.patient)
    assert str(auto.comparison_) in printed
    run(f"fit wide.csv --target y --sample-weight w --ignore patient {FIT}")
    assert_close(
        fc.load("model.npz").weights_, fc.MinVarianceRegressor().fit(P, y, frame.w).weights_
    )


def test_odd_types_in_parquet():
    for at, name in enumerate("ab"):
        odd = {
            "took": pa.array([at, 5], pa.duration("ms")),
            "cost": pa.array([Decimal(at), Decimal("1.5")], pa.decimal256(50, 2)),
            "month": pa.array(pd.period_range(f"202{at}-01", periods=2, freq="M")),
            "tags": [["u"], []],
            "about": [{"u": 1}, {"u": 2}],
        }
        scores = pa.array([[0.25, 0.75], [at, 1 - at]], pa.list_(pa.float32()))
        pq.write_table(pa.table({"id": [1, 2], **odd, "scores": scores}), f"{name}.parquet")
    assert result_of("blend a.parquet b.parquet")["1"] == [0.75, 0.5]


def test_whole_numbers_may_be_labels_or_amounts():
    files = write(a="id,p 1,-1 2,1", b="id,p 1,1 2,1")
    assert offers(f"blend {files} -o out.csv") == ["--rule vote", "--rule mean"]
    files = write(a="y,p 1,1 2,3 3,3", b="y,p 1,2 2,2 3,3")
    found = offers(f"fit {files} --target y --method mean -o model.npz")
    assert found == ["--task classification", "--task regression"]


def test_a_count_with_one_whole_member_is_a_regression():
    files = write(a="y,p 1,1 2,3 3,3", b="y,p 1,1.5 2,2.5 3,3").split()
    assert fc.PredictionFiles(files, target="y").task == "regression"


def test_na_among_votes():
    files = write(a="id,vote 1,NA 2,EU", b="id,vote 1,NA 2,NA", c="id,vote 1,EU 2,NA")
    assert "missing" in refusal(f"blend {files} --rule vote -o out.csv")
    assert result_of(f"blend {files} --rule vote --nan-policy omit")["prediction"] == ["EU", "EU"]
    assert result_of(f"blend {files} --rule vote --classes EU,NA")["prediction"] == ["NA", "NA"]
    text = "y,EU,NA EU,.5,.5 NA,.25,.75"
    files = fc.PredictionFiles(write(a=text, b=text).split(), target="y")
    assert files.read().y.to_list() == ["EU", "NA"]


def test_a_submission_with_an_unrelated_column():
    text = "id,y,age 1,.25,30 2,.75,40"
    *paths, labels = write(a=text, b=text, t="id,y 1,0 2,1").split()
    assert fc.PredictionFiles(paths, target="y", truth=labels).read().P["a"][0] == 0.25


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ({"w": "id,label,a,b 1,0,.1,.2 2,1,.3,.4"}, {}, "'label' may be the truth"),
        ({"w": 'y,a,b .5,.5,"1,234.5"'}, {"target": "y"}, "not a number"),
        ({"w": "y,a,b .5,.5,45%"}, {"target": "y"}, "not a number"),
        ({"a": "id,p 1,.5", "t": "id,y 1,.5"}, {"truth": "t.csv"}, "both the truth and a member"),
        ({"a": "id,y 1,.5", "b": "id,y 1,.5"}, {"target": "y"}, "--truth"),
        ({"a": "y,p u,u v,w", "b": "y,p u,u v,v"}, {"target": "y"}, "--classes"),
        ({"a": "dose,sales .1,2.5", "b": "dose,sales .9,3.5"}, {}, "cannot tell which"),
        ({"a": "id;p 1;1.234 2;2,5", "b": "id;p 1;1 2;2"}, {"decimal": ","}, "'1.234'"),
    ],
)
def test_doubt_is_refused(tables, options, message):
    with pytest.raises(ValueError, match=message):
        fc.PredictionFiles(write(**tables).split(), **options).read()


@pytest.mark.parametrize(
    ("text", "second"),
    [
        ("y,prob_0 0,.75 1,.5", 0.25),
        ("y,p_cat cat,.75 dog,.5", 0.25),
        ("y,pred_0 0,.75 1,.5", 0.75),
    ],
)
def test_a_lone_column_may_be_the_first_class(text, second):
    assert fc.PredictionFiles(write(a=text, b=text).split(), target="y").read().P["a"][0] == second


@pytest.mark.parametrize(
    ("text", "target", "classes"),
    [
        ("p0,p1 .25,.75", None, [0, 1]),
        ("y,pred_0,pred_1 u,.25,.75 v,.5,.5", "y", ["u", "v"]),
        ("y,prob_u,prob_v,prob_w u,.25,.25,.5", "y", ["u", "v", "w"]),
        ("y,e\u0301,u \xe9,.25,.75 u,.5,.5", "y", ["u", "\xe9"]),
        ("y,prob_-1,prob_1 -1,.25,.75 1,.5,.5", "y", [-1, 1]),
    ],
)
def test_class_columns_are_matched(text, target, classes):
    files = fc.PredictionFiles(write(a=text, b=text).split(), target=target)
    assert files.classes.tolist() == classes


def test_a_member_that_never_saw_a_class():
    files = write(a="id,u,v,w 1,.5,.25,.25", b="id,v,w 1,.5,.5")
    assert offers(f"blend {files} -o out.csv") == ["--classes u,v,w"]
    assert pd.read_csv("out.csv")["u"][0] == 0.25


@pytest.mark.parametrize("task", ["regression", "multilabel"])
@pytest.mark.parametrize("shape", ["own files", "wide", "apart"])
def test_several_targets(task, shape):
    rng = np.random.default_rng(0)
    P = rng.random((80, 2, 2))
    y = P.mean(1) + rng.normal(0, 0.1, (80, 2))
    y = y if task == "regression" else (y > 0.5) * 1
    truth = pl.DataFrame({"id": range(80), "flu": y[:, 0], "cold": y[:, 1]})
    files, wide = "a.csv b.csv", truth
    for at, name in enumerate("ab"):
        own = {"cold": P[:, at, 1], "flu": P[:, at, 0]}
        wide = wide.with_columns(**{f"{name}_{x}": own[x] for x in own})
        prefix = "pred_" * (shape == "own files")
        truth.with_columns(**{prefix + x: own[x] for x in own}).reverse().write_csv(f"{name}.csv")
    if shape == "wide":
        wide.reverse().write_csv(files := "wide.csv")
    truth.write_csv("truth.csv")
    run(f"fit {files} --target flu,cold {'--truth truth.csv' * (shape == 'apart')} {FIT}")
    kind = fc.MinVarianceRegressor if task == "regression" else fc.MinVarianceClassifier
    model = kind().fit(P, y)
    expected = getattr(model, "predict_proba", model.predict)(P)[::-1]
    found = pd.DataFrame(result_of(f"score model.npz {files}"))
    assert list(found) == ["id", "flu", "cold"]
    assert np.allclose(found[["flu", "cold"]], expected)


@pytest.mark.parametrize("inputs", ["logits", "scores"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_logits_and_scores(inputs, n_classes):
    P, y = profiles(200, 2, n_classes)
    logits = np.log(P) if n_classes > 2 else np.log(P[..., 1] / P[..., 0])
    for at, name in enumerate("ab"):
        frame = pd.DataFrame(logits[:, at]).add_prefix("z_" if n_classes > 2 else "margin")
        frame.assign(y=y).to_csv(f"{name}.csv", index=False)
    assert "--inputs" in refusal(f"fit a.csv b.csv --target y {FIT}")
    run(f"fit a.csv b.csv --target y --inputs {inputs} {FIT}")
    expected = fc.MinVarianceClassifier(inputs=inputs).fit(logits, y).predict_proba(logits)
    assert np.allclose(result_of("score model.npz b.csv a.csv")["1"], expected[:, 1], atol=1e-6)


def test_the_command_says_what_it_read():
    output = run(f"blend {write(a='id,n,p 1,3,.5', b='id,n,q 1,3,.5')} -o out.csv")
    assert "2 members are in 'p', 'q'. Rows are matched by 'id', 'n'." in output


def test_a_stray_quotation_mark_swallows_no_row():
    for stray in '"5 disk\t.1\n2\t6"\t.2', '"5 disk\t.1\n2\tx\t.2':
        for name in "ab":
            Path(f"{name}.tsv").write_text(f"id\tnote\tp\n1\t{stray}\n3\tx\t.3\n")
        assert "quotation mark" in refusal("blend a.tsv b.tsv -o out.csv")


def test_a_bad_page_checksum():
    table = pa.table({"id": range(50), "p": np.arange(50) + 0.5})
    for name in "ab":
        options = {"compression": None, "use_dictionary": False, "write_page_checksum": True}
        pq.write_table(table, f"{name}.parquet", **options)
    content = Path("b.parquet").read_bytes()
    Path("b.parquet").write_bytes(content.replace(np.float64(7.5).tobytes(), bytes(8)))
    assert "b.parquet: cannot be read" in refusal("blend a.parquet b.parquet -o out.csv")


def test_a_grid_of_names_may_be_members_or_outputs():
    command = f"blend {write(w='id,a_x,a_y,b_x,b_y 1,1.5,2.5,3.5,4.5')}"
    assert offers(f"{command} -o out.csv") == ["--columns a_x,a_y,b_x,b_y", "--target x,y"]
    assert result_of(f"{command} --target x,y") == {"id": [1], "x": [2.5], "y": [3.5]}


def test_a_confidence_in_a_label_is_no_probability():
    files = write(a="id,label,score 1,u,.9 2,v,.8", b="id,label,score 1,v,.6 2,v,.7")
    assert offers(f"blend {files} -o out.csv")[1].startswith("--columns label --rule vote")


def test_logits_need_not_sum_to_one():
    logits = np.array([[[1.5, 2.5, 3.25]], [[0.5, 5.5, 1.25]]])
    for name, own in zip("ab", logits, strict=True):
        np.savetxt(f"{name}.txt", own)
    run("blend a.txt b.txt --inputs logits -o out.npy")
    assert_close(np.load("out.npy"), fc.combine(logits.swapaxes(0, 1), inputs="logits"))


def test_the_targets_that_are_offered_are_those_that_are_predicted():
    text = "id,flu,cold 1,.25,.5 2,.75,.125"
    *files, truth = write(a=text, b=text, t="id,age,flu,cold 1,30,0,1 2,40,1,0").split()
    command = f"fit {' '.join(files)} --truth {truth} --method mean -o model.npz"
    assert offers(command) == ["--target flu,cold"]


@pytest.mark.parametrize("header", ['"pred"', '"fold";"pred"'])
def test_row_names_from_r(header):
    fold = "1;" * (";" in header)
    files = write(
        a=f'{header} "1";{fold}.5 "2";{fold}1.5', b=f'{header} "2";{fold}2.5 "1";{fold}.5'
    )
    assert result_of(f"blend {files}")["prediction"] == [0.5, 2]


def test_a_models_members_mark_the_header():
    votes = write(w="knn,svm,kind u,u,u v,u,v v,v,v")
    run(f"fit {votes} --target kind --method vote -o model.npz")
    assert result_of(f"score model.npz {votes}")["prediction"] == ["u", "u", "v"]
