"""The public comparisons: of combiners, and of members."""

from collections.abc import Mapping
from typing import Any

from .._analysis.candidates import Candidates, default_candidates
from .._analysis.comparison import Comparison
from .._analysis.cross_validation import cross_validate
from .._analysis.importance import Importance, importance_of
from .._inputs.dataset import Dataset, open_source, open_training
from .._inputs.progress import track
from .._inputs.schema import Schema
from .._metrics.metric import Metric
from .._summaries.splits import with_groups


def compare(
    P: Any,
    y: Any = None,
    cv: Any = 5,
    *,
    scoring: Any = None,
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
    scoring : str, scorer or function, optional
        A metric's name, such as "auc" or "neg_log_loss"; a scorer from `make_scorer`; or a function
        ``(y, prediction) -> loss``. The defaults are the log loss and the squared error, which for
        several numbers is in units of each one's variance.
    groups : array of shape (n,), optional
        For the splitter. With a number of folds, each group stays in one fold.
    sample_weight : array of shape (n,), optional
    combiners : mapping of name to estimator, optional
        Estimators to try in place of the defaults, the simplest first. Any of scikit-learn's may be
        among them, and sees a column for each member and output.
    task : {"classification", "regression", "multilabel"}, optional
        Needed where P is (n, L) and y holds integers.
    inputs : {"probabilities", "logits", "scores"}
    classes : array, optional
    nan_policy : {"raise", "omit"}
        With "omit", incomplete rows are neither fitted nor scored.
    progress : bool
    """
    data = open_rows(P, y, sample_weight, groups, nan_policy, task, classes, inputs)
    if combiners is None:
        methods = default_candidates(data.schema, scoring, cv)
    else:
        methods = methods_of(combiners, data.schema, Metric.named(scoring, data.schema))
    with track(progress, "compare"):
        return cross_validate(data, methods, cv, scoring)


def importance(
    P: Any,
    y: Any = None,
    cv: Any = 5,
    *,
    scoring: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    task: str | None = None,
    inputs: str = "probabilities",
    classes: Any = None,
    nan_policy: str = "raise",
    progress: bool = False,
) -> Importance:
    """Measure, for each member, how much the held-out loss rises without it.

    The log pool, or for numbers the stack, is fitted again without each member. One whose near copy
    stays behind therefore scores about 0, however good it is. The arguments are those of `compare`.
    """
    data = open_rows(P, y, sample_weight, groups, nan_policy, task, classes, inputs)
    with track(progress, "importance"):
        return importance_of(data, scoring, cv)


def open_rows(P: Any, y: Any, sample_weight: Any, groups: Any, *meaning: Any) -> Dataset:
    source = open_source(P, y, sample_weight)
    if source.first.y is None:
        raise ValueError("A comparison needs the truth: pass y.")
    return with_groups(open_training(source, *meaning), groups)


def methods_of(combiners: Mapping[str, Any], schema: Schema, metric: Metric) -> Candidates:
    from sklearn.base import is_classifier, is_regressor

    from .base import Combiner, method_of
    from .baselines import Baseline

    problem, order = schema.problem, schema.column_classes
    methods: Candidates = {}
    fits_task = is_regressor if problem.is_regression else is_classifier
    if not combiners or not all(
        hasattr(x, "__sklearn_tags__") and fits_task(x) for x in combiners.values()
    ):
        raise ValueError(f"combiners must map names to estimators for {problem.task}.")
    for name, model in combiners.items():
        if not isinstance(model, Combiner):
            methods[name] = Baseline(model, metric.takes_decisions or metric.name == "accuracy")
            continue
        own = getattr(model, "classes", None)
        if own is not None and order is not None and list(own) != list(order):
            raise ValueError("A combiner has its own classes=; give the same to compare.")
        if getattr(model, "inputs", "probabilities") not in ("probabilities", problem.inputs):
            raise ValueError("A combiner has its own inputs=; give the same to compare.")
        methods[name] = method_of(model)
    return methods
