"""The members' outputs as they were given: their shape and names, but not yet their meaning."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import as_source, dtype_of, frame_names, frame_sources, is_frame, read_rows

EXPECTED = (
    "P must be ordered (rows, members) or (rows, members, classes), or be a mapping of name to "
    "one member's array, such as dict(enumerate(arrays))."
)


@dataclass(slots=True)
class Table:
    """Sources whose columns, laid side by side, are each member's columns in turn."""

    sources: list[Any]
    dtypes: list[np.dtype[Any]]
    n_rows: int
    widths: tuple[int, ...]  # columns for each member
    has_class_axis: bool
    names: tuple[str, ...] | None = None
    class_names: tuple[list[Any] | None, ...] | None = None  # for each member, if any has them
    is_numbered: bool = False  # whether it came from data frames, whose numbering may be names

    @property
    def holds_floats(self) -> bool:
        return any(dtype.kind == "f" for dtype in self.dtypes)

    @property
    def holds_text(self) -> bool:
        return any(dtype.kind in "OSTU" for dtype in self.dtypes)

    def describe(self) -> str:
        shape = (self.n_rows, len(self.widths), self.widths[0])
        return f"shape {shape if self.has_class_axis else shape[:2]}"

    def with_sources(self, sources: list[Any]) -> "Table":
        return replace(self, sources=sources, n_rows=sources[0].shape[0])

    def head(self, n_rows: int) -> NDArray[Any]:
        """The first rows as one matrix."""
        parts = [read_rows(source, slice(n_rows)) for source in self.sources]
        return np.hstack([part.reshape(len(part), math.prod(part.shape[1:])) for part in parts])


def as_table(P: Any) -> Table:
    if type(P) is np.ndarray:
        return from_array(P)
    if isinstance(P, Mapping):
        return from_mapping(P)
    if is_frame(P):
        if getattr(P.columns, "nlevels", 1) == 2:
            return from_mapping({name: P[name] for name in P.columns.unique(0)})
        names, sources = frame_names(P), frame_sources(P)
        return assemble(sources, (1,) * P.shape[1], False, names, None, names is None)
    if isinstance(P, list | tuple) and any(getattr(item, "shape", ()) for item in P[:1]):
        raise ValueError(f"A list of arrays could hold either rows or members. {EXPECTED}")
    return from_array(as_source(P))


def from_array(source: Any) -> Table:
    shape = tuple(source.shape)
    if len(shape) not in (2, 3) or 0 in shape[1:]:
        raise ValueError(f"P has shape {shape}. {EXPECTED}")
    widths = (math.prod(shape[2:]),) * shape[1]
    return Table([source], [checked_dtype(source)], shape[0], widths, len(shape) == 3)


def from_mapping(members: Mapping[Any, Any]) -> Table:
    sources, widths, class_names = [], [], []
    n_rows = index = None
    for name, member in members.items():
        parts = frame_sources(member) if is_frame(member) else [as_source(member)]
        shape = tuple(member.shape if is_frame(member) else parts[0].shape)
        if len(shape) not in (1, 2) or 0 in shape[1:]:
            raise ValueError(f"Member {name!r} has shape {shape}, not (rows,) or (rows, classes).")
        if n_rows not in (None, shape[0]):
            raise ValueError(f"Member {name!r} has {shape[0]} rows; the others have {n_rows}.")
        if hasattr(member, "iloc"):
            if index is not None and is_reordered(member.index, index):
                raise ValueError(
                    f"Member {name!r} has the others' index in another order. Rows are matched "
                    "by position: reindex it first."
                )
            index = member.index
        n_rows = shape[0]
        sources += parts
        widths.append(math.prod(shape[1:]))
        class_names.append(frame_names(member) if is_frame(member) and widths[-1] > 1 else None)
    # Beside columns named 1 and 2, those named 0 and 1 are classes too, and not just a count.
    if any(names and not isinstance(names[0], str) for names in class_names):
        pairs = zip(class_names, members.values(), strict=True)
        class_names = [
            list(member.columns) if hasattr(member, "iloc") and is_frame(member) else names
            for names, member in pairs
        ]
    is_numbered = all(map(is_frame, members.values()))
    named = tuple(class_names) if any(class_names) else None
    return assemble(
        sources, tuple(widths), max(widths, default=1) > 1, list(members), named, is_numbered
    )


def is_reordered(index: Any, other: Any) -> bool:
    return not index.equals(other) and bool(index.isin(other).all())


def assemble(
    sources: list[Any],
    widths: tuple[int, ...],
    has_class_axis: bool,
    names: list[Any] | None,
    class_names: tuple[list[Any] | None, ...] | None,
    is_numbered: bool,
) -> Table:
    if not sources:
        raise ValueError("P has no members.")
    texts = tuple(map(str, names)) if names else None
    if texts and len(set(texts)) < len(texts):
        raise ValueError(f"Two members are named {Counter(texts).most_common(1)[0][0]!r}.")
    dtypes = [checked_dtype(source) for source in sources]
    return Table(
        sources,
        dtypes,
        sources[0].shape[0],
        widths,
        has_class_axis,
        texts,
        class_names,
        is_numbered,
    )


def checked_dtype(source: Any) -> np.dtype[Any]:
    dtype = dtype_of(source)
    if dtype.kind == "O" and isinstance(source, np.ndarray):
        head = source[:256].ravel()[:4096].tolist()
        if any(isinstance(value, float) and value % 1 > 0 for value in head):
            return np.dtype(np.float64)
    if dtype.kind == "c":
        raise ValueError("Complex data not supported: P must hold real numbers or labels.")
    if dtype.kind not in "fiubOSTU":
        raise ValueError(f"P must hold real numbers or labels, not {dtype}.")
    return dtype
