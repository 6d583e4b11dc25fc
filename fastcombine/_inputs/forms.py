"""Tells which form a classifier's (rows, columns) input has: votes, one class, or all of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .floats import as_doubles
from .labels import ContinuousLabelsError
from .matching import split_names
from .source import Batch, Source
from .table import Table

HEAD_ROWS = 256


def detect_form(source: Source, labels: NDArray[Any], inputs: str) -> str:
    table = source.first.table
    if table.has_output_axis:
        return "profiles"
    is_named = bool(table.names and split_names(table.names, labels.tolist()))
    if inputs != "probabilities":
        # Names such as lgb_0 and lgb_1 are as likely to be two seeds of one model.
        if len(labels) > 2 or (is_named and labels.dtype.kind in "OSTU"):
            return "flat"
        with np.errstate(over="ignore"):
            refuse_groups(np.exp(head_of(source.first)), "are logarithms of shares that sum to 1")
        return "binary"
    if not table.holds_floats or table.holds_text:
        return "votes"
    head = head_of(source.first)
    if are_float_votes(source, head, labels):
        return "votes"
    if len(labels) > 2 or (is_named and has_paired_columns(table, head, labels)):
        return "flat"
    refuse_groups(head, "sum to 1")
    return "binary"


def refuse_groups(head: NDArray[np.float64], fact: str) -> None:
    if width := group_width(head):
        n_columns = head.shape[1]
        raise ValueError(
            f"Each {width} columns of P {fact}, so they look like one member's classes, not like "
            f"{n_columns} members. Reshape P to (rows, {n_columns // width}, {width}), or give "
            "classes= if y lacks a class. If they are members, pass np.stack([1 - P, P], axis=-1)."
        )


def are_float_votes(source: Source, head: NDArray[np.float64], labels: NDArray[Any]) -> bool:
    """Whether floats are all labels, and cannot as well be probabilities."""
    if labels.dtype.kind not in "iuf" or not np.isin(head[~np.isnan(head)], labels).all():
        return False
    try:
        votes = source.votes()
    except ContinuousLabelsError:
        return False
    if not np.isin(votes, (0, 1)).all():
        return True
    return len(labels) > 2 and not sum_to_one(head, len(labels))


def has_paired_columns(table: Table, head: NDArray[np.float64], labels: NDArray[Any]) -> bool:
    """Whether columns named for two classes are those, and not two members with such names."""
    columns = split_names(table.names or (), labels.tolist()) or []
    by_member = np.argsort([member for member, _ in columns], kind="stable")
    return labels.dtype.kind in "OSTU" or sum_to_one(head[:, by_member], 2)


def group_width(head: NDArray[np.float64]) -> int | None:
    """A width at which the columns form groups that sum to 1 or are all zero."""
    return next((x for x in range(2, head.shape[1] + 1) if sum_to_one(head, x)), None)


def sum_to_one(head: NDArray[np.float64], width: int) -> bool:
    if head.shape[1] % width:
        return False
    with np.errstate(invalid="ignore"):
        sums = head.reshape(len(head), head.shape[1] // width, width).sum(axis=2)
    sums = sums[np.isfinite(sums) & (sums != 0)]
    return bool(sums.size and np.all(np.abs(sums - 1) <= 0.0051 * min(width, 6)))


def head_of(batch: Batch) -> NDArray[np.float64]:
    """A few of the first rows that count."""
    rows, kept = slice(HEAD_ROWS), np.ones(min(HEAD_ROWS, batch.table.n_rows), bool)
    if batch.weight is not None:
        starts = range(0, batch.table.n_rows, 2**16)
        found = (x + np.flatnonzero(batch.weight.matrix(slice(x, x + 2**16))) for x in starts)
        first = next((int(counted[0]) for counted in found if counted.size), 0)
        rows = slice(first, first + HEAD_ROWS)
        kept = batch.weight.matrix(rows)[:, 0] != 0
    return as_doubles(batch.table.matrix(rows)[kept], "P")
