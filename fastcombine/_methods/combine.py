"""Combining by a fixed rule, without training."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._inputs.arrays import as_source, is_dask, read_rows
from .._inputs.block import plain_block
from .._inputs.dataset import Dataset, Scorer, omits, open_source
from .._inputs.faults import BadValueError
from .._inputs.infer import infer_schema, infer_vote_schema
from .._inputs.parameters import as_cluster_counts, as_member_weights, check_choice, check_trim
from .._inputs.problem import CLASSIFICATION, MULTILABEL, REGRESSION, TASKS
from .._inputs.progress import track
from .._inputs.reader import Reader
from .._inputs.schema import Schema
from .._inputs.source import Source
from .._scoring.alone import score_as_classes, two_classes
from .._scoring.output import RAW
from .._scoring.quantiles import LinearPool, score_sorted
from .._scoring.ranks import ranks_of
from .._scoring.rules import ROW_RULES, rule_scorer
from .._summaries.base import Floats
from .base import members_without_weight

RULES = (*ROW_RULES, "rank_mean")
QUANTILE_RULES = "mean", "median", "trimmed_mean", "linear_pool"
WIDEST_ROW = 4096  # outputs; beyond this, a member's values are read as one long column


def combine(
    P: Any,
    rule: str = "mean",
    weights: Any = None,
    n_clusters: Any = 2,
    trim: float = 0.1,
    nan_policy: str = "raise",
    *,
    levels: Any = None,
    task: str | None = None,
    inputs: str = "probabilities",
    classes: Any = None,
    progress: bool = False,
) -> Any:
    """Combine the members' outputs by a rule that needs no training.

    Parameters
    ----------
    P : array, data frame, mapping or `PredictionFiles`
        Decision profiles (n, L, C), or numbers (n, L). Under "vote", (n, L) holds labels.
        With `task`, (n, L, K), or a mapping of arrays of any one shape.
    rule : str
        "mean", "median", "trimmed_mean", "min", "max", "product", "geometric_mean", "vote",
        "borda", "cluster" or "rank_mean". With `levels`: "mean", "median" or "trimmed_mean" at each
        level, or "linear_pool", the quantiles of the mixture of the members' distributions.
    weights : array of shape (L,) or mapping of name to weight, optional
        Non-negative. A member of weight 0 is ignored.
    n_clusters : int or sequence of int
        For "cluster": the number of clusters in each row, or one for each level.
    trim : float in [0, 0.5)
        For "trimmed_mean": the share of the members to cut from each end, rounded down.
    nan_policy : {"raise", "omit"}
        With "omit", each row uses the members that are present.
    levels : array of shape (Q,), optional
        Rising levels between 0 and 1, if P holds quantiles shaped (n, L, Q). The result never
        crosses. A member that lacks one level of a row is missing from that row.
    task : {"regression", "classification", "multilabel"}, optional
        With "regression" or "multilabel", each output is combined on its own.
    inputs : {"probabilities", "logits", "scores"}
        Logits become probabilities first. Without a truth, only "rank_mean" can combine scores.
    classes : array, optional
        The labels of unnamed class columns, or all the labels that votes may take.
    progress : bool

    Returns
    -------
    ndarray of shape (n, C) or (n,)
        Supports, with classes sorted. Those of "product", "geometric_mean", "vote" and "borda" are
        scaled to sum to 1. For (n, L) input, one number or label a row. With "regression" or
        "multilabel", the shape of one member's array.

    Examples
    --------
    >>> combine([[1, 1, 1, 1, 1, 1, 3]], "cluster")
    array([2.])
    >>> combine([["a", "a", "b"]], "vote")
    array(['a'], dtype='<U1')
    """
    check_choice("rule", rule, *RULES, "linear_pool")
    check_choice("task", task, None, *TASKS)
    check_trim(trim)
    shape = None
    if levels is None and task in (REGRESSION, MULTILABEL) and isinstance(P, Mapping):
        P, shape = without_extra_axes(P, keep_rows=rule == "rank_mean")
    source, counts, omit = open_source(P), as_cluster_counts(n_clusters), omits(nan_policy)
    inputs, levels = source.inputs_or(inputs), source.levels if levels is None else levels
    if inputs == "scores" and rule != "rank_mean":
        raise ValueError(
            f"The rule {rule!r} needs the members on one scale, and scores cannot be put on one "
            "without a truth. Use 'rank_mean', or fit RuleClassifier(inputs='scores')."
        )
    if levels is None:
        schema = schema_for(rule, source, task, classes, inputs)
    else:
        check_choice("With levels, rule", rule, *QUANTILE_RULES)
        check_choice("With levels, task", task, None, REGRESSION)
        schema = infer_schema(source, levels=levels)
    masses, unused = np.ones(schema.n_members), None
    if weights is not None:
        masses = as_member_weights(weights, schema.member_titles, schema.names is not None)
        unused = members_without_weight(masses)
    reader = Reader(schema, omit, unused, refuses_negatives=rule in ("product", "geometric_mean"))
    data = Dataset(source, reader)
    scorer = scorer_for(rule, masses, schema, counts, trim)
    with track(progress, rule):
        try:
            result = apply_rule(rule, data, scorer)
        except BadValueError as error:
            raise located(error, shape, source) from None
    return result if shape is None else result.reshape(shape)


def scorer_for(
    rule: str, masses: Floats, schema: Schema, counts: tuple[int, ...], trim: float
) -> Scorer:
    problem = schema.problem
    if rule == "linear_pool":
        return LinearPool(masses, problem)
    if problem.is_multilabel and rule == "vote":
        votes = rule_scorer(rule, masses, two_classes(schema).problem, RAW, counts, trim)
        return functools.partial(score_as_classes, votes)
    scorer = rule_scorer(rule.removeprefix("rank_"), masses, problem, RAW, counts, trim)
    return scorer if problem.levels is None else functools.partial(score_sorted, scorer)


def schema_for(rule: str, source: Source, task: str | None, classes: Any, inputs: str) -> Schema:
    if rule == "linear_pool":
        raise ValueError("The linear pool combines quantiles: give their levels=.")
    has_output_axis = source.first.table.has_output_axis
    if task is None and has_output_axis:
        is_lone_score = inputs != "probabilities" and source.first.table.widths[0] == 1
        task = source.task or (MULTILABEL if is_lone_score else CLASSIFICATION)
    if rule == "vote" and not has_output_axis and task in (None, CLASSIFICATION):
        return infer_vote_schema(source, classes, inputs)
    task = task or (REGRESSION if inputs == "probabilities" else MULTILABEL)
    if rule == "borda" and task != CLASSIFICATION:
        raise ValueError(
            "The Borda count ranks classes, so P must be shaped (rows, members, classes). For "
            "outputs that are each on their own, use 'rank_mean' or 'median'."
        )
    if rule == "vote" and task == REGRESSION:
        raise ValueError("Numbers cannot vote: use 'median', or leave out task= to vote on labels.")
    if rule == "rank_mean" and inputs == "logits" and task == MULTILABEL:
        inputs = "scores"  # a sigmoid keeps their order, until it rounds to 1
    return infer_schema(source, task, classes, inputs)


def apply_rule(rule: str, data: Dataset, scorer: Scorer) -> Any:
    schema = data.schema
    if rule == "vote" and schema.form in ("votes", "binary"):
        assert schema.problem.classes is not None
        return data.choices(scorer, schema.problem.classes)
    if rule != "rank_mean":
        return data.values(scorer)
    if not data.source.is_local:
        raise ValueError("rank_mean needs all the rows in one place: compute the Dask array first.")
    block = replace(plain_block(schema.loaded, ranks_of(data)), omit=data.reader.omit)
    result = np.empty((block.n_rows, schema.n_outputs), block.precision)
    scorer(block, result)
    return result if schema.has_output_axis else result[:, 0]


def without_extra_axes(
    members: Mapping[Any, Any], keep_rows: bool
) -> tuple[Mapping[Any, Any], tuple[int, ...] | None]:
    """Members with many outputs, such as volumes, as plain columns; and the shape that they had."""
    if any(hasattr(member, "columns") for member in members.values()):
        return members, None
    sources = {name: as_source(member) for name, member in members.items()}
    shapes = {name: tuple(source.shape) for name, source in sources.items()}
    shape = next(iter(shapes.values()), ())
    for name, own in shapes.items():
        if own != shape:
            raise ValueError(f"Member {name!r} has shape {own}; the first has {shape}.")
    if len(shape) < 2 or (len(shape) == 2 and 1 < shape[1] <= WIDEST_ROW):
        return members, None
    flat = (shape[0], -1) if keep_rows else (-1,)
    arrays = (x if is_dask(x) else read_rows(x, slice(None)) for x in sources.values())
    return {name: x.reshape(flat) for name, x in zip(sources, arrays, strict=True)}, shape


def located(error: BadValueError, shape: tuple[int, ...] | None, source: Source) -> ValueError:
    """Restate an error about a row of the flattened members as one about a place in them."""
    if shape is None or source.n_rows == shape[0]:
        return error
    place = tuple(map(int, np.unravel_index(error.row, shape)))
    return ValueError(f"At {place}, {error.subject}: {error.fault}")
