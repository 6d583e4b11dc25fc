"""The combiners that `compare` tries, from the simplest to the most flexible."""

from .._combiners.base import Combiner
from .._combiners.clusters import ClusterClassifier, ClusterRegressor
from .._combiners.greedy import GreedyClassifier, GreedyRegressor
from .._combiners.log_pool import LogPoolClassifier
from .._combiners.min_variance import MinVarianceClassifier, MinVarianceRegressor
from .._combiners.ridge import RidgeStackClassifier, RidgeStackRegressor
from .._combiners.rules import NUMBER_RULES, RuleClassifier, RuleRegressor
from .._combiners.templates import DecisionTemplateClassifier, GaussianTemplateClassifier
from .._combiners.votes import BKSClassifier, NaiveBayesClassifier, VoteClassifier
from .._inputs.schema import Schema
from .._scoring.rules import ROW_RULES

MAX_RIDGE_INPUTS = 1024  # beyond this, its eigenvectors take longer than all the rest together


def default_candidates(schema: Schema) -> dict[str, Combiner]:
    rule_type, rules = (
        (RuleRegressor, NUMBER_RULES) if schema.classes is None else (RuleClassifier, ROW_RULES)
    )
    candidates: dict[str, Combiner] = {
        "row_cluster" if rule == "cluster" else rule: rule_type(rule) for rule in rules
    }
    if schema.classes is None:
        candidates |= {
            "best_member": GreedyRegressor(n_steps=1),
            "cluster": ClusterRegressor(),
            "greedy": GreedyRegressor(),
            "min_variance": MinVarianceRegressor(),
            "min_variance_gini": MinVarianceRegressor(penalty="gini", nu="cv"),
            "min_variance_entropy": MinVarianceRegressor(penalty="entropy", nu="cv"),
            "ridge": RidgeStackRegressor(),
        }
    else:
        candidates |= {
            "best_member": GreedyClassifier(n_steps=1),
            "weighted_vote": VoteClassifier("log_odds"),
            "cluster": ClusterClassifier(),
            "greedy": GreedyClassifier(),
            "greedy_brier": GreedyClassifier(loss="brier"),
            "log_pool": LogPoolClassifier(),
            "min_variance": MinVarianceClassifier(),
            "min_variance_gini": MinVarianceClassifier(penalty="gini", nu="cv"),
            "min_variance_entropy": MinVarianceClassifier(penalty="entropy", nu="cv"),
            "templates": DecisionTemplateClassifier(),
            "gaussian_templates": GaussianTemplateClassifier(),
            "naive_bayes": NaiveBayesClassifier(),
            "ridge": RidgeStackClassifier(),
            "bks": BKSClassifier(),
        }
    if schema.n_cells > MAX_RIDGE_INPUTS:
        del candidates["ridge"]
    return candidates
