"""Runs every workload beside its peers, and writes the ratios into docs/performance.md."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .workloads import WORKLOADS

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
HEADER = """\
| workload | time | fastest peer | speed-up | target | time / floor | Cython / Numba |
|---|--:|---|--:|--:|--:|--:|
"""


def digits(value):
    return f"{value:.3g}" if value < 1000 else f"{value:,.0f}"


def row_of(result):
    name, times = result["params"]["name"], result["extra_info"]
    workload, ours = WORKLOADS[name], times["numba"]
    speedup = min(time for who, time in times.items() if who.startswith("peer")) / ours
    cells = (
        re.sub(r" against \w+", "", name).replace(" x ", " × "),
        f"{digits(1e3 * ours)} ms",
        workload.peer,
        f"{digits(speedup)}×" if speedup >= workload.target else f"**{digits(speedup)}×**",
        f"{workload.target:.3g}×",
        f"{ours / times['floor']:.1f}" if "floor" in times else "",
        f"{times['cython'] / ours:.2f}",
    )
    return f"| {' | '.join(cells)} |\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        options = f"--benchmark-json={results}", "--benchmark-quiet", "-W", "default"
        subprocess.run(
            [sys.executable, "-m", "pytest", HERE / "test_peers.py", *options], check=True
        )
        table = HEADER + "".join(map(row_of, json.loads(results.read_text())["benchmarks"]))
    between_marks = re.compile(r"(?<=<!-- ratios -->\n\n).*?(?=\n<!-- /ratios -->)", re.DOTALL)
    PAGE.write_text(between_marks.sub(table, PAGE.read_text("utf-8")), "utf-8")
