"""The vocabulary of kernels: their types, and the primitives that each backend supplies.

A kernel is a function ``(start, stop, ...) -> int`` that handles one span of rows. It returns
``stop``, or a row at or shortly before the first one that it could not accept. It allocates
nothing, raises nothing and never sees a Python object. Arrays are C-ordered, take one index per
axis, and have no slices and no negative indices.

Each kernel is compiled for two precisions. *Real* below is float32 in one and float64 in the
other. The primitives are declared here and defined in `_engine/numba_simd.py` and `_engine/simd.h`.
"""

from collections.abc import Callable
from typing import Annotated, Generic, NamedTuple, Protocol, TypeVar

Item = TypeVar("Item")
Kernel = Callable[..., int]
Index = int | tuple[int, ...]

LANES = 8  # reals in a Vec; the backends make it 4 in the float64 build
WIDE_LANES = 4
INFINITY = float("inf")


class Vec(Protocol):
    """32 bytes of reals. Arithmetic is lane by lane, and a scalar operand is broadcast.

    A comparison gives a mask, which may only be the first argument of `where`.
    """

    def __add__(self, other: "Vec | float") -> "Vec": ...
    def __radd__(self, other: float) -> "Vec": ...
    def __sub__(self, other: "Vec | float") -> "Vec": ...
    def __rsub__(self, other: float) -> "Vec": ...
    def __mul__(self, other: "Vec | float") -> "Vec": ...
    def __rmul__(self, other: float) -> "Vec": ...
    def __truediv__(self, other: "Vec") -> "Vec": ...
    def __lt__(self, other: "Vec") -> object: ...
    def __le__(self, other: "Vec") -> object: ...
    def __gt__(self, other: "Vec") -> object: ...
    def __ge__(self, other: "Vec") -> object: ...


class Array(Protocol, Generic[Item]):
    shape: tuple[int, ...]

    def __getitem__(self, index: Index) -> Item: ...
    def __setitem__(self, index: Index, value: Item) -> None: ...


class Layout(NamedTuple):
    """What a backend needs to know of an array."""

    item: str
    ndim: int


Wide = Annotated[Vec, "wide"]  # four float64 in either build, for sums

Ints = Annotated[Array[int], Layout("int", 1)]
Ints2 = Annotated[Array[int], Layout("int", 2)]
Codes = Annotated[Array[int], Layout("code", 1)]  # int32
Codes2 = Annotated[Array[int], Layout("code", 2)]
Reals = Annotated[Array[float], Layout("real", 1)]
Reals2 = Annotated[Array[float], Layout("real", 2)]
Reals3 = Annotated[Array[float], Layout("real", 3)]
Doubles = Annotated[Array[float], Layout("double", 1)]
Doubles2 = Annotated[Array[float], Layout("double", 2)]
Doubles3 = Annotated[Array[float], Layout("double", 3)]
Vecs = Annotated[Array[Vec], Layout("vec", 1)]
Vecs2 = Annotated[Array[Vec], Layout("vec", 2)]

KERNELS: list[Kernel] = []


def kernel(function: Kernel) -> Kernel:
    """Mark an entry point. The functions that it calls need no mark."""
    KERNELS.append(function)
    return function


def primitive(function: Item) -> Item:
    """Mark a declaration whose body each backend supplies."""
    return function


@primitive
def splat(value: float) -> Vec:
    """The value in every lane."""


@primitive
def splat_wide(value: float) -> Wide:
    """The value in four float64 lanes."""


@primitive
def load(array: Array[float], index: Index) -> Vec:
    """The `LANES` values that start at an index, as reals."""


@primitive
def store(array: Array[float], index: Index, value: Vec) -> None:
    """Write `LANES` reals from an index on."""


@primitive
def load_wide(array: Array[float], index: Index) -> Wide:
    """The four values that start at an index, as float64."""


@primitive
def widen_lanes(array: Array[Vec], index: Index) -> Wide:
    """Four reals of an array of vectors, as float64; the last index is the first lane."""


@primitive
def store_wide(array: Array[float], index: Index, value: Wide) -> None:
    """Write four float64 from an index on."""


@primitive
def get_lane(array: Array[Vec], index: Index) -> float:
    """One real of an array of vectors; the last index is the lane."""


@primitive
def set_lane(array: Array[Vec], index: Index, value: float) -> None:
    """Write one real of an array of vectors; the last index is the lane."""


@primitive
def store_low(array: Array[float], index: Index, value: Vec) -> None:
    """Write the first half of the lanes."""


@primitive
def store_high(array: Array[float], index: Index, value: Vec) -> None:
    """Write the second half of the lanes."""


@primitive
def fetch(address: int, narrow: int) -> Vec:
    """`LANES` values from the caller's memory. Narrow ones are half as wide as a real."""


@primitive
def fetch_halves(low: int, high: int, narrow: int) -> Vec:
    """Half a vector from each of two addresses."""


@primitive
def fetch_one(address: int, narrow: int) -> float:
    """One value from the caller's memory."""


@primitive
def prefetch(address: int) -> None:
    """Ask for a cache line. Any address is allowed."""


@primitive
def zip_low(a: Vec, b: Vec) -> Vec:
    """Within each half, interleave the first lanes of `a` and `b`."""


@primitive
def zip_high(a: Vec, b: Vec) -> Vec:
    """Within each half, interleave the last lanes of `a` and `b`."""


@primitive
def where(mask: object, a: Vec, b: Vec) -> Vec:
    """`a` in the lanes where a comparison of two vectors holds, else `b`."""


@primitive
def minimum(a: Vec, b: Vec) -> Vec:
    """The smaller in each lane; `b` where either is NaN."""


@primitive
def maximum(a: Vec, b: Vec) -> Vec:
    """The larger in each lane; `b` where either is NaN."""


@primitive
def absolute(a: Vec) -> Vec:
    """Each lane without its sign."""


@primitive
def root(a: Vec) -> Vec:
    """The square root of each lane."""


@primitive
def highest_bits(a: Vec, b: Vec) -> Vec:
    """The larger bit pattern in each 32 bits: negatives and NaN top every positive number."""


@primitive
def binary_exponent(a: Vec) -> Vec:
    """floor(log2(a)) for positive, normal lanes."""


@primitive
def power_of_two(exponent: Vec) -> Vec:
    """2 ** exponent for whole exponents whose result is normal."""


@primitive
def total(a: Vec) -> float:
    """The sum of the lanes of a `Vec` or a `Wide`, in float64."""


@primitive
def totals(a: Wide, b: Wide, c: Wide, d: Wide) -> Wide:
    """The sums of four vectors' lanes, as one vector."""
