"""Writes and reads the .npz archive of a model. docs/model-format.md describes the format."""

import inspect
import json
import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fastcombine

from . import format_1
from .atomic import replacing
from .records import RECORD_NAMES, REPORTS, Saved, attributes_of, restore

FORMAT = "fastcombine"
FORMAT_VERSION = 2

Arrays = dict[int, tuple[str, NDArray[Any]]]  # by identity, so that a shared one is written once


def write_archive(content: Any, path: str | os.PathLike[str]) -> None:
    """`content` is a report, or a `Saved` model that holds no training rows."""
    schema = (
        content.model.schema if isinstance(content, Saved) else getattr(content, "_schema", None)
    )
    classes = schema.problem.classes if schema else None
    arrays: Arrays = {}
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": fastcombine.__version__,
        "members": schema and schema.names,
        "classes": None if classes is None else classes.tolist(),
        "model": encode(content, arrays),
    }
    named: dict[str, Any] = dict(arrays.values())
    with replacing(path) as file:
        np.savez(file, header=json.dumps(header, default=str), **named)


def read_archive(path: str | os.PathLike[str]) -> Any:
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file) as arrays:
                header = json.loads(arrays["header"].item())
                if header["format"] != FORMAT:
                    raise ValueError("another program wrote it")
                if header["format_version"] <= FORMAT_VERSION:
                    return checked_content(header["model"], arrays)
        except MemoryError:
            raise
        except Exception as error:  # a zip or .npy reader may raise anything on damaged bytes
            raise ValueError(
                f"{path} is damaged, or is not a fastcombine model ({error})."
            ) from None
    raise ValueError(
        f"{path} has format version {header['format_version']}, which is newer than the version "
        f"{FORMAT_VERSION} that this release reads: upgrade fastcombine."
    )


def checked_content(node: Any, arrays: Any) -> Any:
    if (name := arrays.zip.testzip()) is not None:
        raise ValueError(f"the checksum of {name} is wrong")
    content = decode(node, arrays)
    if not isinstance(content, (Saved, *REPORTS)):
        raise ValueError("it holds an unknown type")
    return content


def encode(value: Any, arrays: Arrays) -> Any:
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
    if type(value) in RECORD_NAMES:
        fields = {
            x: encode(getattr(value, name), arrays)
            for x, name in attributes_of(type(value)).items()
        }
        return {"record": RECORD_NAMES[type(value)], "fields": fields}
    if hasattr(value, "keys"):
        return {"pairs": [encode(list(pair), arrays) for pair in value.items()]}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.hasobject:
            return {"objects": encode(array.tolist(), arrays)}
        return {"array": arrays.setdefault(id(array), (f"array_{len(arrays)}", array))[0]}
    if isinstance(value, Iterator):  # splits that the fit has used up
        return "spent iterator"
    if hasattr(value, "get_n_splits"):
        parameters = encode(splitter_parameters(value), arrays)
        return {"splitter": type(value).__name__, "parameters": parameters}
    if callable(value):  # a scoring, which a fitted model no longer needs
        return f"the function {getattr(value, '__name__', type(value).__name__)}"
    raise TypeError(f"A {type(value).__name__} cannot be saved without pickle.")


def decode(node: Any, arrays: Any) -> Any:
    match node:
        case list():
            return [decode(item, arrays) for item in node]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(decode(items, arrays))
        case {"pairs": pairs}:
            return dict(decode(pairs, arrays))
        case {"dict": items}:
            return {key: decode(item, arrays) for key, item in items.items()}
        case {"objects": items}:
            return np.array(decode(items, arrays), object)
        case {"array": key}:
            return arrays[key]
        case {"splitter": name, "parameters": parameters}:
            return restore_splitter(name, decode(parameters, arrays))
        case {"record": name, "fields": fields}:
            return restore(name, decode({"dict": fields}, arrays))
        case {"type": name, "fields": fields}:
            return format_1.migrate(name, decode({"dict": fields}, arrays))
    return node


def splitter_parameters(splitter: Any) -> dict[str, Any]:
    """Any splitter can be saved, since a fitted model no longer needs it."""
    stored = vars(splitter) | getattr(splitter, "cvargs", {})
    plain = bool | int | float | str | np.generic | np.ndarray | None
    return {key: value for key, value in stored.items() if isinstance(value, plain)}


def restore_splitter(name: str, parameters: dict[str, Any]) -> Any:
    """One of scikit-learn's own; for any other its name, which a new fit will refuse."""
    from sklearn import model_selection

    kind = getattr(model_selection, name, None)
    if not hasattr(kind, "get_n_splits"):
        return name
    assert kind is not None
    accepted = inspect.signature(kind).parameters
    return kind(**{key: value for key, value in parameters.items() if key in accepted})
