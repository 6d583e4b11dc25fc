"""Methods that compare a row's decision profile with each class's mean profile, its template."""

from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

import numpy as np

from .._inputs.block import Block, plain_block
from .._inputs.dataset import Scorer
from .._inputs.parameters import check_choice
from .._inputs.problem import CLASSIFICATION
from .._inputs.schema import Schema
from .._scoring.centres import SIMILARITIES, Similarity
from .._scoring.output import RAW, SOFTMAX
from .._solvers.temperature import Calibration, Gaps, fit_temperature
from .._summaries.base import Floats, Summariser, Summary
from .._summaries.classes import ClassMoments
from .._summaries.limits import Size
from .._summaries.moments import Moments
from .._summaries.sample import Sample
from .base import Fit, Method


@dataclass(frozen=True)
class TemplateSummary(Summary):
    """The temperature needs rows. Those of this process are sampled, and the rest are curves."""

    moments: Moments  # stacked (class,)
    sample: Sample | None
    calibration: Calibration | None = None

    @property
    def total_weight(self) -> float:
        return self.moments.total_weight

    def __add__(self, other: "TemplateSummary") -> "TemplateSummary":
        return TemplateSummary(
            self.moments + other.moments,
            either_or_sum(self.sample, other.sample),
            either_or_sum(self.calibration, other.calibration),
        )

    def scaled(self, factor: float) -> "TemplateSummary":
        sample = self.sample.scaled(factor) if self.sample else None
        calibration = self.calibration.scaled(factor) if self.calibration else None
        return TemplateSummary(self.moments.scaled(factor), sample, calibration)


Part = TypeVar("Part", Sample, Calibration)


def either_or_sum(first: Part | None, second: Part | None) -> Part | None:
    return first + second if first and second else first or second


@dataclass(frozen=True)
class TemplateSummariser(Summariser):
    kind: str  # as for `ClassMoments`

    @property
    def goes_by_position(self) -> bool:
        return True

    def size(self, schema: Schema) -> Size:
        return ClassMoments(self.kind).size(schema)

    def __call__(self, block: Block) -> TemplateSummary:
        return TemplateSummary(ClassMoments(self.kind)(block), Sample.of(block))


@dataclass(frozen=True, eq=False)
class TemplateFit(Fit):
    templates: Floats
    class_counts: Floats
    temperature: float

    SHAPES: ClassVar = {"templates": ("KLK",), "class_counts": ("K",), "temperature": ("",)}

    def check(self, schema: Schema) -> None:
        super().check(schema)
        if not self.temperature > 0:
            raise ValueError("temperature_ must be above 0.")


FitType = TypeVar("FitType", bound=TemplateFit)


@dataclass(frozen=True, eq=False)
class TemplateMethod(Method[FitType]):
    """Probabilities are a softmax of the supports, at one fitted temperature."""

    tasks = (CLASSIFICATION,)

    def untempered(self, templates: Floats, classes: Moments, schema: Schema) -> FitType:
        raise NotImplementedError

    def similarity_scorer(self, fit: FitType, mode: int, sharpness: float) -> Scorer:
        raise NotImplementedError

    def ranker(self, fit: FitType) -> Scorer:
        """Gives the supports, or what differs from them by a constant for each row."""
        return self.similarity_scorer(fit, RAW, 1.0)

    def scorer(self, fit: FitType, schema: Schema) -> Scorer:
        return self.similarity_scorer(fit, SOFTMAX, 1 / fit.temperature)

    def supports(self, fit: FitType, schema: Schema) -> Scorer:
        return self.similarity_scorer(fit, RAW, 1.0)

    def solve(self, summary: TemplateSummary, schema: Schema) -> FitType:
        moments = summary.moments
        templates = moments.mean.reshape(-1, schema.n_members, schema.n_outputs).copy()
        templates[moments.count == 0] = 1 / schema.n_outputs
        fit = self.untempered(templates, moments, schema)
        gaps = self._sample_gaps(fit, summary.sample, schema) if summary.sample else None
        if summary.calibration is None and gaps is not None:
            return replace(fit, temperature=fit_temperature(gaps))
        own = self._template_gaps(fit, schema)
        if own is None:
            return fit
        # With no row to go by, the templates stand in as one row for each class.
        temperature = fit_temperature(
            gaps if summary.calibration else own, summary.calibration, own.typical
        )
        return replace(fit, temperature=temperature)

    def shareable(
        self, fit: FitType, summary: TemplateSummary, schema: Schema
    ) -> tuple[FitType, TemplateSummary]:
        if summary.sample is None:
            return fit, summary
        gaps, own = self._sample_gaps(fit, summary.sample, schema), self._template_gaps(fit, schema)
        curve = Calibration.of(gaps, own.typical) if gaps and own else None
        return fit, TemplateSummary(
            summary.moments, None, either_or_sum(summary.calibration, curve)
        )

    def _gaps(self, fit: FitType, block: Block, total_weight: float) -> Gaps | None:
        supports = np.empty((block.n_rows, block.schema.n_outputs), block.precision)
        self.ranker(fit)(block, supports)
        return Gaps.of(supports, block.target[:, 0], block.weight, total_weight)

    def _sample_gaps(self, fit: FitType, sample: Sample, schema: Schema) -> Gaps | None:
        return self._gaps(fit, sample.block(schema), sample.total_weight)

    def _template_gaps(self, fit: FitType, schema: Schema) -> Gaps | None:
        """Those of the templates themselves, whose size is a scale that needs no rows."""
        seen = np.flatnonzero(fit.class_counts)
        weights = fit.class_counts[seen] / fit.class_counts[seen].mean()
        profiles = fit.templates[seen].clip(0, 1)
        return self._gaps(
            fit, plain_block(schema.loaded, profiles, seen[:, None], weights), len(seen)
        )


@dataclass(frozen=True, eq=False)
class DecisionTemplate(TemplateMethod[TemplateFit]):
    similarity: str = "euclidean"

    name = "DecisionTemplate"

    def __post_init__(self) -> None:
        check_choice("similarity", self.similarity, *SIMILARITIES)

    def summariser(self, schema: Schema) -> TemplateSummariser:
        return TemplateSummariser("means")

    def untempered(self, templates: Floats, classes: Moments, schema: Schema) -> TemplateFit:
        return TemplateFit(templates, classes.count, 1.0)

    def similarity_scorer(self, fit: TemplateFit, mode: int, sharpness: float) -> Scorer:
        return Similarity(fit.templates, fit.class_counts > 0, self.similarity, mode, sharpness)
