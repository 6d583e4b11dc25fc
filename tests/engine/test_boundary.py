"""What the engine refuses to pass to a kernel, or to translate."""

import linecache

import numpy as np
import pytest

import fastcombine as fc
from fastcombine._engine.arguments import Scratch, Summed
from fastcombine._engine.launch import run
from fastcombine._engine.spans import Job
from fastcombine._engine.translate import translate
from fastcombine._kernels.arithmetic.spans import add_spans
from fastcombine._kernels.language import Doubles
from fastcombine._kernels.primitives import splat, where

JOB = Job("float64", 3, row_cost=1)


def test_arguments_go_by_name():
    sums = run(add_spans, JOB, clears=False, sums=Summed(3), parts=np.arange(6.0).reshape(2, 3))[
        "sums"
    ]
    assert sums.tolist() == [3, 5, 7]
    with pytest.raises(TypeError, match=r"takes \['parts', 'sums', 'clears'\], not \[\]"):
        run(add_spans, JOB, np.ones((2, 3)), Summed(3))
    with pytest.raises(TypeError, match=r"not \['parts', 'total'\]"):
        run(add_spans, JOB, parts=np.ones((2, 3)), total=Summed(3))


@pytest.mark.parametrize(
    "parts", [np.ones(3), np.ones((2, 3), "f4"), np.ones((3, 2)).T, [[1.0] * 3], Scratch(3), 1.0]
)
def test_a_wrong_array_is_named(parts):
    with pytest.raises(TypeError, match="needs parts to be a C-ordered array of float64 with 2"):
        run(add_spans, JOB, parts=parts, sums=Summed(3), clears=False)


def test_plain_python_checks_every_index():
    with fc.config_context(backend="python"), pytest.raises(IndexError, match=r"shape \(2,\)"):
        run(add_spans, JOB, parts=np.ones((2, 3)), sums=Summed(2), clears=False)


def translated(line, header="a: int, b: int, x: Doubles"):
    source = f"def helper({header}) -> float:\n    {line}\n"
    linecache.cache["<kernel>"] = len(source), None, source.splitlines(True), "<kernel>"
    scope = {"__name__": "test", "Doubles": Doubles, "np": np, "splat": splat, "where": where}
    exec(compile(source, "<kernel>", "exec"), scope)
    return translate(scope["helper"], 8)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("return ~a", "Invert"),
        ("return x[1:][0]", "Slice"),
        ("return x[-1]", "negative index"),
        ("return a < b < 3", "chain"),
        ("return a in (1, 2)", "In"),
        ("return a**b", "power"),
        ("return len(x)", "len, which is neither"),
        ("return np.sqrt(a)", "method"),
        ("return splat(value=1)", "0 arguments by position"),
        ("return where(a, b, b)", "mask"),
        ("return None", "constant None"),
        ("for value in x: return value", "anything but a range"),
        ("raise ValueError", "Raise"),
    ],
)
def test_the_translator_refuses_what_it_does_not_understand(line, fault):
    with pytest.raises(SyntaxError, match=fault) as refusal:
        translated(line)
    assert (refusal.value.lineno, refusal.value.text.strip()) == (2, line)


def test_the_translator_needs_types_and_keeps_true_division():
    with pytest.raises(SyntaxError, match="without a type"):
        translated("return a", header="a")
    assert "return 1.0 * a / b" in translated("return a / b")
