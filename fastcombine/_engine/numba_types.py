"""Teaches Numba the two types of the kernel language: vectors, and bare C-ordered arrays.

Numba's own arrays would test every index for wrap-around and could not hold vectors.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
)

INT32, INT64 = ir.IntType(32), ir.IntType(64)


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
    array = cgutils.create_struct_proxy(kinds[0])(context, builder, value=args[0])
    if isinstance(kinds[1], types.BaseTuple):
        typed = zip(cgutils.unpack_tuple(builder, args[1]), kinds[1], strict=True)
        indices = [context.cast(builder, value, kind, types.int64) for value, kind in typed]
    else:
        indices = [context.cast(builder, args[1], kinds[1], types.int64)]
    data, shape = array.data, cgutils.unpack_tuple(builder, array.shape)
    if len(indices) > len(shape):
        data = builder.bitcast(data, context.get_value_type(kinds[0].item.item).as_pointer())
        shape.append(INT64(kinds[0].item.lanes))

    offset, size = INT64(0), INT64(1)
    for index, extent in zip(indices, shape, strict=True):
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, index, extent)
        offset = builder.add(builder.mul(offset, extent), index)
        size = builder.mul(size, extent)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, builder.add(offset, INT64(width - 1)), size)
    return builder.gep(data, [offset], inbounds=True)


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
        # Fusing a multiply with an add is the one liberty taken with floating point.
        return getattr(builder, instruction)(a, b, flags=["contract"])

    type_callable(function)(lambda _: result)
    for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *operands)(lower)


for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    define_operator(getattr(operator, name), instruction)
    define_operator(getattr(operator, f"i{name}"), instruction)
for name, instruction in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    define_operator(getattr(operator, name), instruction)
