"""From out-of-fold files to the file that a competition asks for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import offers, refusal, result_of, run, write
from samples import profiles

import fastcombine as fc

P, Y = profiles(200, 2, 2)
MODEL = fc.MinVarianceClassifier().fit(P[:150, :, 1], Y[:150])
EXPECTED = MODEL.predict_proba(P[150:, :, 1])[::-1, 1]


def fit(scoring="", labels=(0, 1), names=("oof_{}.csv", "sub_{}.csv")):
    for at, member in enumerate(["lgb", "net"]):
        frame = pd.DataFrame({"id": range(200), "y": np.array(labels)[Y], "pred": P[:, at, 1]})
        for name, part in zip(names, [frame[:150], frame[150:].drop(columns="y")], strict=True):
            Path(name.format(member)).parent.mkdir(parents=True, exist_ok=True)
            part.to_csv(name.format(member), index=False)
    train, test = (f"{name.format('lgb')} {name.format('net')}" for name in names)
    run(f"fit {train} --target y --method min-variance {scoring} -o model.npz")
    return f"score model.npz {' '.join(test.split()[::-1])}"


@pytest.mark.parametrize(
    "names",
    [
        ("oof_{}.csv", "sub_{}.csv"),
        ("{}_oof.csv", "submission-{}.csv"),
        ("round1_{}.csv", "final_{}_v2.csv"),
        ("{}/summary/oof.csv", "{}/summary/test.csv"),
        ("{}/oof.csv", "out/{}.csv"),
    ],
)
def test_members_are_matched_by_the_part_that_differs(names):
    assert np.allclose(result_of(fit(names=names))["1"], EXPECTED[::-1])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            "sub_lgb=sub_lgb.csv sub_xgb=sub_net.csv",
            "Missing member: 'oof_net'. Unknown member: 'sub_xgb'.",
        ),
        ("sub_lgb.csv", "Missing member: 'oof_net'."),
        ("sub_lgb.csv sub_net.csv oof_net.csv", "all match the model's member 'oof_net'"),
    ],
)
def test_a_mismatch_lists_only_the_names_at_fault(given, message):
    fit()
    assert message in refusal(f"score model.npz {given} -o out.csv")


def test_models_that_differ_but_are_numbered_alike_are_not_paired():
    text = "y,p 1.5,1.25 2.5,2.25"
    run(f"fit {write(lgb_1=text, lgb_2=text)} --target y --method mean -o model.npz")
    assert "Unknown" in refusal(f"score model.npz {write(xgb_1=text, xgb_2=text)} -o out.csv")


@pytest.mark.parametrize(
    ("scoring", "labels", "cells", "wants_labels"),
    [
        ("--scoring roc_auc", (0, 1), [0, 1], False),
        ("--scoring accuracy", (0, 1), [0, 0], True),
        ("", (0, 1), [0, 0], False),
        ("", (0, 1), [0, 1], True),
        ("", (0, 1), [0.5, 0.5], False),
        ("", (False, True), [False, False], True),
    ],
)
def test_one_column_holds_what_the_file_and_the_metric_call_for(
    scoring, labels, cells, wants_labels
):
    like = pd.DataFrame({"Won": cells * 25, "id": range(199, 149, -1)})
    like.to_csv("like.csv", index=False)
    printed = run(f"{fit(scoring, labels)} --like like.csv -o out.csv")
    found = pd.read_csv("out.csv")
    assert (list(found), found.id.tolist()) == (["Won", "id"], like.id.tolist())
    assert np.allclose(found.Won, EXPECTED > 0.5 if wants_labels else EXPECTED)
    assert ("the predicted label" if wants_labels else "the probability of class") in printed


def test_like_sets_the_columns_the_rows_and_their_order():
    files = write(a="id,u,v 1,.5,.5 2,.1,.9 3,0,1", b="id,u,v 3,0,1 2,.3,.7 1,1,0")
    like = write(like="id,prob_v,note,prob_u 2,0,x,0 1,0,y,0")
    assert result_of(f"blend {files} --like {like}") == {
        "id": [2, 1],
        "prob_v": [0.8, 0.25],
        "note": ["x", "y"],
        "prob_u": [0.2, 0.75],
    }
    write(like="id,u,v 4,0,0")
    assert "'4' of like.csv is missing" in refusal(f"blend {files} --like {like} -o out.csv")


def test_like_gives_arrays_their_ids():
    np.save("a.npy", [0.5, 1.5])
    np.save("b.npy", [1.5, 3.5])
    like = write(like="row,price 7,0 8,0")
    assert result_of(f"blend a.npy b.npy --like {like}") == {"row": [7, 8], "price": [1, 2.5]}


def test_formulas_do_not_run():
    ids = ["=1+1", "@SUM(A1)", "-a1b2", "@ann"]
    text = "id,p " + " ".join(f"{id},.5" for id in ids)
    assert "2 cells" in run(f"blend {write(a=text, b=text)} -o out.csv")
    assert pd.read_csv("out.csv").id.tolist() == ["'=1+1", "'@SUM(A1)", "-a1b2", "@ann"]
    run("blend a.csv b.csv -o out.parquet")
    assert pd.read_parquet("out.parquet").id.tolist() == ids


@pytest.mark.parametrize(
    ("like", "options", "expected"),
    [
        ("id,won 1,0 2,0", "", [0.25, 0.75]),
        ("id,won 1,0 2,0", "--scoring accuracy", [0, 1]),
        ("id,won 1,False 2,False", "", [False, True]),
        ("id,won 1,No 2,No", "--task classification", ["No", "Yes"]),
        ("id,is_fraud 1,.5 2,.5", "--classes fraud,legit", [0.75, 0.25]),
    ],
)
def test_a_blend_of_one_column_follows_the_file_too(like, options, expected):
    files = write(a="id,p 1,.25 2,.5", b="id,p 1,.25 2,1")
    found = result_of(f"blend {files} --like {write(like=like)} {options}")
    assert list(found.values())[1] == expected


def test_unnamed_classes_fill_the_files_columns():
    for name in "ab":
        np.save(f"{name}.npy", [[0.5, 0.125, 0.375]])
    command = f"blend a.npy b.npy --like {write(like='row,u,v,w 7,0,0,0')}"
    assert result_of(command) == {"row": [7], "u": [0.5], "v": [0.125], "w": [0.375]}
    write(like="row,w,u,v 7,0,0,0")
    assert offers(f"{command} -o out.csv") == ["--classes w,u,v"]
