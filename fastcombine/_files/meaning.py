"""Decides what the members' columns mean: the task, the classes, and which column is which."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.problem import CLASSIFICATION, MULTILABEL, REGRESSION, Clues, Kind, infer_task
from .faults import FileError, UnclearError
from .layout import Meaning, Member, Place, is_unit, sums_to_one
from .names import MISSING, PROBABILITY_PREFIX, Matcher, as_classes, bare_names, loose, shown
from .options import Options
from .outputs import Wanted, choices_among
from .table import REAL, TEXT

BINARY = {0, 1, "true", "false"}


def labels_of(place: Place, known: list[str]) -> list[str] | None:
    """NA and the like are missing values, unless they are known to be classes."""
    texts = place.table.labels(place.columns)
    return None if texts is None else sorted(texts - (set(MISSING) - set(known)))


def width_of(truth: Place) -> int:
    return truth.table.width(truth.columns)


def wanted_outputs(truth: Place | None, options: Options) -> Wanted:
    if options.model is not None:
        schema = options.model.schema
        problem = schema.problem
        names = problem.outputs if problem.is_classification else problem.output_names or ()
        widths = (1, problem.n_outputs) if problem.is_classification else (problem.n_truth_columns,)
        return Wanted(list(map(str, names)), widths, problem.is_classification)
    is_apart = options.task in (REGRESSION, MULTILABEL)
    if truth is not None and width_of(truth) > 1:
        is_named = truth.table.has_header and len(truth.columns) > 1
        return Wanted(truth.titles if is_named else (), (width_of(truth),), False)
    if truth is None and len(options.target) > 1:
        return Wanted(options.target, (len(options.target),), False)
    if options.classes:
        return Wanted(list(map(str, options.classes)), (1, len(options.classes)), not is_apart)
    if truth is None:
        return Wanted(may_be_classes=not is_apart)
    labels = None if is_apart else labels_of(truth, [])
    if not labels:
        return Wanted((), (1,), False)
    classes = list(map(str, as_classes(labels)))
    return Wanted(classes, (1, len(classes)))


def kind_of_truth(truth: Place) -> Kind:
    labels = labels_of(truth, [])
    if labels is None:
        return "labels" if truth.table.head_contents(truth.columns[0]) == {TEXT} else "real"
    values = set(map(loose, labels))
    if width_of(truth) > 1:
        return "binary" if values <= BINARY else "real"
    if all(isinstance(value, int) for value in values):
        return "binary" if len(values) <= 2 else "whole"
    return "real" if REAL in truth.table.contents(truth.columns[0]) else "labels"


def kind_of_members(members: list[Member]) -> Kind:
    places = [(member.table, at) for member in members for at in member.columns]
    if any(REAL in table.head_contents(at) for table, at in places):
        return "real"
    seen = set().union(*(table.contents(at) for table, at in places))
    return "real" if REAL in seen or not seen else "labels" if TEXT in seen else "whole"


def find_task(members: list[Member], truth: Place | None, options: Options) -> str:
    if options.model is not None:
        return options.model.schema.problem.task
    if options.task:
        return options.task
    path, has_axis = members[0].table.path, any(member.width > 1 for member in members)
    if truth is None and has_axis:
        return task_of_outputs(members, options)
    if options.classes or options.rule == "vote" or options.inputs != "probabilities":
        is_lone_score = truth is None and not options.classes and options.rule != "vote"
        return MULTILABEL if is_lone_score or (truth and width_of(truth) > 1) else CLASSIFICATION
    kind = kind_of_members(members)
    truth_kind = None if truth is None else kind_of_truth(truth)
    if task := infer_task(Clues(has_axis, kind, truth_kind, bool(truth and width_of(truth) > 1))):
        return task
    if truth is not None:
        if truth_kind == "binary":
            return CLASSIFICATION
        cause = "the truth and the predictions are whole numbers, which may be classes or counts."
        raise UnclearError(path, cause, [{"task": CLASSIFICATION}, {"task": REGRESSION}])
    if options.is_blend and options.rule is None and kind == "whole":
        cause = "the predictions are whole numbers, which may be labels to vote on, or amounts."
        raise UnclearError(path, cause, [{"rule": "vote"}, {"rule": "mean"}])
    refuse_scores_among_votes(members)
    return REGRESSION


def task_of_outputs(members: list[Member], options: Options) -> str:
    """Without a truth, several outputs are classes only if something says so."""
    if len(options.target) > 1 or len(members[0].shape) > 1:
        is_about_labels = options.rule == "vote" or options.inputs != "probabilities"
        return MULTILABEL if is_about_labels else REGRESSION
    if options.classes or options.inputs != "probabilities" or options.rule == "borda":
        return CLASSIFICATION
    strays = [member for member in members if member.width > 1 and not sums_to_one(member.head)]
    if not strays:
        return CLASSIFICATION
    if len(strays) < len(members):
        raise UnclearError(
            strays[0].table.path,
            f"the rows of {strays[0].name!r} do not all sum to 1, though other members' do. They "
            "may be supports for classes all the same, or outputs that are each on their own.",
            [{"task": CLASSIFICATION}, {"task": REGRESSION}],
        )
    return MULTILABEL if options.rule == "vote" else REGRESSION


def refuse_scores_among_votes(members: list[Member]) -> None:
    if any(set(np.unique(member.head)) == {0, 1} for member in members):
        for member in members:
            if not is_unit(member.head) and np.any(member.head % 1 > 0):
                raise not_votes(member, {"task": REGRESSION})


def not_votes(member: Member, *readings: dict[str, Any]) -> FileError:
    return UnclearError(
        member.table.path,
        f"column {member.table.names[member.columns[0]]!r} holds raw scores, which are neither "
        "votes nor probabilities of a second class.",
        readings,
    )


def interpret(
    members: list[Member], truth: Place | None, wanted: Wanted, options: Options
) -> tuple[Meaning, list[Member]]:
    task = find_task(members, truth, options)
    schema = options.model and options.model.schema
    inputs = schema.problem.inputs if schema else options.inputs
    if task != CLASSIFICATION:
        return separate_outputs(members, wanted, task, inputs)
    if truth is not None and (width_of(truth) > 1 or not wanted.names):
        raise UnclearError(
            truth.table.path,
            f"the members are classifiers, but the truth, {shown(truth.titles)}, is not one column "
            "of class labels.",
            [{"task": MULTILABEL if width_of(truth) > 1 else REGRESSION}],
        )
    if any(member.width > 1 for member in members):
        form = "profiles"
    else:
        is_binary = inputs != "probabilities" or kind_of_members(members) == "real"
        form = "binary" if is_binary else "votes"
    if schema:
        if schema.form == "votes" != form:
            cause = "the model was fitted on votes, but these are probabilities."
            raise FileError(members[0].table.path, cause)
        form, classes = schema.form.replace("flat", "profiles"), schema.column_classes
    elif options.classes:
        classes = np.array(options.classes)
    else:
        classes = find_classes(members, truth, form, list(wanted.names))
    assert classes is not None
    is_said = (
        options.task or options.classes or options.rule == "borda" or inputs != "probabilities"
    )
    is_presumed = form == "profiles" and not (truth or schema or is_said)
    meaning = Meaning(task, form, inputs, classes, is_presumed=is_presumed)
    if form == "votes":
        if options.is_blend and options.rule != "vote":
            cause = "the predictions are labels, which only a vote can combine."
            raise UnclearError(members[0].table.path, cause, [{"rule": "vote"}])
        return meaning, members
    is_closed = bool(options.classes or (schema and schema.has_declared_classes))
    is_alike = len({member.titles for member in members}) == 1
    return meaning, [
        in_class_order(m, meaning, is_closed) if m.width > 1 else as_binary(m, meaning, is_alike)
        for m in members
    ]


def find_classes(
    members: list[Member], truth: Place | None, form: str, labels: list[str]
) -> NDArray[Any]:
    """The truth's labels, with those that only the members know."""
    found = []
    if form == "votes" and truth is None:
        for table in dict.fromkeys(member.table for member in members):
            columns = tuple(dict.fromkeys(m.columns[0] for m in members if m.table is table))
            if (votes := labels_of(Place(table, columns), [])) is None:
                raise FileError(table.path, "there are too many distinct values for votes.")
            found.append(votes)
    elif form == "profiles":
        found = [names for m in members if m.width > 1 and (names := own_names(m, labels))]
    for names in found:
        known = Matcher(labels)
        if truth is not None and all(known.find(name) is None for name in names):
            raise UnclearError(
                members[0].table.path,
                f"none of the columns {shown(names)} is named for a class of {shown(labels)}.",
                choices_among(members[0].titles or ())[:-1],
            )
        labels = labels + [name for name in names if known.find(name) is None]
    return as_classes(labels) if labels else np.arange(max(2, *(m.width for m in members)))


