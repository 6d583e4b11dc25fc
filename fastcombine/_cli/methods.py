"""The methods that `fit` offers, and their options."""

from typing import Any

import click

# Each method's name in a saved model, and its fixed parameters.
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "auto": ("auto", {}),
    "stack": ("stack", {}),
    "min-variance": ("min_variance", {}),
    "online": ("online", {}),
    "mlpol": ("online", {"method": "mlpol"}),
    "boa": ("online", {"method": "boa"}),
    "templates": ("decision_template", {}),
    "gaussian-templates": ("gaussian_template", {}),
    "cluster": ("cluster", {}),
    "greedy": ("greedy", {}),
    "best-member": ("greedy", {"n_steps": 1}),
    "ridge": ("ridge_stack", {}),
    "log-pool": ("log_pool", {}),
    "vote": ("vote", {}),
    "naive-bayes": ("naive_bayes", {}),
    "bks": ("bks", {}),
    "mean": ("rule", {"rule": "mean"}),
    "median": ("rule", {"rule": "median"}),
}


ONLINE_METHODS = [name for name, (record, _) in METHODS.items() if record == "online"]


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
        "--per-class/--no-per-class",
        default=None,
        help="min-variance, log-pool: weights for each class.",
    ),
    click.option("--penalty", help="min-variance: entropy or gini."),
    click.option("--nu", type=number_or_cv, help="min-variance: the penalty's strength."),
    click.option("--half-life", type=float, help="min-variance: in rows."),
    click.option("--similarity", help="templates: euclidean, cosine, manhattan, jaccard, ..."),
    click.option("--pooling", type=float, help="gaussian-templates: from 0 to 1."),
    click.option("--shrinkage", type=float, help="gaussian-templates: from 0 to 1."),
    click.option("--priors", type=numbers, help="gaussian-templates: one for each class."),
    click.option(
        "--n-clusters", type=cluster_counts, help="cluster: cv, 3, or 6,2 for two levels."
    ),
    click.option("--cluster-method", help="cluster: kmeans or linkage."),
    click.option("--between", help="cluster: equal or min-variance."),
    click.option("--max-members", type=int, help="auto, stack, greedy: use no more than these."),
    click.option("--n-steps", type=int, help="greedy: the number of steps."),
    click.option("--loss", help="greedy, best-member: log or brier."),
    click.option("--alpha", type=number_or_cv, help="ridge, log-pool: the penalty."),
    click.option("--weights", help="vote: equal or log-odds."),
]


def make_method(name: str, task: str, options: dict[str, Any], scoring: str | None, cv: int) -> Any:
    from .._saving.records import RECORDS, attributes_of

    record, parameters = METHODS[name][0], dict(METHODS[name][1])
    kind = RECORDS[record]
    if task not in kind.tasks:
        raise ValueError(f"The method {name} is for {kind.tasks[0]}, and the task is {task}.")
    for option, value in options.items():
        parameter = option.removeprefix("cluster_").replace("per_class", "per_output")
        if value is None:
            continue
        is_idle = parameter == "loss" and task == "regression"
        if parameter in parameters or parameter not in attributes_of(kind) or is_idle:
            raise ValueError(f"--{option.replace('_', '-')} does not apply to {name} for {task}.")
        parameters[parameter] = value.replace("-", "_") if isinstance(value, str) else value
    if options.get("loss") is None:  # which says what to fit for, where --scoring only judges
        parameters |= {
            x: y for x, y in (("scoring", scoring), ("cv", cv)) if x in attributes_of(kind)
        }
    return kind(**parameters)
