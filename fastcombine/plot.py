"""Pictures of an ensemble, on matplotlib. Each function takes an optional `ax` and returns it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._estimators.base import model_of
from ._methods.clusters import correlation_of, membership, squared_distances, tree_of
from ._solvers.validation import in_like_units

try:
    from matplotlib.axes import Axes
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
except ImportError as error:
    raise ImportError("Plots need matplotlib: install fastcombine with its plot extra.") from error

__all__ = [
    "cluster_centres",
    "correlation",
    "kappa_error",
    "nu_path",
    "templates",
    "weights",
    "weights_history",
]

MAX_LABELS = 60
MAX_LEGEND = 10
MAX_POINTS = 100


def weights(model: Any, ax: Axes | None = None) -> Axes:
    """Draw a fitted model's weights as bars, with a dot for each output that has its own."""
    values = np.atleast_2d(_fitted(model, "weights_", "a fitted model that has weights"))
    ax, places = _axes(ax), np.arange(values.shape[1])
    noun = model_of(model).schema.problem.output_noun
    ax.barh(places, values.mean(axis=0), label="mean")
    if len(values) > 1:
        ax.plot(values.ravel(), np.tile(places, len(values)), ".", color="C1", label=f"one {noun}")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    _label(ax.yaxis, _members(model))
    ax.set(xlabel="weight", ylim=(len(places) - 0.5, -0.5))
    return ax


def nu_path(model: Any, ax: Axes | None = None, *, output: int | str = 0) -> Axes:
    """Draw the weights and the held-out loss against `nu`, for a model fitted with ``nu="cv"``.

    Where each of several outputs has chosen its own `nu`, this draws that of `output`.
    """
    path, chosen = _fitted(model, "path_", "a model fitted with nu='cv'"), model.nu_
    if path.nu.ndim == 2:
        places = {name: at for at, name in enumerate(getattr(model, "output_names_", ()))}
        at = places.get(output, output)
        if at not in range(len(chosen)):
            raise ValueError(f"output must be an output's name, or from 0 to {len(chosen) - 1}.")
        path, chosen = path._make(part[at] for part in path), chosen[at]
    ax = _axes(ax)
    by_member = path.weights.mean(axis=1) if path.weights.ndim == 3 else path.weights
    lines, names = _draw_weights(ax, path.nu, by_member, by_member[0], _members(model))
    ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(path.nu[1])))
    ax.set(xlabel="ν", ylabel="weight", xlim=(0, path.nu[-1]))
    losses = ax.twinx()
    lines += losses.plot(path.nu, path.loss, "k--")
    lines.append(ax.axvline(chosen, color="k", linestyle=":", clip_on=False))
    losses.set_ylabel("held-out squared loss")
    _legend_below(ax, lines, [*names, "held-out loss", "chosen ν"])
    return ax


