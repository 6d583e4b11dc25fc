"""Finds the value that stopped a kernel, and says what is wrong with it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .._kernels.rows.tile import SLACK
from .block import Block
from .faults import BadValueError
from .reader import Reader, name_of
from .schema import SPARE_CELLS

NOT_A_PROBABILITY = (
    "is not a probability, which lies in [0, 1]. For logits or percentages, ranks or margins, pass "
    "inputs='logits' or inputs='scores'."
)


def explain(block: Block, first: int, reader: Reader) -> Exception:
    schema = block.schema
    cells = block.cells[:-SPARE_CELLS]
    used = cells < schema.n_cells
    for row in range(first, block.n_rows):
        if block.weight.size and block.weight[row] == 0:
            continue
        values = np.concatenate([np.ravel(array[row]) for array in block.arrays])[used]
        for member, fault in faults_in(values.astype(float), cells[used], block, reader):
            subject = "P" if member is None else f"member {schema.member_title(member)}"
            return BadValueError(block.offset + row, member, subject, fault)
    return RuntimeError(f"A kernel stopped at row {block.offset + first} for no known reason.")


def faults_in(
    values: NDArray[np.float64], cells: NDArray[np.int64], block: Block, reader: Reader
) -> Iterator[tuple[int | None, str]]:
    schema, problem = block.schema, block.schema.problem
    members, outputs = np.divmod(cells, schema.n_outputs)
    is_missing = ~np.isfinite(values) if problem.inputs == "probabilities" else np.isnan(values)
    if is_missing.any() and not block.omit:
        at = is_missing.argmax()
        yield int(members[at]), f"the value is {name_of(values[at])}. {reader.missing_advice}"
    is_alone = problem.are_outputs_apart and not block.target.size
    is_absent = is_missing if is_alone else np.isin(members, members[is_missing])
    values[is_absent] = 0

    if problem.inputs == "probabilities" and not problem.is_regression and schema.form != "votes":
        for at in np.flatnonzero((values < -SLACK) | (values > 1 + SLACK)):
            yield int(members[at]), f"{values[at]:g} {NOT_A_PROBABILITY}"
        sums = np.bincount(members, values)
        is_uneven = (sums != 0) & (np.abs(sums - 1) > schema.sum_tolerance)
        for member in np.flatnonzero(is_uneven & (schema.form == "flat")).tolist():
            yield (
                member,
                f"its {schema.n_outputs} columns sum to {sums[member]:g}, not 1. Flat input holds "
                "member after member; otherwise reshape it to (rows, members, classes). If y "
                "lacks a class, give classes=.",
            )
    if reader.refuses_negatives and problem.is_regression:
        for at in np.flatnonzero(values < 0):
            yield int(members[at]), f"{values[at]:g} is negative, so it has no logarithm."
    if not block.target.size and (bare := set(outputs) - set(outputs[~is_absent])):
        which = (
            "" if is_absent.all() else f" for {problem.output_noun} {problem.outputs[min(bare)]!r}"
        )
        yield None, f"every member is missing{which}."
