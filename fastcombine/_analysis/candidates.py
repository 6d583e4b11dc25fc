"""The methods that `compare` tries, from the simplest to the most flexible."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block, plain_block
from .._inputs.dataset import Dataset
from .._inputs.faults import require_rows
from .._inputs.schema import Schema
from .._methods.base import Method
from .._methods.clusters import Cluster
from .._methods.gaussian_templates import GaussianTemplate
from .._methods.greedy import Greedy, GreedyFit
from .._methods.log_pool import LogPool
from .._methods.min_variance import MinVariance
from .._methods.model import fit_model
from .._methods.ridge import RidgeStack
from .._methods.rules import NUMBER_RULES, Rule
from .._methods.selection import kernel_for
from .._methods.stack import Stack
from .._methods.templates import DecisionTemplate
from .._methods.votes import BKS, NaiveBayes, Vote
from .._metrics.metric import Metric, Predictor, outputs_of
from .._scoring.blend import blend_scorer
from .._scoring.rules import ROW_RULES
from .._summaries.base import Floats
from .comparison import BEST_MEMBER

MAX_RIDGE_INPUTS = 1024  # beyond this, its eigenvectors take longer than all the rest together
MEMBERS_AT_ONCE = 16  # for a scoring that keeps every prediction

Candidates = dict[str, Method[Any]]


def default_candidates(schema: Schema, scoring: Any, cv: Any = 5) -> Candidates:
    problem = schema.problem
    rules = NUMBER_RULES if problem.is_regression else ROW_RULES
    candidates: Candidates = {"row_cluster" if x == "cluster" else x: Rule(x) for x in rules}
    candidates |= {
        BEST_MEMBER: BestMember(scoring=scoring),
        "weighted_vote": Vote("log_odds"),
        "cluster": Cluster(),
        "greedy": Greedy(),
        "greedy_brier": Greedy(loss="brier"),
        "log_pool": LogPool(),
        "min_variance_shared": MinVariance(penalty="gini", nu="cv", per_output=False),
        "min_variance": MinVariance(),
        "min_variance_gini": MinVariance(penalty="gini", nu="cv"),
        "min_variance_entropy": MinVariance(penalty="entropy", nu="cv"),
        "templates": DecisionTemplate(),
        "gaussian_templates": GaussianTemplate(),
        "naive_bayes": NaiveBayes(),
        "ridge": RidgeStack(),
        "bks": BKS(),
        "stack": Stack(scoring, cv if isinstance(cv, Integral) else 5),
    }
    is_idle = {
        "borda": not problem.is_classification,
        "greedy_brier": problem.is_regression,
        "min_variance_shared": problem.n_truth_columns == 1,
        "ridge": schema.n_cells // problem.n_truth_columns > MAX_RIDGE_INPUTS,
    }
    return {
        name: method
        for name, method in candidates.items()
        if problem.task in method.tasks and not is_idle.get(name)
    }


@dataclass(frozen=True, eq=False)
class BestMember(Greedy):
    """One step of greedy selection, with no need to hold all the rows for any metric."""

    def summariser(self, schema: Schema) -> None:
        return None

    def learn(self, data: Dataset) -> GreedyFit:
        metric = Metric.of(self.scoring, data)
        if kernel_for(metric) is not None or (metric.is_squared and data.schema.n_outputs == 1):
            fit = fit_model(Greedy(1, scoring=self.scoring), data).fit
            assert isinstance(fit, GreedyFit)
            return fit
        losses = member_losses(data, metric)
        if not np.isfinite(losses).any():
            raise ValueError(f"No member can be scored by {metric.title}.")
        return GreedyFit((np.arange(len(losses)) == np.nanargmin(losses)).astype(float))


def member_losses(data: Dataset, metric: Metric) -> Floats:
    """NaN for a member that the metric cannot judge, unless it can judge none."""
    n_members = data.schema.n_members
    step, losses = n_members if metric.is_streamed else MEMBERS_AT_ONCE, np.full(n_members, np.nan)
    faults = []
    for first in range(0, n_members, step):
        members = range(first, min(first + step, n_members))
        predictors = {x: Predictor(partial(score_member, x)) for x in members}
        for member, tallies in metric.tallies(data, predictors).items():
            require_rows(len(tallies))
            try:
                losses[member] = metric.loss(tallies)
            except ValueError as error:
                faults.append(error)
    if len(faults) == n_members:
        raise faults[0]
    return losses


def own_outputs(rows: Block, members: slice = slice(None)) -> NDArray[Any]:
    """Shaped (row, member, output): what a blend of each member alone would give."""
    values, problem = rows.arrays[0][:, members], rows.schema.problem
    if not problem.is_classification:
        return values
    alone = plain_block(replace(rows.schema, n_members=1), values.reshape(-1, problem.n_outputs))
    return outputs_of(blend_scorer(problem, np.ones(1)), alone).reshape(values.shape)


def score_member(member: int, rows: Block, out: NDArray[Any]) -> None:
    out[:] = own_outputs(rows, slice(member, member + 1))[:, 0]
