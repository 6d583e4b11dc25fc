"""Finds the value that stopped a kernel, and says what is wrong with it."""

import numpy as np

from .._kernels.tile import SLACK
from .block import Block
from .reader import BadValueError, Reader
from .schema import SPARE_CELLS


def explain(block: Block, first: int, reader: Reader) -> Exception:
    schema = block.schema
    cells = block.cells[:-SPARE_CELLS]
    used = cells < schema.n_cells
    members = cells[used] // schema.n_classes
    for row in range(first, block.n_rows):
        if block.weight.size and block.weight[row] == 0:
            continue
        values = np.concatenate([np.ravel(array[row]) for array in block.arrays])[used]
        values = values.astype(float)
        absent = np.isin(members, members[~np.isfinite(values)])
        faults = []
        if absent.any() and not block.omit:
            at = np.argmin(np.isfinite(values))
            found = "NaN or missing" if np.isnan(values[at]) else "infinity"
            faults.append((members[at], f"the value is {found}. {reader.missing_advice}"))
        values[absent] = 0
        outside = (values < -SLACK) | (values > 1 + SLACK)
        if schema.form in ("profiles", "flat", "binary") and outside.any():
            at = np.argmax(outside)
            advice = "Probabilities lie in [0, 1]: convert logits or percentages first."
            faults.append((members[at], f"{values[at]:g} is not a probability. {advice}"))
        if reader.refuses_negatives and (values < 0).any():
            at = np.argmax(values < 0)
            faults.append((members[at], f"{values[at]:g} is negative, so it has no logarithm."))
        sums = np.bincount(members, values)
        uneven = (sums != 0) & (np.abs(sums - 1) > schema.sum_tolerance)
        if schema.form == "flat" and uneven.any():
            faults.append(
                (
                    np.argmax(uneven),
                    f"its {schema.n_classes} columns sum to {sums[np.argmax(uneven)]:g}, not 1. "
                    "Flat input holds member after member; otherwise reshape it to (rows, members, "
                    "classes). Pass votes as integers; if y lacks a class, give classes=.",
                )
            )
        if faults:
            member, fault = faults[0]
            return BadValueError(
                block.offset + row, int(member), f"member {schema.member_title(member)}", fault
            )
        if absent.all() and not block.target.size:
            return BadValueError(
                block.offset + row, None, "P", "every member that counts is missing."
            )
    return RuntimeError(f"A kernel stopped at row {block.offset + first} for no known reason.")
