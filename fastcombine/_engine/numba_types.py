"""Teaches Numba the two types of the kernel language: vectors, and bare C-ordered arrays.

Numba's own arrays would test every index for wrap-around and could not hold vectors.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.extending import (
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
)

INT32, INT64 = ir.IntType(32), ir.IntType(64)
DATA, SHAPE = range(2)  # the fields of a `Dense`


class Vector(types.Type):
    def __init__(self, item: Any) -> None:
        self.item, self.lanes = item, 256 // item.bitwidth
        super().__init__(f"Vector({item})")


class Mask(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Mask({lanes})")


class Dense(types.Type):
    def __init__(self, item: Any, ndim: int) -> None:
        self.item, self.ndim = item, ndim
        super().__init__(f"Dense({item}, {ndim})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        item = manager.lookup(vector.item).get_value_type()
        super().__init__(manager, vector, ir.VectorType(item, vector.lanes))


@register_model(Mask)
class MaskModel(models.PrimitiveModel):
    def __init__(self, manager: Any, mask: Mask) -> None:
        super().__init__(manager, mask, ir.VectorType(ir.IntType(1), mask.lanes))


@register_model(Dense)
class DenseModel(models.StructModel):
    def __init__(self, manager: Any, array: Dense) -> None:
        shape = types.UniTuple(types.int64, array.ndim)
        super().__init__(manager, array, [("data", types.CPointer(array.item)), ("shape", shape)])


make_attribute_wrapper(Dense, "shape", "shape")


def call_by_name(builder: Any, name: str, result: Any, *args: Any) -> Any:
    module, kind = builder.module, ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(module.globals.get(name) or ir.Function(module, kind, name), args)


def shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(INT32, len(lanes)), lanes))


def broadcast(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if kind == vector:
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.item), INT32(0))
    return shuffle(builder, first, empty, [0] * vector.lanes)


def locate(context: Any, builder: Any, kinds: Any, args: Any, width: int = 1) -> Any:
    """A pointer to ``args[0][args[1]]``, from which `width` items will be touched."""
    (array, index), (array_kind, index_kind) = args[:2], kinds[:2]
    typed = [(index, index_kind)]
    if isinstance(index_kind, types.BaseTuple):
        typed = [(builder.extract_value(index, at), kind) for at, kind in enumerate(index_kind)]
    indices = [context.cast(builder, value, kind, types.int64) for value, kind in typed]
    data = builder.extract_value(array, DATA)
    shape = [builder.extract_value(array, [SHAPE, axis]) for axis in range(array_kind.ndim)]
    if len(indices) > len(shape):
        data = builder.bitcast(data, context.get_value_type(array_kind.item.item).as_pointer())
        shape.append(INT64(array_kind.item.lanes))

    offset, size = INT64(0), INT64(1)
    for index, extent in zip(indices, shape, strict=True):
        offset = builder.add(builder.mul(offset, extent), index)
        size = builder.mul(size, extent)
    if getattr(config, "BOUNDSCHECK", False):
        last = builder.add(offset, INT64(width - 1))
        check_bounds(context, builder, [*indices, last], [*shape, size])
    return builder.gep(data, [offset], inbounds=True)


def check_bounds(context: Any, builder: Any, indices: list[Any], extents: list[Any]) -> None:
    is_outside = ir.IntType(1)(0)
    for index, extent in zip(indices, extents, strict=True):
        is_outside = builder.or_(is_outside, builder.icmp_unsigned(">=", index, extent))
    with builder.if_then(is_outside, likely=False):
        context.call_conv.return_user_exc(builder, IndexError, ("An index is out of bounds.",))


@type_callable(operator.getitem)
def type_getitem(_: Any) -> Callable[..., Any]:
    return lambda array, index: array.item if isinstance(array, Dense) else None


@type_callable(operator.setitem)
def type_setitem(_: Any) -> Callable[..., Any]:
    return lambda array, index, value: types.none if isinstance(array, Dense) else None


@lower_builtin(operator.getitem, Dense, types.Any)
def getitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(locate(context, builder, signature.args, args))


class VolatileStore(ir.StoreInstr):
    """Otherwise LLVM turns ``x[i] = minimum(x[i], y)`` into a masked store, which is very slow."""

    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("store", "store volatile", 1)


@lower_builtin(operator.setitem, Dense, types.Any, types.Any)
def setitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = context.cast(builder, args[2], signature.args[2], signature.args[0].item)
    pointer = locate(context, builder, signature.args, args)
    store = builder.store(value, pointer)
    if isinstance(signature.args[0].item, Vector):
        store.__class__ = VolatileStore
    return context.get_dummy_value()


def vector_among(kinds: Any) -> Vector | None:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def define_operator(function: Any, instruction: str) -> None:
    compares = not instruction.startswith("f")

    def result(a: Any, b: Any) -> Any:
        vector = vector_among((a, b))
        return Mask(vector.lanes) if vector and compares else vector

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = vector_among(signature.args)
        assert vector is not None
        a = broadcast(context, builder, args[0], signature.args[0], vector)
        b = broadcast(context, builder, args[1], signature.args[1], vector)
        if compares:
            return builder.fcmp_ordered(instruction, a, b)
        return getattr(builder, instruction)(a, b)

    type_callable(function)(lambda _: result)
    for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *operands)(lower)


for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    define_operator(getattr(operator, name), instruction)
    define_operator(getattr(operator, f"i{name}"), instruction)
for name, instruction in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    define_operator(getattr(operator, name), instruction)