def weights_history(model: Any, ax: Axes | None = None) -> Axes:
    """Draw an `OnlineRegressor`'s weights over the time of its last call.

    Neighbouring steps are averaged, so that there are at most 100 points.
    """
    history = _fitted(model, "weights_history_", "a fitted OnlineRegressor")
    ax, width = _axes(ax), -(-len(history) // MAX_POINTS)
    parts = np.array_split(np.arange(len(history)), -(-len(history) // width))
    values = np.array([history[part].mean(axis=0) for part in parts])
    times = model.history_times_[[part[len(part) // 2] for part in parts]]
    if times.dtype.kind == "M":
        locator = AutoDateLocator()
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    lines, names = _draw_weights(ax, times, values, np.abs(values).mean(axis=0), _members(model))
    for line in lines if len(parts) < 10 else ():
        line.set_marker("o")
    ax.set(xlabel="time", ylabel="weight")
    _legend_below(ax, lines, names)
    return ax


def templates(model: Any, ax: Axes | None = None) -> Axes:
    """Draw a template classifier's templates side by side, one for each true class."""
    values = _fitted(model, "templates_", "a fitted template classifier")
    ax, n_classes = _axes(ax), len(values)
    spaced = np.pad(values, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
    image = ax.imshow(
        np.hstack(list(spaced))[:, :-1], vmin=0, vmax=1, aspect="auto", interpolation="nearest"
    )
    _label(
        ax.xaxis,
        model.classes_.tolist(),
        np.arange(n_classes) * (n_classes + 1) + (n_classes - 1) / 2,
    )
    _label(ax.yaxis, _members(model))
    ax.set_xlabel("true class (within each, a column for each class supported)")
    ax.figure.colorbar(image, ax=ax, label="mean support")
    return ax


def correlation(report: Any, ax: Axes | None = None) -> Axes:
    """Draw a `Diversity` report's error correlations, ordered by their dendrogram."""
    from scipy.cluster.hierarchy import dendrogram

    matrix = _measure(report, "error_correlation")
    ax, order = _axes(ax), [0]
    if len(matrix) > 1:
        tree = dendrogram(tree_of(squared_distances(matrix), "average"), no_plot=True)
        order, crown = tree["leaves"], ax.inset_axes((0, 1.01, 1, 0.2))
        crown.plot(
            np.transpose(tree["icoord"]), np.transpose(tree["dcoord"]), color="0.3", linewidth=1
        )
        crown.set(xlim=(0, 10 * len(matrix)), ylim=(0, None))
        crown.set_axis_off()
    is_signed = bool((matrix < 0).any())
    colours: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -1} if is_signed else {"cmap": "Reds"}
    image = ax.imshow(matrix[np.ix_(order, order)], vmax=1, interpolation="nearest", **colours)
    names = [report.members[at] for at in order]
    _label(ax.xaxis, names)
    _label(ax.yaxis, names)
    ax.tick_params(axis="x", rotation=90)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label="error correlation")
    return ax


def kappa_error(report: Any, ax: Axes | None = None) -> Axes:
    """Draw each pair of classifiers by agreement and mean error. Good pairs lie low and left."""
    kappa = _measure(report, "kappa")
    ax, (firsts, seconds) = _axes(ax), np.triu_indices(len(kappa), 1)
    ax.scatter(
        kappa[firsts, seconds],
        (report.error_rates[firsts] + report.error_rates[seconds]) / 2,
        s=16,
        alpha=0.7,
    )
    ax.set(xlabel="κ of the pair", ylabel="mean error of the pair")
    return ax


def cluster_centres(model: Any, ax: Axes | None = None) -> Axes:
    """Draw a cluster model's members and their centres, placed by the correlation of errors."""
    labels = _fitted(model, "labels_", "a fitted cluster model")
    fitted = model_of(model)
    assert fitted.summary is not None
    errors = in_like_units(fitted.summary.summary, fitted.schema.problem).total()
    squares = squared_distances(correlation_of(errors.scatter.sum(axis=0)))
    # Classical scaling: the two leading axes of the space in which the clustering was done.
    centring = np.eye(len(labels)) - 1 / len(labels)
    values, vectors = np.linalg.eigh(-0.5 * centring @ squares @ centring)
    points = np.pad(vectors * np.sqrt(np.maximum(values, 0)), ((0, 0), (1, 0)))[:, :-3:-1]
    ax, handles = _axes(ax), []
    for cluster, centre in enumerate(membership(labels) @ points):
        colour, inside = f"C{cluster % 10}", points[labels == cluster]
        for point in inside:
            ax.plot(*np.transpose([centre, point]), color=colour, linewidth=0.6)
        name = _plain(_members(model)[model.representatives_[cluster]])
        label = name + f" and {len(inside) - 1} more" * (len(inside) > 1)
        ax.plot(*inside.T, "o", color=colour, markersize=5, markeredgecolor="w", zorder=3)
        handles.append((ax.plot(*centre, "X", color=colour, markersize=14)[0], label))
    ax.legend(*zip(*handles[:MAX_LEGEND], strict=True), fontsize="small", markerscale=0.6)
    ax.set(xlabel="first axis of error distance", ylabel="second axis")
    ax.margins(0.15)
    return ax


def _draw_weights(
    ax: Axes, places: Any, values: Any, sizes: Any, members: list[str]
) -> tuple[list[Any], list[str]]:
    """A line for each member. Return those of the largest, which have colours, and their names."""
    order = np.argsort(-sizes, kind="stable")
    lines = [ax.plot(places, values[:, at])[0] for at in order[:MAX_LEGEND]]
    for at in order[MAX_LEGEND:]:
        ax.plot(places, values[:, at], color="0.8", zorder=1)
    return lines, [_plain(members[at]) for at in order[:MAX_LEGEND]]


def _legend_below(ax: Axes, lines: list[Any], names: list[str]) -> None:
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15)}
    ax.legend(lines, names, ncols=4, fontsize="small", frameon=False, **place)


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _fitted(model: Any, attribute: str, needed: str) -> Any:
    if not hasattr(model, attribute):
        raise ValueError(f"This plot needs {needed}.")
    return getattr(model, attribute)


def _members(model: Any) -> list[str]:
    return model_of(model).schema.member_titles


def _measure(report: Any, name: str) -> Any:
    if name not in getattr(report, "pairwise", ()):
        raise ValueError(f"This plot needs a report from diversity(P, y) that has {name!r}.")
    return report.pairwise[name]


def _plain(name: Any) -> str:
    """Keep matplotlib from reading a name as a formula."""
    text = str(name)
    return (text if len(text) <= 40 else f"{text[:20]}…{text[-19:]}").replace("$", r"\$")


def _label(axis: Any, names: Sequence[Any], places: Any = None) -> None:
    step = -(-len(names) // MAX_LABELS)
    places = np.arange(len(names)) if places is None else places
    axis.set_ticks(places[::step], [_plain(name) for name in names[::step]])
