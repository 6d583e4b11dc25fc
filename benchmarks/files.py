"""`fit` then `score` on large files, beside hand-written pandas and polars scripts.

``python -m benchmarks.files FOLDER [ROWS]`` writes ten members' files there, and prints a table.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from . import peers
from .inputs import ensemble

MEMBERS = [f"member_{at}" for at in range(10)]
CLASSES = [str(label) for label in range(10)]
PART_ROWS = 2_000_000
ROOT = str(Path(__file__).parents[1])
IMPORT = f"import sys; sys.path.append({ROOT!r}); from benchmarks.files import *"


def write_files(folder, n_rows, suffix, shuffled):
    """Each part repeats one ensemble under new ids."""
    import polars as pl

    folder.mkdir(parents=True, exist_ok=True)
    P, y = ensemble(min(n_rows, PART_ROWS), len(MEMBERS), len(CLASSES))
    for at, name in enumerate(MEMBERS):
        part = pl.DataFrame(P[:, at], CLASSES).with_columns(label=y)
        frame = pl.concat([part] * (n_rows // len(part))).with_columns(id=np.arange(n_rows))
        if shuffled and at:
            frame = frame.sample(fraction=1, shuffle=True, seed=at)
        getattr(frame, f"write_{suffix}")(folder / f"{name}.{suffix}")


def read_with_pandas(paths):
    import pandas as pd

    read = getattr(pd, f"read_{paths[0].suffix[1:]}")
    merged = read(paths[0])
    for path in paths[1:]:
        merged = merged.merge(read(path).drop(columns="label"), on="id", suffixes=("", path.stem))
    return merged.pop("id"), merged.pop("label").to_numpy(), merged.to_numpy()


def read_with_polars(paths):
    import polars as pl

    frames = [getattr(pl, f"scan_{path.suffix[1:]}")(path) for path in paths]
    merged = frames[0]
    for path, frame in zip(paths[1:], frames[1:], strict=True):
        merged = merged.join(frame.drop("label"), on="id", suffix=path.stem, maintain_order="left")
    merged = merged.collect()
    return merged["id"], merged["label"].to_numpy(), merged.drop("id", "label").to_numpy()


def script(library, step, folder, suffix):
    """What a user would write: read, join on the id, and then NumPy."""
    folder = Path(folder)
    read = read_with_pandas if library == "pandas" else read_with_polars
    ids, y, values = read([folder / f"{name}.{suffix}" for name in MEMBERS])
    P = values.reshape(len(y), len(MEMBERS), len(CLASSES))
    if step == "fit":
        np.save(folder / "weights.npy", peers.min_variance(P, y))
        return
    weights = np.load(folder / "weights.npy").T.astype(P.dtype)
    shares = peers.normalised(np.einsum("nlc,lc->nc", P, weights))
    columns = {"id": ids, "prediction": shares.argmax(1)} | dict(
        zip(CLASSES, shares.T, strict=True)
    )
    frame = __import__(library).DataFrame(columns)
    (frame.to_parquet if library == "pandas" else frame.write_parquet)(folder / "peer.parquet")


def commands(tool, folder, suffix):
    if tool != "fastcombine":
        call = f"{IMPORT}; script(*sys.argv[1:])"
        return [["-c", call, tool, step, folder, suffix] for step in ("fit", "score")]
    files, model = [folder / f"{name}.{suffix}" for name in MEMBERS], folder / "model.npz"
    return [
        [
            "-m",
            tool,
            "fit",
            *files,
            "--id",
            "id",
            "--target",
            "label",
            "--method",
            "min-variance",
            "-o",
            model,
        ],
        ["-m", tool, "score", model, *files, "--id", "id", "-o", folder / "blended.parquet"],
    ]


def measure(tool, folder, suffix):
    """Seconds for both steps, and the larger of their peak resident sizes in GB."""
    start, peak = time.perf_counter(), 0
    for arguments in commands(tool, folder, suffix):
        with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{tool} failed.")
        peak = max(peak, usage.ru_maxrss / 1e6)
    return time.perf_counter() - start, peak


def prepare_files(folder, n_rows, suffix, shuffled=False):
    """In another process, since a child's peak size starts from its parent's."""
    call = f"write_files(Path({str(folder)!r}), {n_rows}, {suffix!r}, {shuffled})"
    subprocess.run([sys.executable, "-c", f"{IMPORT}; {call}"], check=True)


if __name__ == "__main__":
    folder, n_rows = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else PART_ROWS
    is_large = n_rows > PART_ROWS  # then the scripts would not fit in memory
    print(
        "| files | row order | fastcombine | peak memory | polars | pandas "
        "|\n|---|---|--:|--:|--:|--:|"
    )
    for suffix in ["parquet"] if is_large else ["parquet", "csv"]:
        for shuffled in False, True:
            prepare_files(folder, n_rows, suffix, shuffled)
            seconds, peak = min(measure("fastcombine", folder, suffix) for _ in range(2 - is_large))
            others = [
                f"{measure(x, folder, suffix)[0] / seconds:.2f}×" if not is_large else ""
                for x in ("polars", "pandas")
            ]
            cells = (
                suffix,
                "shuffled" if shuffled else "same",
                f"{seconds:.1f} s",
                f"{peak:.2f} GB",
                *others,
            )
            print(f"| {' | '.join(cells)} |", flush=True)
