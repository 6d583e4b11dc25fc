"""Combining by a fixed rule, without training."""

from typing import Any

import numpy as np

from .._inputs.block import profile_block
from .._inputs.dataset import Dataset, omits, open_source
from .._inputs.infer import infer_schema, infer_vote_schema
from .._inputs.parameters import as_levels, as_member_weights, check_choice, check_trim
from .._inputs.progress import track
from .._inputs.reader import Reader
from .._scoring.output import RAW
from .._scoring.ranks import ranks_of
from .._scoring.rules import ROW_RULES, rule_scorer
from .._scoring.shortcuts import Job, Shortcuts

RULES = (*ROW_RULES, "rank_mean")
SHORTCUTS = Shortcuts()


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

    def plan() -> Job:
        return plan_rule(P, rule, weights, n_clusters, trim, nan_policy, classes)

    if rule == "rank_mean":
        with track(progress, rule):
            return mean_ranks(plan())
    # The classes of hard votes depend on the values, so a call on them cannot be repeated.
    is_hard_vote = rule == "vote" and getattr(P, "ndim", None) != 3
    if progress or is_hard_vote or classes is not None or hasattr(weights, "keys"):
        with track(progress, rule):
            return plan().run()
    exact_weights = None if weights is None else np.asarray(weights).tolist()
    return SHORTCUTS.score(P, repr((rule, exact_weights, n_clusters, trim, nan_policy)), plan)


def plan_rule(
    P: Any, rule: str, weights: Any, n_clusters: Any, trim: float, nan_policy: str, classes: Any
) -> Job:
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
    masses = np.ones(schema.n_members)
    if weights is not None:
        masses = as_member_weights(weights, schema.member_names, schema.n_members)
    reader = Reader(schema, omit, None if masses.all() else masses == 0)
    reader.refuses_negatives = rule in ("product", "geometric_mean")
    scorer = rule_scorer(rule.removeprefix("rank_"), masses, schema.n_classes, RAW, levels, trim)
    if has_classes:
        return Job(Dataset(source, reader), scorer, schema.n_classes)
    return Job(Dataset(source, reader), scorer, None, schema.classes)


def mean_ranks(job: Job) -> Any:
    data, mean = job.data, job.scorer
    if not data.source.is_local:
        raise ValueError("rank_mean needs all the rows in one place: compute the Dask array first.")
    block = profile_block(ranks_of(data))
    block.omit = data.reader.omit
    result = np.empty((block.n_rows, data.schema.n_classes), block.precision)
    mean(block, result)
    return result[:, 0] if data.schema.classes is None else result
