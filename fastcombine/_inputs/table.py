"""The members' outputs as they were given: their shape and names, but not yet their meaning."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Converted, as_source, dtype_of, read_rows
from .frames import (
    FEW_VALUES,
    as_frame,
    column_names,
    columns_of,
    common_index,
    frame_sources,
    given_names,
    index_of,
)

EXPECTED = (
    "P must be ordered (rows, members), (rows, members, classes) or (rows, members, outputs), or "
    "be a mapping of name to one member's array, such as dict(enumerate(arrays))."
)


@dataclass(slots=True)
class Table:
    """Sources whose columns, laid side by side, are each member's columns in turn.

    The truth is a table with one member.
    """

    sources: list[Any]
    dtypes: list[np.dtype[Any]]
    n_rows: int
    widths: tuple[int, ...]  # columns for each member
    has_output_axis: bool
    names: tuple[str, ...] | None = None
    output_names: tuple[list[Any] | None, ...] | None = None  # for each member, if any has them
    is_numbered: bool = False  # whether it came from data frames, whose numbering may be names
    index: Any = None

    @property
    def holds_floats(self) -> bool:
        return any(dtype.kind == "f" for dtype in self.dtypes)

    @property
    def holds_text(self) -> bool:
        return any(dtype.kind in "OSTU" for dtype in self.dtypes)

    def describe(self) -> str:
        shape = (self.n_rows, len(self.widths), self.widths[0])
        return f"shape {shape if self.has_output_axis else shape[:2]}"

    def with_sources(self, sources: list[Any]) -> "Table":
        return replace(self, sources=sources, n_rows=sources[0].shape[0], index=None)

    def matrix(self, rows: slice) -> NDArray[Any]:
        """Some rows with their columns side by side."""
        parts = []
        for source in self.sources:
            part = read_rows(source, rows)
            parts.append(part.reshape(len(part), math.prod(part.shape[1:])))
        return parts[0] if len(parts) == 1 else np.hstack(parts)


def as_table(P: Any) -> Table:
    if isinstance(P, np.ndarray):
        return from_array(as_source(P))
    if isinstance(P, Mapping) and not hasattr(P, "tocsr"):  # one sparse format is a dict
        return from_mapping(P)
    if (frame := as_frame(P)) is not None:
        return from_frame(frame)
    if isinstance(P, list | tuple) and any(getattr(item, "shape", ()) for item in P[:1]):
        raise ValueError(f"A list of arrays could hold either rows or members. {EXPECTED}")
    return replace(from_array(as_source(P)), index=index_of(P))


def from_array(source: Any) -> Table:
    shape = tuple(source.shape)
    if len(shape) not in (2, 3):
        advice = " One row keeps its axis, as in P[:1] or frame.iloc[:1]." * (len(shape) == 1)
        raise ValueError(f"P has shape {shape}. Reshape your data: {EXPECTED}{advice}")
    if 0 in shape[1:]:
        raise ValueError(f"P has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    widths = (math.prod(shape[2:]),) * shape[1]
    return Table([source], [checked_dtype(source)], shape[0], widths, len(shape) == 3)


def from_frame(frame: Any) -> Table:
    if hasattr(frame, "iloc") and frame.columns.nlevels == 2:
        return from_mapping({name: frame[name] for name in frame.columns.unique(0)})
    names, sources = given_names(frame), frame_sources(frame)
    if not sources:
        raise ValueError("P has no members.")
    if any(map(is_nested, sources)):
        titles = as_names(column_names(frame))
        return from_mapping(dict(zip(titles, columns_of(frame), strict=True)))
    return Table(
        sources,
        [checked_dtype(source) for source in sources],
        frame.shape[0],
        (1,) * frame.shape[1],
        has_output_axis=False,
        names=as_names(names) if names else None,
        is_numbered=names is None,
        index=index_of(frame),
    )


def is_nested(source: Any) -> bool:
    """Whether a table's column holds a list or a record in each row."""
    if isinstance(source, Converted):
        return len(source.shape) > 1 or as_frame(source.column) is not None
    return type(source) is not np.ndarray and as_frame(source) is not None


