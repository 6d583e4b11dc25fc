"""Finds the kernels and the functions that they call, and tells their versions apart."""

import dis
import hashlib
import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from .. import _kernels
from .._kernels import language, primitives
from .._kernels.language import Kernel
from .signature import LANES

ENGINE = Path(__file__).parent
CYTHON_SOURCES = "signature.py", "simd.h", "translate.py"


def all_kernels() -> list[Kernel]:
    for module in pkgutil.walk_packages(_kernels.__path__, f"{_kernels.__name__}."):
        importlib.import_module(module.name)
    return sorted(language.KERNELS, key=lambda kernel: kernel.__name__)


def is_primitive(value: object) -> bool:
    return isinstance(value, FunctionType) and value.__module__ == primitives.__name__


@cache
def globals_used(function: Any) -> dict[str, Any]:
    """The constants, primitives and helpers that a function names."""
    scope = function.__globals__
    names = (step.argval for step in dis.get_instructions(function) if step.opname == "LOAD_GLOBAL")
    return {name: scope[name] for name in names if name in scope}


@cache
def call_order(*roots: Any) -> list[Any]:
    """The functions and every helper that they reach, each after those that it calls."""
    order: dict[Any, None] = {}
    for root in roots:
        called = (value for value in globals_used(root).values() if isinstance(value, FunctionType))
        order |= dict.fromkeys([*call_order(*(f for f in called if not is_primitive(f))), root])
    return list(order)


def specialise(function: Any, precision: str, callee_of: Callable[[Any, str], Any]) -> FunctionType:
    """The same code for one precision, calling what `callee_of` makes of each function."""
    scope = function.__globals__ | {"LANES": LANES[precision]}
    for name, value in globals_used(function).items():
        if isinstance(value, FunctionType):
            scope[name] = callee_of(value, precision)
    return renamed(function, scope, f"{function.__name__}_{precision}")


def renamed(function: Any, scope: dict[str, Any], name: str) -> FunctionType:
    copy = FunctionType(function.__code__, scope, name, function.__defaults__)
    copy.__qualname__ = name
    return copy


@cache
def source_hash(*engine_files: str) -> str:
    """Of the kernels, and of the files here that a backend compiles them with."""
    kernels = sorted(ENGINE.with_name("_kernels").rglob("*.py"))
    digest = hashlib.sha256()
    for path in *kernels, *(ENGINE / name for name in engine_files):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
