"""What a user would write in place of the command: read, join on the id, and then NumPy.

Run as ``file_scripts.py LIBRARY STEP MODEL OUTPUT FILE...``. It imports only what that needs.
"""

import sys
from pathlib import Path

import numpy as np


def read_with_pandas(paths):
    import pandas as pd

    read = getattr(pd, f"read_{paths[0].suffix[1:]}")
    merged = read(paths[0])
    for path in paths[1:]:
        other = read(path).drop(columns="label", errors="ignore")
        merged = merged.merge(other, on="id", suffixes=("", path.stem))
    ids, y = merged.pop("id"), merged.pop("label") if "label" in merged else None
    return ids, y, merged.to_numpy()


def read_with_polars(paths):
    import polars as pl

    merged, *others = (getattr(pl, f"scan_{path.suffix[1:]}")(path) for path in paths)
    for path, other in zip(paths[1:], others, strict=True):
        other = other.drop("label", strict=False)
        merged = merged.join(other, on="id", suffix=path.stem, maintain_order="left")
    merged = merged.collect()
    y = merged["label"] if "label" in merged.columns else None
    return merged["id"], y, merged.drop("id", "label", strict=False).to_numpy()


def main(library, step, model, output, *paths):
    read = read_with_pandas if library == "pandas" else read_with_polars
    ids, y, values = read(list(map(Path, paths)))
    P = values.reshape(len(ids), len(paths), -1)
    if step == "fit":
        sys.path.append(str(Path(__file__).parents[1]))
        from benchmarks import peers

        np.savez(model, weights=peers.min_variance(P, y.to_numpy()))
        return
    if step == "blend":
        shares = P.mean(axis=1)
    else:
        shares = np.einsum("nlc,lc->nc", P, np.load(model)["weights"].T.astype(P.dtype))
        shares /= shares.sum(axis=1, keepdims=True)
    columns = {"id": ids, "prediction": shares.argmax(1)}
    frame = __import__(library).DataFrame(columns | {str(at): x for at, x in enumerate(shares.T)})
    if library == "pandas":
        getattr(frame, f"to_{Path(output).suffix[1:]}")(output, index=False)
    else:
        getattr(frame, f"write_{Path(output).suffix[1:]}")(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
