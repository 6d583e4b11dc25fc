"""The types of kernels. `primitives.py` has the operations on them.

A kernel is a function ``(start, stop, ...) -> int`` that handles one span of rows. It returns
``stop``, or a row at or shortly before the first one that it could not accept. It allocates
nothing, raises nothing and never sees a Python object. Arrays are C-ordered, take one index per
axis, and have no slices and no negative indices. ``//`` and ``%`` are for integers from 0 up, and
a step that is not a literal must be positive.

Each kernel is compiled for two precisions. *Real* is float32 in one and float64 in the other.
"""

from collections.abc import Callable
from typing import Annotated, Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Kernel = Callable[..., int]
Function = TypeVar("Function", bound=Callable[..., Any])
Index = int | tuple[int, ...]
Mask = NDArray[np.bool_]

LANES = 8  # reals in a Vec; the backends make it 4 in the float64 build
WIDE_LANES = 4
INFINITY = float("inf")


class Vec:
    """32 bytes of reals. Arithmetic is lane by lane, and a scalar operand is broadcast.

    A comparison gives a mask, which may only be the first argument of `where`.
    """

    __array_ufunc__ = None  # makes NumPy's scalars leave the arithmetic to this class

    def __init__(self, lanes: NDArray[Any]) -> None:
        self.lanes = lanes

    def __repr__(self) -> str:
        return f"Vec({self.lanes})"

    def operand(self, other: "Vec | float") -> Any:
        return other.lanes if isinstance(other, Vec) else self.lanes.dtype.type(other)

    def __add__(self, other: "Vec | float") -> "Vec":
        return Vec(self.lanes + self.operand(other))

    def __sub__(self, other: "Vec | float") -> "Vec":
        return Vec(self.lanes - self.operand(other))

    def __rsub__(self, other: float) -> "Vec":
        return Vec(self.operand(other) - self.lanes)

    def __mul__(self, other: "Vec | float") -> "Vec":
        return Vec(self.lanes * self.operand(other))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: "Vec") -> "Vec":
        return Vec(self.lanes / other.lanes)

    def __lt__(self, other: "Vec") -> Mask:
        return self.lanes < other.lanes

    def __le__(self, other: "Vec") -> Mask:
        return self.lanes <= other.lanes

    def __eq__(self, other: Any) -> Any:
        return self.lanes == other.lanes


class Array(Protocol, Generic[Item]):
    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, index: Any, /) -> Item: ...
    def __setitem__(self, index: Any, value: Item, /) -> None: ...


class ArrayKind(NamedTuple):
    """What a backend needs to know of an array."""

    item: str
    ndim: int


Wide = Annotated[Vec, "wide"]  # four float64 in either build, for sums

Ints = Annotated[Array[int], ArrayKind("int", 1)]
Ints2 = Annotated[Array[int], ArrayKind("int", 2)]
Codes = Annotated[Array[int], ArrayKind("code", 1)]  # int32
Codes2 = Annotated[Array[int], ArrayKind("code", 2)]
Reals = Annotated[Array[float], ArrayKind("real", 1)]
Reals2 = Annotated[Array[float], ArrayKind("real", 2)]
Reals3 = Annotated[Array[float], ArrayKind("real", 3)]
Doubles = Annotated[Array[float], ArrayKind("double", 1)]
Doubles2 = Annotated[Array[float], ArrayKind("double", 2)]
Doubles3 = Annotated[Array[float], ArrayKind("double", 3)]
Vecs = Annotated[Array[Vec], ArrayKind("vec", 1)]
Vecs2 = Annotated[Array[Vec], ArrayKind("vec", 2)]

KERNELS: list[Kernel] = []
NEVER_INLINED: set[object] = set()
FILL_REGISTERS: set[object] = set()


def kernel(function: Function) -> Function:
    """Mark an entry point. The functions that it calls need no mark."""
    KERNELS.append(function)
    return function


def never_inlined(function: Function) -> Function:
    """Mark a long helper, so that it is compiled once and not again in each of its callers."""
    NEVER_INLINED.add(function)
    return function


def fills_registers(function: Function) -> Function:
    """Mark a loop that needs every vector register. GCC would spill some if it inlined that."""
    FILL_REGISTERS.add(function)
    return function
