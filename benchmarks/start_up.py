"""Short processes with an empty Numba cache. ``python -m benchmarks.start_up`` times them."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import files

SMALL_FILES = files.Job(("fit",), 30_000, 5, 3, "csv")
ONE_COMBINE = "import numpy as np, fastcombine as fc; fc.combine(np.ones((1000, 5)))"
JOBS = "readme", "combine", "fit", "fit auto", "score", "blend", "pandas score", "pandas blend"


def readme_example():
    return re.search(r"```python\n(.*?)```", Path(files.ROOT, "README.md").read_text(), re.S)[1]


def arguments_of(job, folder):
    if job in ("readme", "combine"):
        return ["-c", readme_example() if job == "readme" else ONE_COMBINE]
    if job == "fit auto":
        paths = SMALL_FILES.paths(folder)
        return ["-m", "fastcombine", "fit", *paths, "--target", "label", "-o", f"{folder}/auto.npz"]
    tool, _, step = job.rpartition(" ")
    return files.arguments_of(tool or "fastcombine", step, folder, SMALL_FILES, "csv")


def measure(n_runs=7):
    """Each job's least seconds. The jobs take turns, so that a slow spell hits them all."""
    seconds = {job: [] for job in JOBS}
    with tempfile.TemporaryDirectory() as folder:
        files.prepare(folder, SMALL_FILES)
        settings = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        settings.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles an installed package

        def run(job):
            start, command = time.perf_counter(), [sys.executable, *arguments_of(job, folder)]
            subprocess.run(command, env=settings, stdout=subprocess.DEVNULL, check=True)
            return time.perf_counter() - start

        for _ in range(n_runs):
            for job in JOBS:
                if job == "pandas score":
                    run("pandas fit")
                seconds[job].append(run(job))
    return {job: min(times) for job, times in seconds.items()}


if __name__ == "__main__":
    for job, seconds in measure().items():
        print(f"{job:14} {seconds:.2f} s")
