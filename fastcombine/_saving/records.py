"""The records of the model format, each under the name that docs/model-format.md gives it.

A record's fields are those that its class declares. Adding one with a default keeps the format;
renaming or removing one needs a new version, and a migration.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any

from .._analysis.auto import Auto, AutoFit
from .._analysis.comparison import Comparison
from .._analysis.diversity import Conduct, Diversity
from .._analysis.importance import Importance
from .._inputs.problem import Problem
from .._inputs.schema import Schema, ScoreMaps
from .._methods import votes
from .._methods.base import Fit
from .._methods.clusters import Cluster, ClusterFit
from .._methods.covariance import ErrorCovariance
from .._methods.gaussian_templates import GaussianFit, GaussianTemplate
from .._methods.greedy import Greedy, GreedyFit
from .._methods.log_pool import LogPool, LogPoolFit
from .._methods.min_variance import MinVariance, MinVarianceFit, NuPath
from .._methods.model import Model
from .._methods.online import Online, OnlineFit
from .._methods.ridge import RidgeFit, RidgeStack
from .._methods.rules import Rule
from .._methods.stack import Stack
from .._methods.stack_classes import ClassStackFit
from .._methods.stack_numbers import NumberStackFit
from .._methods.templates import DecisionTemplate, TemplateFit, TemplateSummariser, TemplateSummary
from .._metrics.decision import Decision
from .._online.experts import Expert
from .._online.ledger import Ledger
from .._online.state import State
from .._solvers.hierarchy import Hierarchy
from .._solvers.temperature import Calibration
from .._summaries.agreement import Agreement
from .._summaries.base import CheckRows, Total
from .._summaries.counted import Counted
from .._summaries.errors import ErrorMoments
from .._summaries.groups import GroupedMoments, GroupErrorMoments
from .._summaries.moments import Moments
from .._summaries.votes import CountPatterns, CountVotes, PatternCounts, VoteCounts


@dataclass(frozen=True)
class Saved:
    """A model, and its estimator's parameters if it had one, which may since have been changed."""

    model: Model
    parameters: dict[str, Any] | None = None


RECORDS: dict[str, Any] = {
    "estimator": Saved,
    "error_covariance": ErrorCovariance,
    "diversity": Diversity,
    "comparison": Comparison,
    "importance": Importance,
    "hierarchy": Hierarchy,
    "nu_path": NuPath,
    "model": Model,
    "input": Schema,
    "problem": Problem,
    "score_maps": ScoreMaps,
    "auto": Auto,
    "auto_fit": AutoFit,
    "bks": votes.BKS,
    "bks_fit": votes.BKSFit,
    "cluster": Cluster,
    "cluster_fit": ClusterFit,
    "decision_template": DecisionTemplate,
    "decision_template_fit": TemplateFit,
    "gaussian_template": GaussianTemplate,
    "gaussian_template_fit": GaussianFit,
    "greedy": Greedy,
    "greedy_fit": GreedyFit,
    "log_pool": LogPool,
    "log_pool_fit": LogPoolFit,
    "min_variance": MinVariance,
    "min_variance_fit": MinVarianceFit,
    "naive_bayes": votes.NaiveBayes,
    "naive_bayes_fit": votes.NaiveBayesFit,
    "online": Online,
    "online_fit": OnlineFit,
    "online_state": State,
    "expert": Expert,
    "ledger": Ledger,
    "ridge_stack": RidgeStack,
    "ridge_stack_fit": RidgeFit,
    "rule": Rule,
    "rule_fit": Fit,
    "stack": Stack,
    "class_stack_fit": ClassStackFit,
    "number_stack_fit": NumberStackFit,
    "decision": Decision,
    "vote": votes.Vote,
    "vote_fit": votes.VoteFit,
    "counted": Counted,
    "total": Total,
    "total_pass": CheckRows,
    "moments": Moments,
    "moments_pass": ErrorMoments,
    "grouped_moments": GroupedMoments,
    "grouped_moments_pass": GroupErrorMoments,
    "templates": TemplateSummary,
    "templates_pass": TemplateSummariser,
    "calibration": Calibration,
    "votes": VoteCounts,
    "votes_pass": CountVotes,
    "patterns": PatternCounts,
    "patterns_pass": CountPatterns,
    "conduct": Conduct,
    "agreement": Agreement,
}
RECORD_NAMES = {kind: name for name, kind in RECORDS.items()}
REPORTS = (ErrorCovariance, Diversity, Comparison, Importance, Hierarchy, NuPath)


def attributes_of(kind: Any) -> dict[str, str]:
    """For each field of a record, the attribute that holds it."""
    names = kind._fields if issubclass(kind, tuple) else [x.name for x in dataclasses.fields(kind)]
    return {name.removeprefix("_"): name for name in names}


def restore(name: str, fields: dict[str, Any]) -> Any:
    if name not in RECORDS:
        raise ValueError("it holds an unknown type")
    kind, attributes = RECORDS[name], attributes_of(RECORDS[name])
    values = {attributes[field]: value for field, value in fields.items()}
    if kind is not ErrorCovariance:
        return kind(**values)
    stats = ErrorCovariance()  # whose constructor takes only its parameters
    vars(stats).update(values)
    return stats
