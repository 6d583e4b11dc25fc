"""The methods that `fit` offers, and their options."""

from typing import Any

import click

import fastcombine as fc

# Each method's estimator, without its "Classifier" or "Regressor", and its fixed parameters.
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "auto": ("Auto", {}),
    "min-variance": ("MinVariance", {}),
    "templates": ("DecisionTemplate", {}),
    "gaussian-templates": ("GaussianTemplate", {}),
    "cluster": ("Cluster", {}),
    "greedy": ("Greedy", {}),
    "best-member": ("Greedy", {"n_steps": 1}),
    "ridge": ("RidgeStack", {}),
    "log-pool": ("LogPool", {}),
    "vote": ("Vote", {}),
    "naive-bayes": ("NaiveBayes", {}),
    "bks": ("BKS", {}),
    "mean": ("Rule", {"rule": "mean"}),
    "median": ("Rule", {"rule": "median"}),
}


def number_or_cv(text: str) -> float | str:
    return text if text == "cv" else float(text)


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def cluster_counts(text: str) -> list[int] | str:
    return text if text == "cv" else [int(part) for part in text.split(",")]


# Each is stored under its estimator's name for it, and is None unless it is given.
METHOD_OPTIONS = [
    click.option(
        "--covariance",
        help="min-variance: full or diagonal. gaussian-templates: members, diagonal or full.",
    ),
    click.option(
        "--nonnegative/--free-sign", default=None, help="min-variance: the weights' sign."
    ),
    click.option("--center/--no-center", default=None, help="min-variance: remove the bias."),
    click.option(
        "--per-class/--no-per-class", default=None, help="min-variance: weights for each class."
    ),
    click.option("--penalty", help="min-variance: entropy or gini."),
    click.option("--nu", type=number_or_cv, help="min-variance: the penalty's strength."),
    click.option("--similarity", help="templates: euclidean, cosine, manhattan, jaccard, ..."),
    click.option("--pooling", type=float, help="gaussian-templates: from 0 to 1."),
    click.option("--shrinkage", type=float, help="gaussian-templates: from 0 to 1."),
    click.option("--priors", type=numbers, help="gaussian-templates: one for each class."),
    click.option(
        "--n-clusters", type=cluster_counts, help="cluster: cv, 3, or 6,2 for two levels."
    ),
    click.option("--cluster-method", help="cluster: kmeans or linkage."),
    click.option("--between", help="cluster: equal or min-variance."),
    click.option("--n-steps", type=int, help="greedy: the number of steps."),
    click.option("--loss", help="greedy, best-member: log or brier."),
    click.option("--alpha", type=number_or_cv, help="ridge, log-pool: the penalty."),
    click.option("--weights", help="vote: equal or log-odds."),
]


def make_estimator(method: str, task: str, nan_policy: str, options: dict[str, Any]) -> Any:
    stem, fixed = METHODS[method]
    name = stem + ("Regressor" if task == "regression" else "Classifier")
    if not hasattr(fc, name):
        raise ValueError(f"The method {method} is for classification, and the task is regression.")
    model = getattr(fc, name)(nan_policy=nan_policy, **fixed)
    for option, value in options.items():
        parameter = option.removeprefix("cluster_")
        if value is None:
            continue
        if parameter in fixed or parameter not in model.get_params():
            raise ValueError(f"--{option.replace('_', '-')} does not apply to {method} for {task}.")
        model.set_params(
            **{parameter: value.replace("-", "_") if isinstance(value, str) else value}
        )
    model._check_parameters()
    return model
