"""The public `save` and `load`."""

import os
from typing import Any

import fastcombine

from .._saving.archive import read_archive, write_archive
from .._saving.records import REPORTS, Saved
from .base import Combiner, shareable_model_of
from .shells import estimator_of


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, an `ErrorCovariance` or a report to one .npz file.

    The file holds plain arrays and a JSON header: no pickle, and no training rows but those that an
    `OnlineRegressor` has yet to learn from. It is written atomically, at exactly the path given.
    """
    kind = type(model)
    if isinstance(model, Combiner) and getattr(fastcombine, kind.__name__, None) is kind:
        model = Saved(shareable_model_of(model), model.get_params(deep=False))
    elif kind not in REPORTS:
        raise TypeError(
            f"Only fastcombine's own estimators and summaries can be saved, not {kind.__name__}."
        )
    write_archive(model, path)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote. A loaded estimator can score, and go on with `partial_fit`."""
    content = read_archive(path)
    return (
        estimator_of(content.model, content.parameters) if isinstance(content, Saved) else content
    )
