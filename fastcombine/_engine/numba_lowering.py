"""Lowers a kernel and its helpers to one LLVM module.

Left to itself, Numba optimises each helper, and again inside every caller, which triples the
time to compile. Here each helper is lowered once, by its annotations, and optimised only as part
of a finished kernel.
"""

import inspect
from functools import cache
from types import FunctionType
from typing import Any, get_args, get_origin

import llvmlite.binding as llvm
from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from .._kernels.language import Kernel, Layout, Vec
from . import signature
from .numba_simd import Emitter
from .numba_types import Dense, Vector


class Unoptimised(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout


def numba_type(kind: Any, precision: str) -> Any:
    real = getattr(types, precision)
    if isinstance(kind, Layout):
        items = {"int": types.int64, "code": types.int32, "double": types.float64}
        return Dense((items | {"real": real, "vec": Vector(real)})[kind.item], kind.ndim)
    if get_origin(kind) is tuple:
        items_ = [numba_type(signature.kind_of(item), precision) for item in get_args(kind)]
        return types.BaseTuple.from_types(items_)
    if signature.is_record(kind):
        fields = [numba_type(field, precision) for field in signature.fields_of(kind).values()]
        return types.BaseTuple.from_types(fields, kind)
    scalars = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
    return (scalars | {Vec: Vector(real), "wide": Vector(types.float64)})[kind]


def result_type(function: Any, precision: str) -> Any:
    return numba_type(signature.kind_of(function.__annotations__["return"]), precision)


def declared_type(function: Any, precision: str) -> Any:
    parameters = (numba_type(kind, precision) for kind in signature.fields_of(function).values())
    return result_type(function, precision)(*parameters)


def rebind(function: Any, scope: dict[str, Any], name: str) -> FunctionType:
    copy = FunctionType(function.__code__, scope, name)
    copy.__qualname__ = name
    return copy


@cache
def as_intrinsic(function: Any, precision: str) -> Any:
    """What compiled code calls in place of a primitive or a helper."""

    def emit_primitive(context: Any, builder: Any, called: Any, args: Any) -> Any:
        emitter = Emitter(context, builder, Vector(getattr(types, precision)), called.args)
        return getattr(emitter, function.__name__)(*args) or context.get_dummy_value()

    def emit_call(context: Any, builder: Any, called: Any, args: Any) -> Any:
        return context.call_internal(builder, lower(function, precision).fndesc, called, args)

    def typer(_: Any, *kinds: Any) -> Any:
        if signature.is_primitive(function):
            return result_type(function, precision)(*kinds), emit_primitive
        return declared_type(function, precision), emit_call

    context = inspect.Parameter("_", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = inspect.signature(function).parameters.values()
    vars(typer)["__signature__"] = inspect.Signature([context, *parameters])
    return intrinsic(typer)


@cache
def lower(function: Any, precision: str) -> Any:
    scope = {"__name__": function.__module__, "LANES": signature.LANES[precision]}
    for name, value in signature.globals_used(function).items():
        is_code = isinstance(value, FunctionType)
        scope.setdefault(name, as_intrinsic(value, precision) if is_code else value)
    flags = compiler.Flags()
    flags.no_rewrites = flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model, flags.nrt = "numpy", False
    kinds = declared_type(function, precision)
    copy = rebind(function, scope, f"{function.__name__}_{precision}")
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = Unoptimised(cpu_target.target_context.codegen(), copy.__name__)
    return compiler.compile_extra(
        *contexts, copy, kinds.args, kinds.return_type, flags, {}, library
    )


def link_kernel(kernel: Kernel, precision: str, library: Any) -> Any:
    """Add a kernel to a library, and return Numba's description of it."""
    *helpers, lowered = (lower(function, precision) for function in signature.call_order(kernel))
    module = llvm.parse_assembly(lowered.library.get_llvm_str())
    for helper in helpers:
        module.link_in(llvm.parse_assembly(helper.library.get_llvm_str()))
    for helper in helpers:
        module.get_function(helper.fndesc.llvm_func_name).linkage = "internal"
    library._final_module.link_in(module)
    for part in *helpers, lowered:
        for builtin in part.library._linking_libraries:
            library.add_linking_library(builtin)
    return lowered.fndesc
