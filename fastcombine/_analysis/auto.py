"""Chooses a method by cross-validation, and fits it on all rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Dataset, Scorer
from .._inputs.schema import Schema
from .._methods.base import Fit, Method
from .._methods.model import Model
from .candidates import default_candidates, fit_candidate
from .comparison import Comparison
from .cross_validation import checked_for, cross_validate

INTOLERANT_OF_GAPS = ("ridge", "gaussian_templates")


@dataclass(frozen=True, eq=False)
class AutoFit(Fit):
    best: Model
    comparison: Comparison

    def check(self, schema: Schema) -> None:
        schema.check_same(self.best.schema)


@dataclass(frozen=True, eq=False)
class Auto(Method[AutoFit]):
    scoring: str | None = None
    cv: Any = 5

    name = "Auto"

    def learn(self, data: Dataset) -> AutoFit:
        data, metric = checked_for(self.scoring, data)
        candidates = default_candidates(data.schema, metric)
        if data.reader.omit:
            candidates = {x: candidates[x] for x in candidates if x not in INTOLERANT_OF_GAPS}
        comparison = cross_validate(data, candidates, self.cv, metric)
        return AutoFit(fit_candidate(candidates[comparison.choice], data), comparison)

    def scorer(self, fit: AutoFit, schema: Schema) -> Scorer:
        return fit.best.scorer

    def unused(self, fit: AutoFit) -> NDArray[np.bool_] | None:
        return fit.best.method.unused(fit.best.fit)

    def why_no_gaps(self, fit: AutoFit) -> str | None:
        return fit.best.method.why_no_gaps(fit.best.fit)

    def shareable(self, fit: AutoFit, summary: None, schema: Schema) -> tuple[AutoFit, None]:
        return AutoFit(fit.best.shareable(), fit.comparison), None
