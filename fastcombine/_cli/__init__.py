"""The `fastcombine` command."""

import importlib.util
import sys

NEEDS = ("click", "jinja2", "matplotlib", "polars", "pyarrow")


def main() -> None:
    if missing := [name for name in NEEDS if importlib.util.find_spec(name) is None]:
        sys.exit(f"The command needs {', '.join(missing)}: install fastcombine with its cli extra.")
    from .commands import cli

    cli(prog_name="fastcombine")
