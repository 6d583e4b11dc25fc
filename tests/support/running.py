"""Runs the command as a user would, in the current folder."""

import shlex
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

from fastcombine._cli.commands import cli


def attempt(command):
    return CliRunner().invoke(cli, shlex.split(command), catch_exceptions=False)


def run(command):
    result = attempt(command)
    assert result.exit_code == 0, result.output
    return result.output


def refusal(command, status=1):
    """The one line of a failure that has changed no file."""
    before = {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()}
    result = attempt(command)
    assert result.exit_code == status, result.output
    assert {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()} == before
    (line,) = result.stderr.splitlines()
    return line


def offers_in(line):
    return line.rpartition(" Pass ")[2].split("; or ") if " Pass --" in line else []


def offers(command):
    """The options that a refusal names. Each must work."""
    found = offers_in(line := refusal(command))
    assert found, line
    for options in found:
        run(f"{command} {options}")
    return found


def write(**tables):
    """CSV files, in which spaces stand for line ends."""
    for name, text in tables.items():
        Path(f"{name}.csv").write_text(text.replace(" ", "\n") + "\n", encoding="utf-8")
    return " ".join(f"{name}.csv" for name in tables)


def result_of(command):
    run(f"{command} -o out.csv")
    return pd.read_csv("out.csv", keep_default_na=False).round(9).to_dict("list")
