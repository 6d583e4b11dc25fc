"""The main job, in Python and through the command. Its argument is the backend that must serve."""

import subprocess
import sys

import numpy as np
import polars as pl

import fastcombine as fc

assert fc.__file__.startswith(sys.prefix)
P, y = fc.simulate.classification(4000, [0.9, 0.8, 0.3], n_classes=2, random_state=0)
model = fc.AutoClassifier().fit(P[:3000], y[:3000])
assert model.score(P[3000:], y[3000:]) > (y[3000:] == P[3000:].argmax(axis=2).T).mean(axis=1).max()
assert fc.get_backend() == sys.argv[1]

for at, name in enumerate("abc"):
    table = pl.DataFrame({"id": range(4000), "label": y, "pred": P[:, at, 1]})
    table[:3000].write_csv(f"oof_{name}.csv")
    table[3000:].drop("label").write_parquet(f"test_{name}.parquet")
for command in (
    "fit oof_*.csv --target label -o model.npz",
    "score model.npz test_*.parquet -o blend.csv",
    "report oof_*.csv --target label -o report.html",
):
    subprocess.run(f"fastcombine {command}", shell=True, check=True, stdout=subprocess.DEVNULL)
written = pl.read_csv("blend.csv")["1"].to_numpy()
np.testing.assert_allclose(written, model.predict_proba(P[3000:])[:, 1], atol=1e-4)
