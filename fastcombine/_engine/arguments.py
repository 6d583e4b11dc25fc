"""What a wrapper may pass to a kernel in place of an array."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray


class StandIn:
    """The kernel sees an array, and so the type checker is shown one."""

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def shape(self) -> tuple[int, ...]: ...
        def __getitem__(self, index: Any, /) -> Any: ...
        def __setitem__(self, index: Any, value: Any, /) -> None: ...


class Borrowed(StandIn):
    """A table of addresses. It keeps alive the arrays that they point into."""

    __slots__ = ("addresses", "owners")

    def __init__(self, addresses: NDArray[np.int64], owners: list[NDArray[Any]]) -> None:
        self.addresses, self.owners = addresses, owners


class Zeros(StandIn):
    """An array that the engine allocates."""

    __slots__ = ("extents", "size")

    def __init__(self, *extents: int) -> None:
        self.extents, self.size = extents, math.prod(extents)


class Scratch(Zeros):
    """Each worker has its own, and finds in it what its last span left."""

    __slots__ = ()


class Summed(Zeros):
    """A float64 result. Each span has its own, and the engine adds them up."""

    __slots__ = ()


class Kept(Zeros):
    """A float64 result. Each span has its own, and they come back stacked."""

    __slots__ = ()
