"""The loss of forecasts that are quantiles."""

from typing import Any

import numpy as np

from .._engine.launch import run
from .._engine.spans import Job
from .._inputs.block import READABLE
from .._inputs.floats import as_doubles, as_floats
from .._inputs.parameters import as_quantile_levels
from .._inputs.reader import count_block_rows, precision_of
from .._inputs.source import make_batch
from .._kernels.forecasts.interval_score import interval_scores
from .._summaries.base import Floats


def weighted_interval_score(quantiles: Any, y: Any, levels: Any) -> Floats:
    """Return each row's weighted interval score: twice its mean pinball loss over the levels.

    Lower is better, and for the median alone it is the absolute error. A row with NaN scores NaN.

    Parameters
    ----------
    quantiles : array or data frame of shape (n, Q), or the members' quantiles, (n, L, Q)
    y : array of shape (n,)
    levels : array of shape (Q,)
        Rising, and between 0 and 1.

    Returns
    -------
    ndarray of shape (n,), or (n, L)

    Examples
    --------
    >>> weighted_interval_score([[1.0, 2.0, 3.0]], [5.0], [0.25, 0.5, 0.75])
    array([2.66666667])
    """
    taus, batch = np.array(as_quantile_levels(levels)), make_batch(quantiles, y, None)
    table, truth, precision = batch.table, batch.y, precision_of(batch.table)
    widths = table.widths if table.has_output_axis else (len(table.widths),)
    if set(widths) != {len(taus)}:
        raise ValueError(f"quantiles has {table.describe()}, but there are {len(taus)} levels.")
    if truth is None or truth.widths != (1,):
        raise ValueError("y must hold one number for each row.")
    scores, step = np.empty((table.n_rows, len(widths))), count_block_rows(sum(widths), False)
    for start in range(0, table.n_rows, step):
        rows = slice(start, start + step)
        values = as_floats(table.matrix(rows), READABLE[precision][:1], "quantiles")
        targets = as_doubles(truth.matrix(rows), "y")
        run(
            interval_scores,
            Job(precision, len(values), 3 * sum(widths)),
            quantiles=np.ascontiguousarray(values).reshape(-1, len(widths), len(taus)),
            truth=np.ascontiguousarray(targets[:, 0]),
            levels=taus,
            scores=scores[rows],
        )
    return scores if table.has_output_axis else scores[:, 0]
