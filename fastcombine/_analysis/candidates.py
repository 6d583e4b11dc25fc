"""The methods that `compare` tries, from the simplest to the most flexible."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block, plain_block
from .._inputs.dataset import Dataset, Scorer
from .._inputs.faults import require_rows
from .._inputs.schema import Schema
from .._methods.base import Method
from .._methods.clusters import Cluster
from .._methods.gaussian_templates import GaussianTemplate
from .._methods.greedy import Greedy, GreedyFit
from .._methods.log_pool import LogPool
from .._methods.min_variance import MinVariance
from .._methods.model import Model, fit_model
from .._methods.ridge import RidgeStack
from .._methods.rules import NUMBER_RULES, Rule
from .._methods.templates import DecisionTemplate
from .._methods.votes import BKS, NaiveBayes, Vote
from .._scoring.blend import blend_scorer
from .._scoring.rules import ROW_RULES
from .metrics import Metric

MAX_RIDGE_INPUTS = 1024  # beyond this, its eigenvectors take longer than all the rest together
MEMBERS_AT_ONCE = 16  # for a scoring that keeps every prediction

Candidates = dict[str, Method[Any]]


def default_candidates(schema: Schema, metric: Metric) -> Candidates:
    problem = schema.problem
    rules = NUMBER_RULES if problem.is_regression else ROW_RULES
    candidates: Candidates = {"row_cluster" if x == "cluster" else x: Rule(x) for x in rules}
    candidates |= {
        "best_member": best_member(metric),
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


def best_member(metric: Metric) -> Greedy:
    """One step of greedy selection finds it sooner, where that minimises the same loss."""
    is_squared = metric.name.endswith("_mean_squared_error") and metric.problem.n_outputs == 1
    return Greedy(1) if is_squared or metric.name == "neg_log_loss" else BestMember(metric=metric)


@dataclass(frozen=True, eq=False, kw_only=True)
class BestMember(Greedy):
    metric: Metric

    def summariser(self, schema: Schema) -> None:
        return None

    def learn(self, data: Dataset) -> GreedyFit:
        n_members, lone = data.schema.n_members, replace(data.schema.loaded, n_members=1)
        as_it_is = blend_scorer(lone.problem, np.ones(1))
        step = n_members if self.metric.is_streamed else MEMBERS_AT_ONCE
        losses, reason = np.full(n_members, np.inf), f"{self.metric.title} is undefined"
        for first in range(0, n_members, step):
            members = range(first, min(first + step, n_members))
            scorers: dict[int, Scorer] = {
                x: partial(score_member, as_it_is, lone, x) for x in members
            }
            for member, tallies in self.metric.tallies(data, scorers).items():
                require_rows(len(tallies))
                try:
                    losses[member] = self.metric.loss(tallies)
                except ValueError as error:
                    reason = str(error)
        if not np.isfinite(losses).any():
            raise ValueError(f"No member can be scored: {reason}")
        return GreedyFit((np.arange(n_members) == np.nanargmin(losses)).astype(float))


def score_member(
    scorer: Scorer, schema: Schema, member: int, rows: Block, out: NDArray[Any]
) -> None:
    scorer(plain_block(schema, rows.arrays[0][:, member]), out)


def fit_candidate(method: Method[Any], data: Dataset) -> Model:
    model = fit_model(method, data)
    return replace(model, method=Greedy(1)) if isinstance(method, BestMember) else model
