"""Saves and loads estimators and summaries. docs/model-format.md describes the format."""

import dataclasses
import inspect
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fastcombine

from .._inputs.schema import Schema
from .._summaries.agreement import Agreement
from .._summaries.classes import ClassMoments, ClassSummary
from .._summaries.errors import ErrorMoments
from .._summaries.moments import Moments
from .._summaries.sample import Sample
from .._summaries.votes import CountPatterns, CountVotes, PatternCounts, VoteCounts
from .atomic import replacing

FORMAT = "fastcombine"
FORMAT_VERSION = 1

# The names and fields of these types, and of the public ones, are part of the format.
PARTS = {
    kind.__name__: kind
    for kind in (
        *(Schema, Moments, Sample, ClassSummary, VoteCounts, PatternCounts, Agreement),
        *(ErrorMoments, ClassMoments, CountVotes, CountPatterns),
    )
}
PUBLIC_PARTS = ("Comparison", "Diversity", "ErrorCovariance", "Hierarchy", "NuPath")

# What a zip or .npy reader, or decoding, may raise on damaged bytes.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    AttributeError,
)


def type_named(name: str) -> Any:
    if name in PUBLIC_PARTS or (
        name in dir(fastcombine) and name.endswith(("Classifier", "Regressor"))
    ):
        return getattr(fastcombine, name)
    return PARTS.get(name)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, an `ErrorCovariance` or a report to one .npz file.

    The file holds plain arrays and a JSON header, and no pickle. It is written atomically, at
    exactly the path given.
    """
    if type_named(type(model).__name__) is not type(model):
        raise TypeError(
            "Only fastcombine's own estimators and summaries can be saved, not "
            f"{type(model).__name__}."
        )
    if hasattr(model, "_require_fitted"):
        model._require_fitted()
    schema = getattr(model, "_schema", None)
    arrays: dict[str, Any] = {}
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": fastcombine.__version__,
        "members": schema and schema.member_names,
        "classes": None if schema is None or schema.classes is None else schema.classes.tolist(),
        "model": encode(model, arrays),
    }
    with replacing(path) as file:
        np.savez(file, header=json.dumps(header, default=str), **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote. A loaded estimator can score, and go on with `partial_fit`."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file) as arrays:
                header = json.loads(arrays["header"].item())
                if header["format"] != FORMAT:
                    raise ValueError("another program wrote it")
                if header["format_version"] <= FORMAT_VERSION:
                    return decode(header["model"], arrays)
        except DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, or is not a fastcombine model ({error})."
            ) from None
    raise ValueError(
        f"{path} has format version {header['format_version']}, which is newer than the version "
        f"{FORMAT_VERSION} that this release reads: upgrade fastcombine."
    )


def encode(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    """JSON for a value. Anything but a plain scalar or a list is an object whose key tags it."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | range):
        return [encode(item, arrays) for item in value]
    if type(value) is tuple:
        return {"tuple": encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": {key: encode(item, arrays) for key, item in value.items()}}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.hasobject:
            return {"objects": encode(array.tolist(), arrays)}
        key = f"array_{len(arrays)}"
        arrays[key] = array
        return {"array": key}
    name = type(value).__name__
    if isinstance(value, Iterator):  # splits that the fit has used up
        return "spent iterator"
    if hasattr(value, "get_n_splits"):
        return {"splitter": name, "parameters": encode(splitter_parameters(value), arrays)}
    if type_named(name) is not type(value):
        raise TypeError(f"A {name} cannot be saved without pickle.")
    return {
        "type": name,
        "fields": {key: encode(item, arrays) for key, item in fields_of(value).items()},
    }


def splitter_parameters(splitter: Any) -> dict[str, Any]:
    """Any splitter can be saved, since a fitted model no longer needs it."""
    stored = vars(splitter) | getattr(splitter, "cvargs", {})
    plain = bool | int | float | str | np.generic | np.ndarray | None
    return {key: value for key, value in stored.items() if isinstance(value, plain)}


def fields_of(value: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple):
        return dict(zip(value._fields, value, strict=True))  # type: ignore[attr-defined]
    return {key: {} if key == "_cache" else item for key, item in vars(value).items()}


def decode(node: Any, arrays: Any) -> Any:
    match node:
        case list():
            return [decode(item, arrays) for item in node]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(decode(items, arrays))
        case {"dict": items}:
            return {key: decode(item, arrays) for key, item in items.items()}
        case {"objects": items}:
            return np.array(decode(items, arrays), object)
        case {"array": key}:
            return arrays[key]
        case {"splitter": name, "parameters": parameters}:
            return restore_splitter(name, decode(parameters, arrays))
        case {"type": name, "fields": fields}:
            return restore(type_named(name), decode({"dict": fields}, arrays))
    return node


def restore(kind: Any, fields: dict[str, Any]) -> Any:
    if kind is None:
        raise ValueError("it holds an unknown type")
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        return kind(**fields)
    value = kind()
    vars(value).update(fields)
    return value


def restore_splitter(name: str, parameters: dict[str, Any]) -> Any:
    """One of scikit-learn's own; for any other its name, which a new fit will refuse."""
    from sklearn import model_selection

    kind = getattr(model_selection, name, None)
    if not hasattr(kind, "get_n_splits"):
        return name
    assert kind is not None
    accepted = inspect.signature(kind).parameters
    return kind(**{key: value for key, value in parameters.items() if key in accepted})