def from_member(member: Any, title: str) -> Table:
    """One member's outputs, or the truth."""
    if type(member) is np.ndarray and member.ndim == 1 and member.dtype.kind in "fiub":
        return Table([as_source(member)], [member.dtype], len(member), (1,), False)
    frame, names = as_frame(member), None
    if frame is None:
        if isinstance(member, list) and member and isinstance(member[0], list | tuple | set):
            refuse_ragged(member, title)
        sources = [as_source(member)]
        shape = tuple(sources[0].shape)
    else:
        sources, shape, names = frame_sources(frame), frame.shape, given_names(frame)
        if shape[1] == 1 and len(sources[0].shape) > 1:  # one column of lists
            shape, names = sources[0].shape, None
    if len(shape) not in (1, 2) or 0 in shape[1:]:
        advice = " For one row, put its value in a list." * (not shape)
        raise ValueError(f"{title} has shape {shape}, not (rows,) or (rows, outputs).{advice}")
    width = math.prod(shape[1:])
    if sum(math.prod(source.shape[1:]) for source in sources) != width:
        raise ValueError(f"{title} has a column of lists beside other columns.")
    return Table(
        sources,
        [checked_dtype(source, title) for source in sources],
        shape[0],
        (width,),
        has_output_axis=len(shape) == 2,
        output_names=(names,) if names else None,
        is_numbered=frame is not None,
        index=index_of(member),
    )


def refuse_ragged(rows: list[Any], title: str) -> None:
    if isinstance(rows[0], set) or len({np.size(row) for row in rows}) > 1:
        raise ValueError(
            f"The rows of {title} differ in length. Give several labels as a matrix of 0 and 1, "
            "as scikit-learn's MultiLabelBinarizer makes."
        )


def from_mapping(members: Mapping[Any, Any]) -> Table:
    if not members:
        raise ValueError("P has no members.")
    if (stacked := stack_few(list(members.values()))) is not None:
        return replace(from_array(stacked), names=as_names(list(members)))
    parts: list[Table] = []
    index = None
    for name, member in members.items():
        part = from_member(member, f"Member {name!r}")
        if parts and part.n_rows != parts[0].n_rows:
            raise ValueError(
                f"Member {name!r} has {part.n_rows} rows; the others have {parts[0].n_rows}."
            )
        index = common_index(index, part.index, f"Member {name!r}")
        parts.append(part)
    output_names = [part.output_names[0] if part.output_names else None for part in parts]
    # Beside columns named 1 and 2, those named 0 and 1 are classes too, and not just a count.
    if any(names and not isinstance(names[0], str) for names in output_names):
        for at, part in enumerate(parts):
            if part.is_numbered and part.index is not None and not output_names[at]:
                output_names[at] = list(range(part.widths[0]))
    widths = tuple(part.widths[0] for part in parts)
    return Table(
        [source for part in parts for source in part.sources],
        [dtype for part in parts for dtype in part.dtypes],
        parts[0].n_rows,
        widths,
        has_output_axis=max(widths) > 1,
        names=as_names(list(members)),
        output_names=tuple(output_names) if any(output_names) else None,
        is_numbered=all(part.is_numbered for part in parts),
        index=index,
    )


def stack_few(members: list[Any]) -> NDArray[Any] | None:
    """Small arrays of floats that are all alike, as one."""
    first = members[0]
    if type(first) is not np.ndarray or first.dtype.kind != "f" or first.ndim not in (1, 2):
        return None
    if not 0 < first.size * len(members) <= FEW_VALUES or first.shape[1:] == (1,):
        return None
    kind = first.shape, first.dtype
    if any(type(x) is not np.ndarray or (x.shape, x.dtype) != kind for x in members):
        return None
    return np.ascontiguousarray(np.array(members).swapaxes(0, 1))


def as_names(names: list[Any]) -> tuple[str, ...]:
    texts = tuple(map(str, names))
    if len(set(texts)) < len(texts):
        raise ValueError(f"Two members are named {Counter(texts).most_common(1)[0][0]!r}.")
    return texts


def checked_dtype(source: Any, title: str = "P") -> np.dtype[Any]:
    dtype = dtype_of(source)
    if dtype.kind == "O" and isinstance(source, np.ndarray):
        head = source[:256].ravel()[:4096].tolist()
        if any(isinstance(value, float) and value % 1 > 0 for value in head):
            return np.dtype(np.float64)
    if dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {title} must hold real numbers or labels.")
    if dtype.kind not in "fiubOSTU":
        raise ValueError(f"{title} must hold real numbers or labels, not {dtype}.")
    return dtype
