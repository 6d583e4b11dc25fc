"""The headers that known tools write, each as the options that a user would otherwise give."""

import re
from dataclasses import replace

from .faults import Reading
from .names import is_counter_name
from .options import Names, Options

MLJAR_FILES = ("predictions_validation.csv", "predictions_out_of_folds.csv")


HUB_TIMES = "reference_date", "origin_date", "forecast_date"
HUB_TARGET_TIMES = "target_end_date", "target_date"


def hubverse(names: list[str], options: Options) -> Reading | None:
    if not {"output_type", "output_type_id", "value"} <= set(names):
        return None
    key = tuple(x for x in names if x not in ("value", "model_id") and not is_counter_name(x))
    member = "model_id" if "model_id" in names else None
    reading: Reading = {"id": (key,), "columns": ("value",), "member": member, "task": "regression"}
    reading["result_name"] = "value"
    if not (options.is_online or options.reads_truth or options.rule == "linear-pool"):
        return reading
    time, known_at = (
        next((name for name in known if name in names), None)
        for known in (HUB_TIMES, HUB_TARGET_TIMES)
    )
    dated = (*HUB_TIMES, *HUB_TARGET_TIMES, options.time, options.known_at)
    is_over_time = re.compile("horizon|output_type.*|.*(date|week)").fullmatch
    by = tuple(sorted(x for x in key if x not in dated and not is_over_time(x)))
    return reading | forecasts(options, by, time, known_at) | {"level": "output_type_id"}


def nixtla(names: list[str], options: Options) -> Reading | None:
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
    reading: Reading = {"id": (key,), "target": target, "ignore": bounds, "task": "regression"}
    reading["are_wide"] = True
    if not (options.is_online or options.rule == "linear-pool"):
        return reading
    output = {"has_intervals": True, "extends_table": True, "result_name": "fastcombine"}
    return reading | forecasts(options, ("unique_id",), key[-1], "ds") | output


def forecasts(options: Options, by: Names, time: str | None, known_at: str | None) -> Reading:
    """The context that the job has a use for."""
    if options.is_blend:
        return {}
    if options.model is not None:
        return {"by": by if options.model.schema.has_groups else ()}
    return {"by": by, "time": time, "known_at": known_at, "is_online": True}


def mljar(names: list[str], options: Options) -> Reading | None:
    outputs = tuple(name for name in names if re.fullmatch("prediction(_.+)?", name))
    if not outputs or set(names) - {*outputs, "label", "sample_weight"} != {"target"}:
        return None
    return {"target": ("target",), "columns": outputs, "ignore": ("label",) * ("label" in names)}


def with_declared(options: Options, headers: list[list[str]]) -> Options:
    """Add what a tool's header says, if all the files have it. The user's options come first."""
    for declaration in hubverse, nixtla, mljar:
        found = [reading for reading in (declaration(x, options) for x in headers) if reading]
        if len(found) < len(headers):
            continue
        declared: Reading = {}
        for name in found[0]:
            values = [reading[name] for reading in found]
            if name in ("columns", "ignore", "target"):
                values = [tuple(dict.fromkeys(x for names in values for x in names))]
            if name == "ignore":
                declared[name] = options.ignore + values[0]
            elif not getattr(options, name) or name == "result_name":
                declared[name] = values[0]
        return replace(options, **declared)
    return options
