"""The report's pictures, each as the source of an image."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import plot
from .._analysis.diversity import Diversity
from .._analysis.importance import Importance
from .._analysis.pruning import Pruning
from .._estimators.shells import estimator_of
from .._methods.model import Model
from .wording import Scale

BLUE, GREY = "#2f6db5", "#8b94a1"


def new_axes(width: float, height: float) -> Axes:
    ax = Figure((width, height), layout="constrained").subplots()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def as_source(ax: Axes) -> str:
    image, figure = io.BytesIO(), ax.get_figure(root=True)
    assert figure is not None
    figure.savefig(image, format="png", dpi=144, bbox_inches="tight")
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"


def axis_title(scale: Scale) -> str:
    return f"held-out {scale.name} ({'higher' if scale.is_score else 'lower'} is better)"


def scores(losses: dict[str, float], blend_title: str, scale: Scale) -> str:
    """A dot for each entry, the best on top, with the blend's marked."""
    names = sorted(losses, key=losses.__getitem__)
    ax, values = new_axes(7, 0.9 + 0.3 * len(names)), [scale.value(losses[x]) for x in names]
    ax.axvline(scale.value(losses[blend_title]), color=BLUE, linewidth=0.8)
    ax.scatter(
        values, range(len(names)), c=[BLUE if x == blend_title else GREY for x in names], zorder=3
    )
    label_rows(ax, names, axis_title(scale))
    return as_source(ax)


def rises(importance: Importance, count: int, kept: set[str], scale: Scale) -> str:
    names, values = importance.names[:count], importance.losses[:count]
    errors = importance.standard_errors[:count]
    ax = new_axes(7, 0.9 + 0.3 * len(names))
    colours = [BLUE if name in kept else GREY for name in names]
    ax.barh(range(len(names)), values, xerr=np.nan_to_num(errors), color=colours, ecolor="#1d2430")
    ax.axvline(0, color="#1d2430", linewidth=0.8)
    label_rows(ax, names, f"how much worse the {scale.name} is without the member")
    return as_source(ax)


def label_rows(ax: Axes, names: Sequence[str], title: str) -> None:
    plot._label(ax.yaxis, names)
    ax.set(xlabel=title, ylim=(len(names) - 0.5, -0.5))
    ax.grid(axis="y", color="#e6e9ee")
    ax.set_axisbelow(True)
    ax.locator_params(axis="x", nbins=6)


def by_count(pruning: Pruning, scale: Scale) -> str:
    ax, counts, n_kept = new_axes(7, 2.8), list(pruning.losses), int(pruning.kept.sum())
    ax.plot(counts, [scale.value(x) for x in pruning.losses.values()], "o-", color=GREY)
    ax.plot(n_kept, scale.value(pruning.losses[n_kept]), "o", color=BLUE, markersize=11)
    ax.set(xscale="log", xlabel="members in the stack", ylabel=scale.name)
    ax.set_xticks(counts, list(map(str, counts)))
    ax.minorticks_off()
    return as_source(ax)


def correlation(diversity: Diversity) -> str:
    side = min(2.8 + len(diversity.members) / 5, 11)
    return as_source(plot.correlation(diversity, new_axes(side + 1, side)))


def weights_history(model: Model) -> str:
    return as_source(plot.weights_history(estimator_of(model), new_axes(7, 4)))
