"""The public comparison of combiners."""

from collections.abc import Mapping
from typing import Any

from .._analysis.candidates import Candidates, default_candidates
from .._analysis.comparison import Comparison
from .._analysis.cross_validation import checked_for, cross_validate
from .._analysis.splits import with_groups
from .._inputs.dataset import open_source, open_training
from .._inputs.progress import track
from .._inputs.schema import Schema


def compare(
    P: Any,
    y: Any = None,
    cv: Any = 5,
    *,
    scoring: str | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    combiners: Mapping[str, Any] | None = None,
    task: str | None = None,
    inputs: str = "probabilities",
    classes: Any = None,
    nan_policy: str = "raise",
    progress: bool = False,
) -> Comparison:
    """Cross-validate the best member, the fixed rules and every combiner that applies.

    Each is fitted, and tuned, on the training rows of a split alone. One that cannot be fitted or
    scored is listed in the result's `skipped`, with the reason.

    Parameters
    ----------
    P : array, data frame, mapping or `PredictionFiles`
    y : array of shape (n,), or (n, K) for several numbers or labels
    cv : int, splitter or pairs of index arrays
        A number deals runs of neighbouring rows to that many folds. To respect time strictly, pass
        scikit-learn's `TimeSeriesSplit`.
    scoring : str, optional
        A scikit-learn scoring name. The defaults are the log loss and the squared error, which for
        several numbers is in units of each one's variance.
    groups : array of shape (n,), optional
        For the splitter. With a number of folds, each group stays in one fold.
    sample_weight : array of shape (n,), optional
    combiners : mapping of name to estimator, optional
        fastcombine estimators to try in place of the defaults, the simplest first.
    task : {"classification", "regression", "multilabel"}, optional
        Needed where P is (n, L) and y holds integers.
    inputs : {"probabilities", "logits", "scores"}
    classes : array, optional
    nan_policy : {"raise", "omit"}
        With "omit", incomplete rows are neither fitted nor scored.
    progress : bool
    """
    source = open_source(P, y, sample_weight)
    if source.first.y is None:
        raise ValueError("A comparison needs the truth: pass y.")
    data = with_groups(open_training(source, nan_policy, task, classes, inputs), groups)
    chosen = None if combiners is None else methods_of(combiners, data.schema)
    with track(progress, "compare"):
        data, metric = checked_for(scoring, data)
        return cross_validate(data, chosen or default_candidates(data.schema, metric), cv, metric)


def methods_of(combiners: Mapping[str, Any], schema: Schema) -> Candidates:
    from .base import Classifier, Regressor, method_of

    problem, order = schema.problem, schema.column_classes
    kind = Regressor if problem.is_regression else Classifier
    if not combiners or not all(isinstance(model, kind) for model in combiners.values()):
        raise ValueError(f"combiners must map names to fastcombine estimators for {problem.task}.")
    for model in combiners.values():
        own = getattr(model, "classes", None)
        if own is not None and order is not None and list(own) != list(order):
            raise ValueError("A combiner has its own classes=; give the same to compare.")
        if getattr(model, "inputs", "probabilities") not in ("probabilities", problem.inputs):
            raise ValueError("A combiner has its own inputs=; give the same to compare.")
    return {name: method_of(model) for name, model in combiners.items()}
