"""One call's run through its rows, a bounded number of them at a time."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.faults import BadValueError
from .._inputs.groups import Groups, unite_groups
from .._inputs.schema import Schema
from .._inputs.times import Times, check_comparable, is_gap
from .._summaries.base import Floats
from .._summaries.limits import Size, refuse_oversized
from .experts import Expert, count_inner, memory_shapes
from .history import History
from .ledger import Ledger
from .state import State, advance

CHUNK_CELLS = 2**18  # the rows stay in cache while one rule after another reads them
MAX_NOWCAST_STEPS = 20  # by which all the truths may be older than their forecasts


def chunk_rows(schema: Schema) -> int:
    return max(CHUNK_CELLS // max(schema.n_cells, 8), 64)


def groups_of(block: Block) -> Groups:
    one_group = Groups(np.zeros(1, np.int64), np.zeros(block.n_rows, np.int64))
    groups: Groups = (block.context or {}).get("by", one_group)
    return groups


def rows_of(block: Block, experts: tuple[Expert, ...], time: Times, known_at: Times) -> Ledger:
    schema = block.schema
    rows = Ledger.blank(schema.n_members, schema.n_outputs, count_inner(experts), time, known_at)
    rows.fill_from(block)
    return rows


def uncrossed(forecasts: Floats) -> Floats:
    return np.sort(forecasts, axis=1) if forecasts.shape[1] > 1 else forecasts


class Run:
    """Nothing that it does touches the state that it was given."""

    def __init__(
        self, experts: tuple[Expert, ...], state: State | None, schema: Schema, n_rows: int
    ) -> None:
        self.experts, self.schema, self.n_rows = state.experts if state else experts, schema, n_rows
        self.state = state
        self.history: History | None = None
        self.n_read = state.n_rows if state else 0
        self.last: Times = state.now if state else np.empty(0)
        self.parts: list[tuple[Ledger, Groups]] = []
        self.forecasts: Floats | None = None
        self.n_done = 0

    def take(self, block: Block) -> int:
        """Add a block's rows, and return how many they are."""
        if not block.n_rows:
            return 0
        time = self.time_of(block)
        rows = rows_of(block, self.experts, time, known_at_of(block, time))
        state = self.state = self.state or self.first_state(rows, block)
        if "known_at" in (block.context or {}):
            self.state = replace(state, has_known_at=True)
        self.parts.append((rows, groups_of(block)))
        self.n_read, self.last = self.n_read + block.n_rows, time[-1:]
        # Each advance copies the waiting rows and may copy the memories, which new rows must repay.
        if self.n_read - state.n_rows >= max(len(state.waiting), len(state.groups)):
            self.flush()
        return block.n_rows

    def first_state(self, rows: Ledger, block: Block) -> State:
        shapes = memory_shapes(self.experts, 0, self.schema.n_members, self.schema.n_outputs)
        memories, no_groups = tuple(map(np.zeros, shapes)), groups_of(block).labels[:0]
        has_time = "time" in (block.context or {})
        return State(self.experts, memories, no_groups, rows[:0], rows.time[:0], 0, has_time, False)

    def time_of(self, block: Block) -> Times:
        time: Times | None = (block.context or {}).get("time")
        if self.state and self.state.has_time != (time is not None):
            raise ValueError("time= must be given with every batch of rows, or with none.")
        if time is None:
            return np.arange(self.n_read, self.n_read + block.n_rows)
        for row in np.flatnonzero(is_gap(time))[:1].tolist():
            raise BadValueError(block.offset + row, None, "time", "the time is missing.")
        last = self.last if len(self.last) else time[:1]
        check_comparable(last, time, "The earlier times and these")
        before = np.append(last, time[:-1])
        for row in np.flatnonzero(time < before)[:1].tolist():
            cure = "Sort the rows by time."
            if not block.offset + row:
                cure = (
                    "To start afresh, call fit. To give the truth of earlier rows, use add_truth."
                )
            fault = f"the time runs backward, from {before[row]} to {time[row]}. {cure}"
            raise BadValueError(block.offset + row, None, "time", fault)
        return time

    def flush(self) -> None:
        if not self.parts:
            return
        parts, state = self.in_known_groups()
        time = parts[0].time if len(parts) == 1 else np.concatenate([x.time for x in parts])
        is_later = np.append(True, time[1:] != time[:-1])
        steps, times = np.arange(len(time)), time
        if not is_later.all():
            steps, times = is_later.cumsum() - 1, time[is_later]
        if self.history is None:
            self.refuse_slow_job(state, len(times) / len(time))
            self.history = History(self.schema.n_members, times[:0])
        noted, entries = self.history.choose_rows(steps, times)
        self.state, forecasts, weights = advance(state, self.schema, parts, steps, times, noted)
        self.history.add(entries, weights)
        if self.forecasts is not None:
            self.forecasts[self.n_done : self.n_done + len(time)] = uncrossed(forecasts)
        self.n_done, self.parts = self.n_done + len(time), []

    def in_known_groups(self) -> tuple[list[Ledger], State]:
        """The new rows, and a state of its own that has all their groups."""
        state = self.state
        assert state is not None
        labels, (old, *new) = unite_groups(state.groups, *(by.labels for _, by in self.parts))
        if self.history is None or not np.array_equal(old, np.arange(len(labels))):
            places: NDArray[Any] = np.full(len(labels), len(old))
            places[old] = np.arange(len(old))
            waiting = replace(state.waiting, groups=old[state.waiting.groups])
            state = replace(state.of_groups(labels, places, self.schema), waiting=waiting)
        pairs = zip(self.parts, new, strict=True)
        parts = [replace(rows, groups=places.take(by.codes)) for (rows, by), places in pairs]
        return parts, replace(state, groups=labels)

    def refuse_slow_job(self, state: State, steps_per_row: float) -> None:
        sizes = self.schema.n_members, self.schema.n_outputs
        solves_per_row = min(steps_per_row * len(state.groups), 1)
        cost = sum(x.step_cost(*sizes) for x in self.experts if x.kind == "ridge")
        cheaper = "method='mlpol', or fewer members"
        refuse_oversized(Size(0, cheaper), self.n_rows * solves_per_row * cost)


def known_at_of(block: Block, time: Times) -> Times:
    """A row whose truth is not known need not say when it will be."""
    context = block.context or {}
    if (known_at := context.get("known_at")) is None:
        return time
    subject = "time" if "time" in context else "Without time=, the rows' numbers"
    check_comparable(time, known_at, f"{subject} and known_at")
    if len(np.unique(time[time > known_at.max()])) > MAX_NOWCAST_STEPS:
        raise ValueError(
            f"known_at ends at {known_at.max()}, but time runs on to {time[-1]}. It must be the "
            "time at which each truth is known, and not a delay or a horizon."
        )
    if not (is_lacking := is_gap(known_at)).any():
        return np.asarray(known_at)
    has_truth = block.weight > 0 if block.weight.size else True
    for row in np.flatnonzero(is_lacking & has_truth)[:1].tolist():
        fault = "the truth is there, but not when it was known."
        raise BadValueError(block.offset + row, None, "known_at", fault)
    return np.where(is_lacking, time, known_at)
