"""One self-contained page about an ensemble, which opens with its conclusion."""

from itertools import compress
from typing import Any, NamedTuple

import jinja2
import numpy as np

import fastcombine as fc

from .._analysis.comparison import Comparison
from .._analysis.pruning import prune
from .._files.stream import FileStream
from . import pictures
from .backtest import Backtest
from .fitting import Fit, describe_task
from .wording import MEASURES, Scale, method_name

MAX_SHOWN = 15  # members in a picture, or in a table that is not folded away
BLEND_TITLE = "► the blend"


class Member(NamedTuple):
    name: str
    loss: float
    rise: float
    is_kept: bool


def render(files: FileStream, result: Fit | Backtest) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    if isinstance(result, Backtest):
        template, values = "backtest.html", backtest_values(result)
    else:
        template, values = "report.html", fit_values(files, result)
    return environment.get_template(template).render(version=fc.__version__, **values)


def backtest_values(backtest: Backtest) -> dict[str, Any]:
    if not backtest.losses:
        raise ValueError("No forecast has its truth yet, so there is nothing to report.")
    return {
        "backtest": backtest,
        "scale": Scale.of(backtest.metric, backtest.losses[0].loss),
        "history": pictures.weights_history(backtest.model),
    }


def fit_values(files: FileStream, fit: Fit) -> dict[str, Any]:
    if not isinstance(fit.comparison, Comparison):
        raise fit.comparison
    diversity = fc.diversity(files, nan_policy=fit.model.nan_policy)
    weights = fit.weights()
    return dict(
        task=describe_task(files),
        fit=fit,
        diversity=diversity,
        correlation=pictures.correlation(diversity) if len(files.members) > 1 else None,
        weights=weights
        and sorted(zip(files.members, weights[1], strict=True), key=lambda x: -x[1]),
        measures=MEASURES,
        method_name=method_name,
        max_shown=MAX_SHOWN,
        **findings(fit, fit.comparison),
    )


def findings(fit: Fit, comparison: Comparison) -> dict[str, Any]:
    """What the blend gains, and what each member adds."""
    own, blend_loss = comparison.members, comparison[comparison.choice]
    scale, importance = Scale.of(comparison.metric, blend_loss), fit.importance()
    ranked = sorted(own, key=lambda name: np.nan_to_num(own[name], nan=np.inf))
    shown = {x: own[x] for x in ranked[:MAX_SHOWN] if np.isfinite(own[x])}
    drawn = {"scores": pictures.scores(shown | {BLEND_TITLE: blend_loss}, BLEND_TITLE, scale)}

    kept, kept_loss = set(own), blend_loss
    if importance is not None:
        pruning, unused = prune(fit.sample, fit.model.scoring, fit.cv), fit.model.reader.unused
        if getattr(fit.model.method, "max_members", None) and unused is not None:
            kept = set(compress(own, ~unused))
        else:
            kept, kept_loss = set(compress(own, pruning.kept)), pruning.losses[pruning.kept.sum()]
            drawn["by_count"] = pictures.by_count(pruning, scale)
        drawn["rises"] = pictures.rises(importance, MAX_SHOWN, kept, scale)
    rises = dict(zip(importance.names, importance.losses, strict=True)) if importance else {}
    members = [Member(x, own[x], rises.get(x, np.nan), x in kept) for x in ranked]
    return {
        "comparison": comparison,
        "scale": scale,
        "blend_loss": blend_loss,
        "members": members,
        "kept": [member.name for member in members if member.is_kept],
        "kept_loss": kept_loss,
        "pictures": drawn,
    }
