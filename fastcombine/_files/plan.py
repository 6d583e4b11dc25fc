"""Examines the files once, and settles what to read from each and what it means."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._inputs.faults import MemberMismatchError
from . import columns as find
from . import meaning
from .columns import Member
from .dialect import is_fraction
from .join import Reading
from .names import FileError, Matcher, as_classes
from .table import FileTable


class Plan:
    def __init__(
        self,
        tables: dict[str, FileTable],
        truth: FileTable | None,
        id_names: list[str],
        targets: list[str],
        chosen: Sequence[str] | None,
        task: str | None,
        classes: Any,
        model: Any,
    ) -> None:
        self.readings = [Reading(table, None) for table in (*tables.values(), truth) if table]
        self._choose_ids(id_names, targets, is_wide=len(tables) == 1)
        self.truths = (
            [] if model is not None else self._find_truths(targets, has_own_file=truth is not None)
        )
        labels = self._known_labels(classes, task, model)
        self.members = self._find_members(list(tables), targets, chosen, labels, task, model)
        self.meaning = self._interpret(labels, task, model, is_closed=classes is not None)

        by_table = {reading.table: reading for reading in self.readings}
        for member in self.members:
            reading = by_table[member.table]
            (reading.texts if self.meaning.form == "votes" else reading.numbers).extend(
                member.columns
            )
        for reading, column in self.truths:
            (reading.numbers if self.meaning.classes is None else reading.texts).append(column)

    def _choose_ids(self, names: list[str], targets: list[str], is_wide: bool) -> None:
        ids = []
        for reading in self.readings:
            taken = {at for at in [find.find_column(reading.table, targets)] if at is not None}
            table = reading.table
            ids.append(
                find.require_column(table, names) if names else find.guess_id(table, taken, is_wide)
            )
        self.id_columns = dict(zip((x.table for x in self.readings), ids, strict=True))
        if None not in ids:
            for reading, column in zip(self.readings, ids, strict=True):
                reading.id = column
        elif sum(column is not None for column in ids) > 1:
            lacking = self.readings[ids.index(None)].table
            raise FileError(
                lacking.path, "the other files have an id column, but this one has none. Pass --id."
            )
        else:
            for table, column in self.id_columns.items():
                is_index = column is not None and table.names[column] == ""
                index = table.numbers(column) if is_index else None
                if index is not None and not find.is_rising(index):
                    lacking = self.readings[ids.index(None)].table
                    raise FileError(
                        table.path,
                        f"its index is out of order, but {lacking.path} has no id to join it by. "
                        "Save an id in every file, or in none.",
                    )

    def _find_truths(self, targets: list[str], has_own_file: bool) -> list[tuple[Reading, int]]:
        """Where the truth is. Every copy of it is read, since they must agree."""
        if has_own_file:
            reading = self.readings[-1]
            others = [
                at for at in range(len(reading.table.names)) if at != self.id_columns[reading.table]
            ]
            if targets and reading.table.has_header:
                others = [find.require_column(reading.table, targets)]
            if len(others) != 1:
                raise FileError(reading.table.path, "name the column of the truth with --target.")
            return [(reading, others[0])]
        found = [(reading, find.find_column(reading.table, targets)) for reading in self.readings]
        if targets and all(column is None for _, column in found):
            find.require_column(self.readings[0].table, targets)
        return [(reading, column) for reading, column in found if column is not None]

    def _known_labels(self, classes: Any, task: str | None, model: Any) -> Any:
        if model is not None:
            return model.schema.column_classes
        if classes is not None:
            return np.asarray(classes)
        if task == "regression" or not self.truths:
            return None
        reading, column = self.truths[0]
        texts = meaning.scan_labels(reading.table, [column])
        labels = None if texts is None else as_classes(texts)
        # Whole numbers at the top of a file may have fractions further down.
        is_numeric = reading.table.numbers(column) is not None
        return None if texts and is_numeric and any(map(is_fraction, texts)) else labels

    def _find_members(
        self,
        names: list[str],
        targets: list[str],
        chosen: Sequence[str] | None,
        labels: Any,
        task: str | None,
        model: Any,
    ) -> list[Member]:
        expected = None if model is None else model.schema.member_titles
        is_single = task == "regression" or (model is not None and labels is None)
        members = []
        for name, reading in zip(names, self.readings, strict=False):
            table = reading.table
            free = self._free_columns(reading, targets, chosen, labels)
            if len(names) > 1 or (expected and name in expected and not table.class_axis):
                members.append(find.find_member(name, table, free, labels, bool(chosen), is_single))
                continue
            wide = find.find_wide_members(table, free, labels, bool(chosen))
            group = [] if is_single or table.class_axis else find.class_columns(table, free, labels)
            if len(wide[0].columns) == 1 and find.sums_to_one(table, group):
                wide = [find.find_member(name, table, group, labels, True, False)]
            elif len(wide) == 1 and not expected and not chosen:
                wide = [Member(name, table, wide[0].columns, wide[0].class_names)]
            members += wide
        if expected is None:
            is_unchecked = len(names) == 1 and not chosen and not self.truths
            for member in members if is_unchecked and len(members) > 1 else []:
                if find.TRUTH_NAME.fullmatch(member.name):
                    raise FileError(
                        member.table.path,
                        f"column {member.name!r} may be the truth, and not a member. Name the "
                        "truth with --target, or the members with --columns.",
                    )
            return members
        return self._match_members(members, expected, model.reader.unused, is_wide=len(names) == 1)

    def _free_columns(
        self, reading: Reading, targets: list[str], chosen: Sequence[str] | None, labels: Any
    ) -> list[int]:
        table = reading.table
        if chosen:
            return [find.require_column(table, [name]) for name in chosen]
        free = [at for at in range(len(table.names)) if at != self.id_columns[table]]
        target = find.find_column(table, targets)
        others = [
            at
            for at in free
            if at != target and not find.BOOKKEEPING_NAME.fullmatch(table.names[at])
        ]
        # In a submission file, the predictions stand under the target's name.
        is_truth = any(reading is owner for owner, _ in self.truths)
        if others and not is_truth and target is not None:
            is_score = [find.has_fractions(table.numbers(at)) for at in (target, *others)]
            is_named = any(find.PREDICTION_NAME.fullmatch(table.names[at]) for at in others)
            if is_score[0] and labels is not None:
                return free  # fractions are no copy of these labels
            if is_score[0] and not any(is_score[1:]) and not is_named:
                raise FileError(
                    table.path,
                    f"column {table.names[target]!r} could hold the truth or the predictions. "
                    "Name the predictions with --columns.",
                )
        return [at for at in free if at != target] if others or is_truth else free

    def _match_members(
        self, members: list[Member], expected: list[str], unused: Any, is_wide: bool
    ) -> list[Member]:
        matcher = Matcher(expected)
        places = [matcher.find(member.name) for member in members]
        missing = [
            name
            for at, name in enumerate(expected)
            if at not in places and (unused is None or not unused[at])
        ]
        unknown = [member.name for member, at in zip(members, places, strict=True) if at is None]
        if missing or (unknown and not is_wide):
            cause = MemberMismatchError(missing, unknown)
            stray = next((m.table.path for m in members if m.name in unknown), "path")
            raise ValueError(
                f"{cause} Name a file's member as NAME=path, for example "
                f"{(missing or expected)[0]}={stray}"
            )
        matched = [
            replace(m, name=expected[at])
            for m, at in zip(members, places, strict=True)
            if at is not None
        ]
        if len({member.name for member in matched}) < len(matched):
            raise ValueError(
                "Two files have the same member's name, in different letter case. Use NAME=path."
            )
        return matched

    def _interpret(
        self, labels: Any, task: str | None, model: Any, is_closed: bool
    ) -> meaning.Meaning:
        members = self.members
        if model is not None:
            task = model.schema.problem.task
        elif task is None:
            task = (
                "classification"
                if is_closed
                else meaning.infer_task(members, labels, bool(self.truths))
            )
            if task == "regression" and not self.truths:
                meaning.refuse_scores_among_votes(members)
        if task == "regression":
            return meaning.Meaning("numbers", None)
        if labels is None and self.truths:
            reading, column = self.truths[0]
            raise FileError(
                reading.table.path,
                f"the members are classifiers, but column {reading.table.names[column]!r} does "
                "not hold class labels.",
            )
        form = meaning.infer_form(members, labels)
        if model is not None:
            fitted_form = model.schema.form.replace("flat", "profiles")
            if fitted_form == "votes" != form:
                raise FileError(
                    members[0].table.path,
                    "the model was fitted on votes, but these are probabilities.",
                )
            form = fitted_form
        classes = (
            labels
            if model is not None or is_closed
            else meaning.find_classes(members, form, labels)
        )
        if form != "votes":
            is_alike = len({m.table.names[m.columns[0]] for m in members}) == 1
            self.members = [meaning.in_class_order(m, classes, is_alike) for m in members]
        return meaning.Meaning(form, classes)
