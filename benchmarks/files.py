"""Whole runs of the command, beside hand-written pandas and polars scripts.

``python -m benchmarks.files FOLDER`` writes members' files there, and prints a table. With a second
argument, ``large``, it gives the time and memory of ten times the rows.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PART_ROWS = 2_000_000
ROOT = str(Path(__file__).parents[1])
SCRIPT = str(Path(__file__).with_name("file_scripts.py"))


class Job(NamedTuple):
    steps: tuple[str, ...]
    n_rows: int
    n_members: int
    n_classes: int
    suffix: str
    shuffled: bool = False

    def paths(self, folder):
        return [f"{folder}/member_{at}.{self.suffix}" for at in range(self.n_members)]


BLEND = Job(("blend",), 500_000, 8, 4, "csv")
JOBS = {"`blend`, 8 CSV files of 500,000 × 4": BLEND} | {
    f"`fit` and `score`, 10 {name} files of 2M × 10{', shuffled' * shuffled}": Job(
        ("fit", "score"), PART_ROWS, 10, 10, name.lower(), shuffled
    )
    for name in ("Parquet", "CSV")
    for shuffled in (False, True)
}


def write_files(folder, job):
    """Each part repeats one ensemble under new ids."""
    import numpy as np
    import polars as pl

    from .inputs import ensemble

    Path(folder).mkdir(parents=True, exist_ok=True)
    P, y = ensemble(min(job.n_rows, PART_ROWS), job.n_members, job.n_classes)
    for at, path in enumerate(job.paths(folder)):
        part = pl.DataFrame(P[:, at], [str(label) for label in range(job.n_classes)])
        part = part.with_columns(label=y) if "fit" in job.steps else part
        frame = pl.concat([part] * (job.n_rows // len(part))).with_columns(id=np.arange(job.n_rows))
        if job.shuffled and at:
            frame = frame.sample(fraction=1, shuffle=True, seed=at)
        getattr(frame, f"write_{job.suffix}")(path)


def prepare(folder, job):
    """In another process, since a child's peak size starts from its parent's."""
    call = f"from benchmarks.files import *; write_files({str(folder)!r}, {job!r})"
    subprocess.run([sys.executable, "-c", call], check=True, cwd=ROOT)


def arguments_of(tool, step, folder, job, output_suffix):
    model, paths = f"{folder}/model.npz", job.paths(folder)
    output = f"{folder}/out.{output_suffix}"
    if tool != "fastcombine":
        return [SCRIPT, tool, step, model, output, *paths]
    rest = {
        "blend": ["-o", output, *["--ignore", "label"] * ("fit" in job.steps)],
        "fit": ["--target", "label", "--method", "min-variance", "-o", model],
        "score": ["-o", output],
    }
    return ["-m", tool, step, *[model] * (step == "score"), *paths, "--id", "id", *rest[step]]


def measure(tool, folder, job):
    """Seconds for all the steps, and the largest of their peak resident sizes in GB."""
    start, peak = time.perf_counter(), 0
    for step in job.steps:
        suffix = "csv" if step == "blend" else "parquet"
        command = [sys.executable, *arguments_of(tool, step, folder, job, suffix)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{tool} failed.")
        peak = max(peak, usage.ru_maxrss / 1e6)
    return time.perf_counter() - start, peak


def compare(folder, job):
    """Our seconds and peak, and our speed-up over each script. Short jobs take their best of 5."""
    prepare(folder, job)
    tools, n_runs = ("fastcombine", "polars", "pandas"), 5 if job == BLEND else 1
    runs = [[measure(tool, folder, job) for tool in tools] for _ in range(n_runs)]
    (seconds, peak), polars, pandas = map(min, zip(*runs, strict=True))
    return seconds, peak, polars[0] / seconds, pandas[0] / seconds


def scale(folder, shuffled):
    """The peak at ten times the rows, and how many times as long they take."""
    results = []
    for n_rows in PART_ROWS, 10 * PART_ROWS:
        job = Job(("fit", "score"), n_rows, 10, 10, "parquet", shuffled)
        prepare(folder, job)
        results.append(measure("fastcombine", folder, job))
    return results[1][1], results[1][0] / results[0][0]


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    if sys.argv[2:] == ["large"]:
        for shuffled in False, True:
            print(
                "shuffled: {}, peak {:.2f} GB, time {:.1f}×".format(
                    shuffled, *scale(folder, shuffled)
                ),
                flush=True,
            )
    else:
        print("| job | fastcombine | peak memory | polars | pandas |\n|---|--:|--:|--:|--:|")
        for title, job in JOBS.items():
            print(
                "| {} | {:.1f} s | {:.2f} GB | {:.2f}× | {:.2f}× |".format(
                    title, *compare(folder, job)
                ),
                flush=True,
            )
