"""Combining by a fixed rule, without training."""

import functools
from typing import Any

import numpy as np

from .._inputs.block import profile_block
from .._inputs.dataset import Dataset, Scorer, omits, open_source
from .._inputs.infer import infer_schema, infer_vote_schema
from .._inputs.parameters import as_levels, as_member_weights, check_choice, check_trim
from .._inputs.progress import track
from .._inputs.reader import Reader
from .._scoring.output import RAW
from .._scoring.ranks import ranks_of
from .._scoring.rules import ROW_RULES, rule_scorer

RULES = (*ROW_RULES, "rank_mean")


def combine(
    P: Any,
    rule: str = "mean",
    weights: Any = None,
    n_clusters: Any = 2,
    trim: float = 0.1,
    nan_policy: str = "raise",
    *,
    classes: Any = None,
    progress: bool = False,
) -> Any:
    """Combine the members' outputs by a rule that needs no training.

    Parameters
    ----------
    P : array, data frame, mapping or `PredictionFiles`
        Decision profiles (n, L, C), or numbers (n, L). Under "vote", (n, L) holds labels.
    rule : str
        "mean", "median", "trimmed_mean", "min", "max", "product", "geometric_mean", "vote",
        "borda", "cluster" or "rank_mean".
    weights : array of shape (L,) or mapping of name to weight, optional
        Non-negative. A member of weight 0 is ignored.
    n_clusters : int or sequence of int
        For "cluster": the number of clusters in each row, or one for each level.
    trim : float in [0, 0.5)
        For "trimmed_mean": the share of the members to cut from each end, rounded down.
    nan_policy : {"raise", "omit"}
        With "omit", each row uses the members that are present.
    classes : array, optional
        The labels of unnamed class columns, or all the labels that votes may take.
    progress : bool

    Returns
    -------
    ndarray of shape (n, C) or (n,)
        Supports, with classes sorted. Those of "product", "geometric_mean", "vote" and "borda" are
        scaled to sum to 1. For (n, L) input, one number or label a row.

    Examples
    --------
    >>> combine([[1, 1, 1, 1, 1, 1, 3]], "cluster")
    array([2.])
    >>> combine([["a", "a", "b"]], "vote")
    array(['a'], dtype='<U1')
    """
    check_choice("rule", rule, *RULES)
    check_trim(trim)
    levels, omit, source = as_levels(n_clusters), omits(nan_policy), open_source(P)
    has_classes = source.first.table.has_class_axis
    if rule == "borda" and not has_classes:
        raise ValueError(
            "The Borda count ranks classes, so P must be shaped (rows, members, classes)."
        )
    if rule == "vote" and not has_classes:
        schema = infer_vote_schema(source, classes)
    else:
        schema = infer_schema(source, "classification" if has_classes else "regression", classes)
    given, unused = None, None
    if weights is not None:
        given = tuple(as_member_weights(weights, schema.member_names, schema.n_members).tolist())
        unused = np.equal(given, 0)
    takes_logs = rule in ("product", "geometric_mean")
    data = Dataset(source, Reader(schema, omit, unused, refuses_negatives=takes_logs))
    shape = schema.n_members, schema.n_classes

    with track(progress, rule):
        if rule == "rank_mean":
            return mean_ranks(data, cached_scorer("mean", given, *shape, levels, trim))
        scorer = cached_scorer(rule, given, *shape, levels, trim)
        if has_classes:
            return data.score(scorer, schema.n_classes)
        return data.score(scorer, None, schema.classes)


@functools.lru_cache(maxsize=16)
def cached_scorer(
    rule: str,
    weights: tuple[float, ...] | None,
    n_members: int,
    n_classes: int,
    levels: tuple[int, ...],
    trim: float,
) -> Scorer:
    """Making a scorer takes longer than scoring a few rows with it."""
    masses = np.ones(n_members) if weights is None else np.array(weights)
    return rule_scorer(rule, masses, n_classes, RAW, levels, trim)


def mean_ranks(data: Dataset, mean: Scorer) -> Any:
    if not data.source.is_local:
        raise ValueError("rank_mean needs all the rows in one place: compute the Dask array first.")
    block = profile_block(ranks_of(data))
    block.omit = data.reader.omit
    result = np.empty((block.n_rows, data.schema.n_classes), block.precision)
    mean(block, result)
    return result[:, 0] if data.schema.classes is None else result
