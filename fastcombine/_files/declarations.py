"""The headers that known tools write, each as the options that a user would otherwise give."""

import re
from dataclasses import replace

from .faults import Reading
from .names import is_counter_name
from .options import Options

MLJAR_FILES = ("predictions_validation.csv", "predictions_out_of_folds.csv")


def hubverse(names: list[str]) -> Reading | None:
    if not {"output_type", "output_type_id", "value"} <= set(names):
        return None
    key = tuple(x for x in names if x not in ("value", "model_id") and not is_counter_name(x))
    member = "model_id" if "model_id" in names else None
    return {"id": (key,), "columns": ("value",), "member": member, "task": "regression"}


def nixtla(names: list[str]) -> Reading | None:
    key = tuple(name for name in ("unique_id", "ds", "cutoff") if name in names)
    if key[:2] != ("unique_id", "ds"):
        return None
    bounds = tuple(
        name
        for name in names
        if re.search(r"-(lo|hi|q|ql)-?[\d.]+$", name)
        or (name.endswith("-median") and name.removesuffix("-median") in names)
    )
    target = ("y",) * ("y" in names)
    return {
        "id": (key,),
        "target": target,
        "ignore": bounds,
        "task": "regression",
        "are_wide": True,
    }


def mljar(names: list[str]) -> Reading | None:
    outputs = tuple(name for name in names if re.fullmatch("prediction(_.+)?", name))
    if not outputs or set(names) - {*outputs, "label", "sample_weight"} != {"target"}:
        return None
    return {"target": ("target",), "columns": outputs, "ignore": ("label",) * ("label" in names)}


def with_declared(options: Options, headers: list[list[str]]) -> Options:
    """Add what a tool's header says, if all the files have it. The user's options come first."""
    for declaration in hubverse, nixtla, mljar:
        found = [reading for reading in map(declaration, headers) if reading]
        if len(found) < len(headers):
            continue
        declared: Reading = {}
        for name in found[0]:
            values = [reading[name] for reading in found]
            if name in ("columns", "ignore", "target"):
                values = [tuple(dict.fromkeys(x for names in values for x in names))]
            if name == "ignore":
                declared[name] = options.ignore + values[0]
            elif not getattr(options, name):
                declared[name] = values[0]
        return replace(options, **declared)
    return options