def own_names(member: Member, outputs: list[str]) -> list[str] | None:
    """None if the columns are unnamed, or if 0, 1, ... merely count the outputs."""
    if member.titles is None:
        return None
    names = bare_names(member.titles, outputs)
    is_count = names == [str(at) for at in range(len(outputs))]
    return None if is_count else names


def as_binary(member: Member, meaning: Meaning, is_alike: bool) -> Member:
    """`is_alike` says that all the members' columns have one name, which so cannot number them."""
    labels, name = meaning.names, member.table.names[member.columns[0]]
    if len(labels) > 2 or member.table.head_contents(member.columns[0]) == {TEXT}:
        raise UnclearError(
            member.table.path,
            f"member {member.name!r} has one column, but probabilities for {len(labels)} classes "
            "are expected.",
            [{"task": REGRESSION}] * (meaning.form == "binary"),
        )
    if meaning.inputs == "probabilities" and np.any(np.abs(member.head - 0.5) > 0.5001):
        raise not_votes(member, {"inputs": "scores"}, {"inputs": "logits"})
    matcher = Matcher(labels)
    bare = name if matcher.find(name) is not None else PROBABILITY_PREFIX.sub("", name)
    # pandas names a lone column 0, and "pred_0" is as often the first fold or output.
    is_count = bare == "0" and not (is_alike and name.lower().startswith("prob"))
    is_first = member.titles is not None and matcher.find(bare) == 0 and not is_count
    return replace(member, order=(0, None) if is_first else (None, 0))


