"""Which members say the same thing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._inputs.block import Block
from .._inputs.dataset import Dataset, omits, open_source
from .._inputs.faults import require_rows
from .._inputs.infer import infer_schema
from .._inputs.problem import CLASSIFICATION, Problem
from .._inputs.progress import track
from .._inputs.reader import Reader
from .._inputs.schema import Schema
from .._methods.score_maps import with_score_maps
from .._scoring.alone import two_classes
from .._summaries.agreement import Agreement
from .._summaries.base import Floats, Summary, add_up
from .._summaries.counted import Counted, count
from .._summaries.errors import ErrorMoments
from .._summaries.limits import Size, refuse_oversized
from .._summaries.moments import Moments
from . import measures

BIAS_LEVEL = 0.01  # the chance of flagging any member of an unbiased ensemble


@dataclass(frozen=True)
class Conduct(Summary):
    """How the members' votes agree, if they vote, and how their errors do, if they are known."""

    agreement: Agreement | None
    errors: Moments | None

    @property
    def total_weight(self) -> float:
        if self.errors is not None:
            return float(self.errors.count[0])
        assert self.agreement is not None
        return self.agreement.total_weight

    def __add__(self, other: "Conduct") -> "Conduct":
        agreement = self.agreement and other.agreement and self.agreement + other.agreement
        return Conduct(agreement, self.errors and other.errors and self.errors + other.errors)

    def scaled(self, factor: float) -> "Conduct":
        agreement = self.agreement and self.agreement.scaled(factor)
        return Conduct(agreement, self.errors and self.errors.scaled(factor))


@dataclass(frozen=True, repr=False)
class Diversity:
    """The report that `diversity` returns. Print it for a summary."""

    _schema: Schema
    _summary: Counted[Conduct]
    _has_truth: bool

    @cached_property
    def _agreement(self) -> Agreement | None:
        return self._summary.in_rows().agreement

    @cached_property
    def _errors(self) -> Moments | None:
        return self._summary.in_rows().errors

    @property
    def members(self) -> list[str]:
        """The members' names, or their positions as text."""
        return self._schema.member_titles

    @property
    def count(self) -> float:
        """The total weight of the rows."""
        return self._summary.total_weight

    @cached_property
    def pairwise(self) -> dict[str, Floats]:
        """Each pairwise measure as an L × L matrix; NaN where a pair's value is undefined."""
        matrices: dict[str, Floats] = {}
        if self._agreement and self._has_truth:
            matrices |= measures.pairwise_measures(self._agreement)
        if self._agreement and self._errors:
            matrices["label_disagreement"] = self._agreement.differ / self._agreement.total_weight
        if self._errors and self._has_truth:
            matrices["error_correlation"] = measures.error_correlation(
                self._errors, self._schema.problem
            )
        return matrices

    @cached_property
    def overall(self) -> dict[str, float]:
        """The mean over pairs of each pairwise measure, and the measures of the whole ensemble."""
        values = {name: measures.mean_over_pairs(matrix) for name, matrix in self.pairwise.items()}
        if self._agreement and self._has_truth:
            values |= measures.ensemble_measures(self._agreement)
        if self._errors:
            losses = measures.loss_measures(self._errors)
            values |= losses if self._has_truth else {"ambiguity": losses["ambiguity"]}
        return values

    @property
    def error_rates(self) -> Floats:
        """The share of the rows on which each classifier is wrong."""
        if self._agreement is None or not self._has_truth:
            raise ValueError("Error rates need classifiers and the truth.")
        return 1 - np.diag(self._agreement.both_right) / self._agreement.total_weight

    @cached_property
    def biased(self) -> list[str]:
        """The members whose mean error differs from 0, at the 1% level over all the tests."""
        if self._errors is None or not self._has_truth:
            return []
        p_values = measures.bias_p_values(self._errors) * len(self.members)
        return [name for name, p in zip(self.members, p_values, strict=True) if p < BIAS_LEVEL]

    @property
    def likeness(self) -> str | None:
        """The name of the pairwise measure by which `redundant_pairs` ranks."""
        names = "error_correlation", "correlation", "label_disagreement"
        return next((name for name in names if name in self.pairwise), None)

    def redundant_pairs(self, count: int = 5) -> list[tuple[str, str, float]]:
        """The most alike pairs of members, each with its value of `likeness`."""
        if self.likeness is None:
            return []
        firsts, seconds = np.triu_indices(len(self.members), 1)
        values = self.pairwise[self.likeness][firsts, seconds]
        order = np.argsort(
            values if self.likeness == "label_disagreement" else -values, kind="stable"
        )
        names, kept = self.members, order[~np.isnan(values[order])][:count]
        return [(names[firsts[at]], names[seconds[at]], float(values[at])) for at in kept]

    def merge(self, other: "Diversity") -> "Diversity":
        """Return the report on the rows of both."""
        self._schema.check_same(other._schema)
        if self._has_truth != other._has_truth or (self._errors is None) != (other._errors is None):
            raise ValueError("Cannot merge reports that were made from different kinds of input.")
        return Diversity(self._schema, self._summary + other._summary, self._has_truth)

    def __repr__(self) -> str:
        n_rows = self._summary.in_rows().total_weight
        lines = [f"Diversity of {len(self.members)} members on {n_rows:,.0f} rows"]
        lines += [f"  {name:<22} {value:>10.4g}" for name, value in self.overall.items()]
        if pairs := self.redundant_pairs():
            lines.append(f"Most redundant pairs, by {self.likeness}")
            lines += [f"  {value:.4f}  {first} and {second}" for first, second, value in pairs]
        if self.biased:
            lines.append(f"Biased members (clustering assumes none): {', '.join(self.biased)}")
        return "\n".join(lines)


