"""Everything that the docs show must run."""

import doctest
import importlib
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from samples import ROOT

import fastcombine as fc

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        assert language in ("python", "sh")
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif not code.startswith("python3 -m venv"):  # those install the package; CI runs them
            subprocess.run(["sh", "-ec", code], check=True)
    pyplot.close("all")


@pytest.mark.parametrize("name", fc.__all__)
def test_a_public_name_has_a_reference_entry_and_working_examples(name):
    assert f"::: fastcombine.{name}\n" in (ROOT / "docs" / "reference.md").read_text()
    subject = getattr(fc, name)
    assert subject.__doc__
    scope = vars(importlib.import_module(getattr(subject, "__module__", subject.__name__))) | {
        "np": np
    }
    for examples in doctest.DocTestFinder().find(subject, globs=scope):
        assert doctest.DocTestRunner().run(examples).failed == 0


def test_the_digits_example_gains_what_the_readme_says(capsys):
    runpy.run_path(str(ROOT / "examples" / "digits.py"))
    printed = [float(line.split()[0]) for line in capsys.readouterr().out.splitlines()[-3:]]
    shown = re.findall(r"\| (0\.\d\d) \|\n", (ROOT / "README.md").read_text("utf-8"))
    assert printed == pytest.approx(list(map(float, shown)), abs=0.011)


def test_the_diversity_chapter_shows_what_its_script_prints(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples" / "diversity_chapter.py"))
    assert capsys.readouterr().out in (ROOT / "docs" / "diversity.md").read_text("utf-8")
    assert len(list(tmp_path.glob("*.png"))) == 2
