"""One self-contained page about an ensemble."""

import base64
import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jinja2
from matplotlib.figure import Figure

import fastcombine as fc

from .. import plot
from .._estimators.base import model_of
from .._files.stream import FileStream
from .fitting import Fit, describe_task


def picture(draw: Callable[..., Any], subject: Any, width: float, height: float) -> str:
    figure = Figure((width, height), layout="constrained")
    draw(subject, ax=figure.subplots())
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=144, bbox_inches="tight")
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"


def render(files: FileStream, fit: Fit) -> str:
    nan_policy = fit.model.nan_policy
    diversity = fc.diversity(files, nan_policy=nan_policy)
    kind = fc.ClusterRegressor if files.task == "regression" else fc.ClusterClassifier
    clusters = kind(nan_policy=nan_policy).fit(files)
    members, weights = files.members, fit.weights()
    if weights is None:
        kind_ = fc.MinVarianceRegressor if files.task == "regression" else fc.MinVarianceClassifier
        reference = replace(fit, model=model_of(kind_(nan_policy=nan_policy).fit(files))).weights()
        assert reference is not None
        weights = (
            "This method has no weight for each member. These are the minimum-variance weights",
            reference[1],
        )

    side = min(5 + len(members) / 5, 14)
    pictures = {
        "Correlation of the members' errors": picture(plot.correlation, diversity, side + 1, side)
    }
    if files.classes is not None and len(members) > 1:
        pictures["Each pair's agreement against its mean error"] = picture(
            plot.kappa_error, diversity, 6, 4
        )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return environment.get_template("report.html").render(
        task=describe_task(files),
        fit=fit,
        weights_title=weights[0],
        weights=list(zip(members, weights[1], strict=True)),
        largest_weight=abs(weights[1]).max() or 1,
        diversity=diversity,
        pictures=pictures,
        clusters=[
            (
                members[best],
                [
                    name
                    for name, label in zip(members, clusters.labels_, strict=True)
                    if label == at
                ],
            )
            for at, best in enumerate(clusters.representatives_)
        ],
        version=fc.__version__,
    )
