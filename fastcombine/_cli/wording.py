"""The report's words for metrics, methods and measures."""

import math
from typing import NamedTuple

METRICS = {
    "brier_score": "Brier score",
    "cohen_kappa": "Cohen's kappa",
    "f1": "F1",
    "f1_macro": "macro-F1",
    "f1_micro": "micro-F1",
    "f1_weighted": "weighted F1",
    "matthews_corrcoef": "Matthews correlation",
    "mean_absolute_error": "MAE",
    "mean_squared_log_error": "MSLE",
    "r2": "R²",
    "roc_auc": "AUC",
    "roc_auc_ovr": "AUC",
    "root_mean_squared_error": "RMSE",
    "root_mean_squared_log_error": "RMSLE",
}
METHODS = {
    "best_member": "the best member alone",
    "greedy": "greedy selection",
    "mean": "the plain mean",
    "median": "the median",
    "min_variance": "minimum-variance weights",
    "stack": "a tuned stack",
}
MEASURES = {
    "error_correlation": "How alike two members' errors are. Near 1, blending gains little.",
    "label_disagreement": "The share of rows on which two members choose different labels.",
    "disagreement": "The share of rows on which one of two members is right and the other wrong.",
    "double_fault": "The share of rows on which two members are both wrong. Lower is better.",
    "q": "Yule's Q: 1 if two members are right on the same rows, and 0 if independently.",
    "correlation": "The correlation between two members' being right.",
    "kappa": "How much more than by chance two members are right and wrong together.",
    "interrater_kappa": "The same for all the members at once.",
    "kohavi_wolpert": "How much being right varies between members on a row, from 0 to 0.25.",
    "entropy": "0 if all members are right or wrong together, and 1 if they always split evenly.",
    "difficulty": "How much the share of right members varies from row to row. Lower is better.",
    "generalized_diversity": "1 if no two members fail together, and 0 if they always do.",
    "coincident_failure": "1 if a row trips at most one member, and 0 if it trips all or none.",
    "member_loss": "The squared error of the average member.",
    "ambiguity": "How far members lie from their mean: the squared error that averaging removes.",
    "ensemble_loss": "The squared error of the plain mean: the member loss less the ambiguity.",
}


class Scale(NamedTuple):
    """Shows a comparison's losses as people know the metric: AUC, and not 1 - AUC."""

    name: str
    is_score: bool
    digits: int

    @classmethod
    def of(cls, metric: str, typical_loss: float) -> "Scale":
        key = metric.removeprefix("1 - ")
        digits = 3 - math.floor(math.log10(abs(typical_loss))) if typical_loss else 4
        digits = min(max(digits, 4), 6) if key != metric else max(digits, 0)
        return cls(METRICS.get(key, key.replace("_", " ")), key != metric, digits)

    def value(self, loss: float) -> float:
        return 1 - loss if self.is_score else loss

    def text(self, loss: float) -> str:
        return self.amount(self.value(loss))

    def amount(self, value: float) -> str:
        if not math.isfinite(value):
            return "undefined"
        text = (
            f"{value:,.{self.digits}f}"
            if self.digits <= 10 and abs(value) < 1e15
            else f"{value:.4g}"
        )
        return text.replace("-", "−") if text.strip("-0.") else text.lstrip("-")


def method_name(name: str) -> str:
    return METHODS.get(name, name.replace("_", " "))
