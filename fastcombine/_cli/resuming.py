"""Goes on from a saved online model: its waiting rows get their truth, and new rows follow."""

from pathlib import Path

import numpy as np
import polars as pl

from .._files.context import SEPARATOR
from .._files.options import as_arguments
from .._files.reader import FileRows
from .._files.stream import FileStream
from .._files.truth_file import TruthFile
from .._inputs.groups import read_groups
from .._inputs.times import check_comparable
from .._methods.model import Model
from .._methods.online import Online
from .._methods.online_model import fit_of, with_late_truth
from .._saving.archive import read_archive
from .._saving.records import Saved


def read_online_model(path: Path) -> Model:
    saved = read_archive(path)
    if not (isinstance(saved, Saved) and isinstance(saved.model.method, Online)):
        raise ValueError(f"{path} is not an online model, so nothing can go on from it.")
    return saved.model


def resume(model: Model, files: FileStream, rows: FileRows) -> tuple[Model, FileRows]:
    """The rows at times that the model has passed only bring their truth. Return the others."""
    state, options = fit_of(model).state, files.layout.options
    if model.columns not in (None, options.context):
        raise ValueError(f"The model was fitted with {as_arguments(model.columns or {})}.")
    if "time" not in rows.context or not state.has_time:
        return model, rows
    check_comparable(state.now, rows.context["time"], "The model's times and these")
    is_old = rows.context["time"] <= state.now
    old = rows.take(np.flatnonzero(is_old))
    context = dict(old.context)
    if "by" in context:
        context["by"] = read_groups(context["by"], slice(None), 0)
    model = with_late_truth(model, old.y.to_numpy(), context)
    if files.layout.truth_file is not None:
        model = with_looked_up_truth(model, files.layout.truth_file, options.context)
    return model, rows.take(np.flatnonzero(~is_old))


def with_looked_up_truth(
    model: Model, truth: TruthFile, columns: dict[str, tuple[str, ...]]
) -> Model:
    """The waiting rows need not be given again, if their context is all that the file goes by."""
    state, lead = fit_of(model).state, {}
    waiting = state.waiting[np.isnan(state.waiting.truth)]
    for name in columns.keys() & {"time", "known_at"}:
        lead[columns[name][0]] = pl.Series(getattr(waiting, name))
    labels = pl.Series(state.groups[waiting.groups]).cast(pl.String).str.split(SEPARATOR)
    if (labels.list.len() == len(columns.get("by", ()))).all():
        lead |= {x: labels.list.get(at) for at, x in enumerate(columns.get("by", ()))}
    if not len(waiting) or not truth.key.keys() <= lead.keys():
        return model
    return with_late_truth(model, truth.look_up(lead)[str(truth.target)].to_numpy(), {})
