"""Writes the kernels out as a Cython module. `setup.py` runs this when the package is built."""

import ast
import math
import re
import textwrap
from collections.abc import Iterator
from types import FunctionType
from typing import Any, get_args, get_origin

from .._kernels import primitives
from .._kernels.language import FILL_REGISTERS, NEVER_INLINED, ArrayKind, Kernel, Vec
from . import signature
from .dialect import MASK_COMPARISONS, checked_tree
from .signature import fields_of, is_record, kind_of, result_of
from .sources import (
    CYTHON_SOURCES,
    all_kernels,
    call_order,
    globals_used,
    is_primitive,
    source_hash,
)

# Cython gives mixed arithmetic the type of its widest operand, so vectors pose as the widest.
PRELUDE = """\
# cython: language_level=3, infer_types=True, cdivision=True, cpow=True, auto_pickle=False
cimport cython
from libc.math cimport INFINITY, fabs as abs
from libc.stdint cimport int32_t, int64_t

cdef extern from "simd.h" nogil:
    ctypedef {real} real
    ctypedef long double vec
    ctypedef long double wide
    int64_t claim_span(int64_t *)
    double as_double(int64_t)
    bint has_avx2()
    bint FUSES_IN_C "FUSES"
    real *lanes_of(vec *)
{primitives}

HAS_AVX2, FUSES = has_avx2(), FUSES_IN_C
SOURCE_HASH = "{source_hash}"
ENTRIES = {{}}
"""

ENTRY = """\
cdef int64_t enter_{name}(int64_t *frame, int64_t worker) noexcept nogil:
{declarations}
    while True:
        span = claim_span(&frame[{s.NEXT_SPAN}])
        if span >= frame[{s.STOP_SPAN}]:
            return {s.DONE}LL
        start, stop = frame[{bounds} + span], frame[{bounds} + span + 1]
{unpacking}
        reached = {function}(start, stop, {arguments})
        if reached < stop:
            return reached

ENTRIES["{name}"] = <size_t> &enter_{name}
"""

ITEMS = {"int": "int64_t", "code": "int32_t", "real": "real", "double": "double", "vec": "vec"}
SCALARS = {int: "int64_t", float: "double", bool: "int64_t", None: "void", Vec: "vec"}


def cython_source(precision: str) -> str:
    """One module with every kernel, each exported as the address of its entry point."""
    kernels = [kernel for kernel in all_kernels() if precision in signature.precisions_of(kernel)]
    functions = call_order(*kernels)
    structs: dict[str, str] = {}
    for function in functions:
        for kind in fields_of(function).values():
            declare(kind, structs)
    prelude = PRELUDE.format(
        real="float" if precision == "float32" else "double",
        primitives="\n".join(declare_primitives()),
        source_hash=source_hash(*CYTHON_SOURCES),
    )
    bodies = (translate(function, signature.LANES[precision]) for function in functions)
    return "\n".join([prelude, *structs.values(), *bodies, *map(entry_point, kernels)])


def c_name(owner: Any) -> str:
    return "_".join([*owner.__module__.split(".")[2:], owner.__name__])


def c_type(kind: Any) -> str:
    if isinstance(kind, ArrayKind):
        return f"{kind.item}_array{kind.ndim}"
    if get_origin(kind) is tuple:
        return f"({', '.join(c_type(kind_of(item)) for item in get_args(kind))})"
    return c_name(kind) if is_record(kind) else SCALARS.get(kind, "wide")


def declare(kind: Any, structs: dict[str, str]) -> None:
    if isinstance(kind, ArrayKind):
        members = [f"{ITEMS[kind.item]} *data", f"int64_t shape[{kind.ndim}]"]
    elif is_record(kind):
        for field in fields_of(kind).values():
            declare(field, structs)
        members = [f"{c_type(field)} {name}" for name, field in fields_of(kind).items()]
    else:
        return
    lines = "".join(f"    {member}\n" for member in members)
    structs[c_type(kind)] = f"ctypedef struct {c_type(kind)}:\n{lines}"


def declare_primitives() -> Iterator[str]:
    for name, function in vars(primitives).items():
        if is_primitive(function) and not name.startswith("_"):
            parameters = "double" if name in ("sqrt", "log", "exp") else "..."
            yield f"    {c_type(result_of(function))} {name}({parameters})"
    for comparison in MASK_COMPARISONS:
        yield f"    vec mask_{comparison.__name__}(...)"


def translate(function: Any, lanes: int) -> str:
    statements = ast.Module(checked_tree(function), [])
    module = ast.fix_missing_locations(Rewriter(function, lanes).visit(statements))
    parameters = ", ".join(f"{c_type(kind)} {name}" for name, kind in fields_of(function).items())
    stands_alone = function in NEVER_INLINED or function in FILL_REGISTERS
    result = ("" if stands_alone else "inline ") + c_type(result_of(function))
    # Python cannot spell Cython's long literals until they are text.
    body = textwrap.indent(re.sub(r"\bLONG_(\d+)", r"\1LL", ast.unparse(module)), "    ")
    return f"cdef {result} {c_name(function)}({parameters}) noexcept nogil:\n{body}\n"


def expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


class Rewriter(ast.NodeTransformer):
    """Inlines constants, and spells out what Cython lacks: indexing, masks and variable steps."""

    def __init__(self, function: Any, lanes: int) -> None:
        self.scope = globals_used(function) | {"LANES": lanes}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        value = self.scope.get(node.id)
        if isinstance(value, FunctionType) and not is_primitive(value):
            return ast.Name(c_name(value), node.ctx)
        if isinstance(value, int | float) and math.isfinite(value):
            is_long = isinstance(value, int) and abs(value) >= 2**30
            return ast.Name(f"LONG_{value}") if is_long else expression(repr(value))
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(int(node.value)) if isinstance(node.value, bool) else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div):  # C would divide two integers as integers
            node.left = ast.BinOp(ast.Constant(1.0), ast.Mult(), node.left)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not any(isinstance(part, ast.Name) for part in ast.walk(node)):
            return node  # Cython folds it to False, and would cast that object's address
        # Left alone, a variable that holds a comparison would be inferred to be a Python bool.
        return expression(f"cython.cast(int64_t, {ast.unparse(node)})")

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.value, ast.Attribute) and node.value.attr == "shape":
            return node
        return expression(f"{ast.unparse(node.value)}.data[{self.offset(node.value, node.slice)}]")

    def offset(self, array: ast.expr, index: ast.expr) -> str:
        first, *others = map(ast.unparse, index.elts if isinstance(index, ast.Tuple) else [index])
        for axis, other in enumerate(others, start=1):
            first = f"({first}) * {ast.unparse(array)}.shape[{axis}] + ({other})"
        return first

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        called = self.scope.get(name)
        if name == "where":
            test = node.args[0]
            assert isinstance(test, ast.Compare)
            mask = ast.Name(f"mask_{type(test.ops[0]).__name__}")
            node.args[0] = ast.Call(mask, [test.left, test.comparators[0]], [])
        self.generic_visit(node)
        if name == "int":
            return expression(f"cython.cast(int64_t, {ast.unparse(node.args[0])})")
        if is_primitive(called) and "index" in fields_of(called):
            node.args[:2] = [self.pointer(name, node.args[0], node.args[1])]
        return node

    def pointer(self, primitive: str, array: ast.expr, index: ast.expr) -> ast.expr:
        data = f"{ast.unparse(array)}.data"
        if "lane" not in primitive:
            return expression(f"cython.address({data}[{self.offset(array, index)}])")
        assert isinstance(index, ast.Tuple)
        vector = self.offset(array, ast.Tuple(index.elts[:-1]))
        lane = ast.unparse(index.elts[-1])
        return expression(f"lanes_of(cython.address({data}[{vector}])) + ({lane})")

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        assert isinstance(node.iter, ast.Call)
        bounds = [f"({ast.unparse(bound)})" for bound in node.iter.args]
        if len(bounds) == 3 and any(isinstance(n, ast.Name) for n in ast.walk(node.iter.args[2])):
            (start, stop, step), target = bounds, ast.unparse(node.target)
            node.body[:0] = ast.parse(f"{target} = {start} + {target}_turn * {step}").body
            node.target = ast.Name(f"{target}_turn")
            node.iter = expression(f"range(({stop} - {start} + {step} - 1) // {step})")
        return node


def entry_point(kernel: Kernel) -> str:
    parameters, (places, bounds) = signature.parameters_of(kernel), signature.places_of(kernel)
    lines = [
        line
        for name, kind in signature.leaves_of(kernel).items()
        for line in unpack(f"arg_{name}", kind, places[name])
    ]
    return ENTRY.format(
        s=signature,
        name=kernel.__name__,
        function=c_name(kernel),
        bounds=bounds,
        declarations="\n".join(
            f"    cdef {c_type(k)} arg_{name}" for name, k in parameters.items()
        ),
        unpacking=textwrap.indent("\n".join(lines), " " * 8),
        arguments=", ".join(f"arg_{name}" for name in parameters),
    )


def unpack(name: str, kind: Any, at: int) -> Iterator[str]:
    if not isinstance(kind, ArrayKind):
        yield f"{name} = as_double(frame[{at}])" if kind is float else f"{name} = frame[{at}]"
        return
    address = (
        f"frame[{at + signature.ADDRESS}] + frame[{at + signature.WORKER_STEP}] * worker"
        f" + frame[{at + signature.SPAN_STEP}] * span"
    )
    yield f"{name}.data = <{ITEMS[kind.item]} *> ({address})"
    for axis in range(kind.ndim):
        yield f"{name}.shape[{axis}] = frame[{at + signature.ARRAY_WORDS + axis}]"