def in_class_order(member: Member, meaning: Meaning, is_closed: bool) -> Member:
    order = order_of(member, meaning.names, "class")
    if None in order and not is_closed:
        raise UnclearError(
            member.table.path,
            f"member {member.name!r} has no column for class {meaning.names[order.index(None)]!r}; "
            f"it has {shown(member.titles or ())}. With the classes listed, it gives that one 0.",
            [{"classes": tuple(meaning.names)}],
        )
    return replace(member, order=order)


def order_of(member: Member, outputs: list[str], noun: str) -> tuple[int | None, ...]:
    names, path = own_names(member, outputs), member.table.path
    if names is None:
        if member.width != len(outputs):
            raise FileError(
                path,
                f"member {member.name!r} has {member.width} unnamed columns, but {len(outputs)} "
                "are expected." + " Give --classes if the truth lacks one." * (noun == "class"),
            )
        return tuple(range(member.width))
    places = list(map(Matcher(outputs).find, names))
    for name, place in zip(member.titles or (), places, strict=True):
        if place is None or places.count(place) > 1:
            raise FileError(
                path, f"column {name!r} is not the one column of any {noun} in {shown(outputs)}."
            )
    own = {place: at for at, place in enumerate(places)}
    return tuple(own.get(place) for place in range(len(outputs)))


def separate_outputs(
    members: list[Member], wanted: Wanted, task: str, inputs: str
) -> tuple[Meaning, list[Member]]:
    first = members[0]
    width = wanted.widths[-1] if wanted.widths and not wanted.may_be_classes else first.width
    for member in members:
        if member.width != width or (
            member.is_array and first.is_array and member.shape != first.shape
        ):
            expected = (
                f"{first.name!r} has {first.shape}"
                if first.width == width
                else f"{width} are expected"
            )
            raise FileError(
                member.table.path,
                f"member {member.name!r} has {member.shape or 1} values in a row, but {expected}.",
            )
    if width == 1:
        return Meaning(task, "numbers", inputs), members
    names = list(wanted.names) or next((list(m.titles) for m in members if m.titles), [])
    if not names:
        return Meaning(task, "profiles", inputs), members
    members = [replace(member, order=order_of(member, names, "output")) for member in members]
    return Meaning(task, "profiles", inputs, None, tuple(names)), members