def diversity(
    P: Any = None,
    y: Any = None,
    *,
    correct: Any = None,
    sample_weight: Any = None,
    task: str | None = None,
    inputs: str = "probabilities",
    classes: Any = None,
    nan_policy: str = "raise",
    progress: bool = False,
) -> Diversity:
    """Measure how differently the members behave, in one pass.

    Parameters
    ----------
    P : array, data frame, mapping or `PredictionFiles`
        Probabilities, votes or regressors' predictions.
    y : array of shape (n,) or (n, K), optional
        Without it, only the label disagreement and the ambiguity can be measured.
    correct : boolean array of shape (n, L), optional
        Whether each member is right on each row; give it in place of `P` and `y`.
    sample_weight : array of shape (n,), optional
    task : {"classification", "regression", "multilabel"}, optional
        Needed where P is (n, L) and y is absent or holds integers.
    inputs : {"probabilities", "logits", "scores"}
    classes : array, optional
    nan_policy : {"raise", "omit"}
    progress : bool

    Examples
    --------
    >>> diversity(correct=[[True, False], [True, True]]).overall["disagreement"]
    0.5
    """
    if (P is None) == (correct is None) or (P is None and y is not None):
        raise ValueError("Pass either P, with y if you have it, or correct=.")
    source = open_source(correct if P is None else P, y, sample_weight)
    table, has_truth = source.first.table, P is None or source.first.y is not None
    if inputs == "scores" and source.first.y is None:
        raise ValueError("Scores cannot be put on one scale without the truth: pass y.")
    if P is None:
        problem = Problem(CLASSIFICATION, 2, np.arange(2))
        schema = Schema(problem, "votes", len(table.widths), table.names)
    else:
        schema = infer_schema(source, task, classes, inputs)
    refuse_oversized(
        Size((schema.n_outputs + 2) * schema.n_members**2, "fewer members", schema.n_cells)
    )
    with track(progress, "diversity"):
        data = with_score_maps(Dataset(source, Reader(schema, omits(nan_policy))))
        counted = count(data, conduct_of_correctness if P is None else conduct_of)
    require_rows(counted.n_rows)
    return Diversity(data.schema, counted, has_truth)


def conduct_of(block: Block) -> Conduct:
    schema, agreement = block.schema, None
    errors = ErrorMoments()(block)[0]
    if schema.problem.is_classification:
        agreement = Agreement.of(block)
    elif schema.problem.is_multilabel:  # each label of a row is a decision, with its share of it
        block, binary = block.without_gaps(), two_classes(schema)
        by_label = (Agreement.of(block.output(label, binary)) for label in range(schema.n_outputs))
        agreement = add_up(by_label).scaled(1 / schema.n_outputs)
    return Conduct(agreement, errors)


def conduct_of_correctness(block: Block) -> Conduct:
    """Being right is a vote for class 1, which is every row's truth."""
    block.target = np.ones((block.n_rows, 1))
    return Conduct(Agreement.of(block), None)
