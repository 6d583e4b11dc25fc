"""The `fastcombine` command."""

import gc
import importlib.util
import signal
import sys

NEEDS = ("click", "jinja2", "matplotlib", "polars", "pyarrow")


def main() -> None:
    if missing := [name for name in NEEDS if importlib.util.find_spec(name) is None]:
        sys.exit(f"The command needs {', '.join(missing)}: install fastcombine with its cli extra.")
    # Most objects here come from imports, and searching them for cycles takes a second.
    gc.set_threshold(200_000)
    # Ending by an exception lets a half-written file be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    from .commands import cli

    try:
        cli(prog_name="fastcombine")
    finally:
        gc.freeze()
