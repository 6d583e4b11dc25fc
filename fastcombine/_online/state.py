"""All that an online blend knows, and its advance through some more rows."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.faults import OVERFLOW
from .._inputs.groups import Codes, sort_by_group
from .._inputs.schema import Schema
from .._inputs.times import Times
from .._kernels.forecasts.follow import Tracks
from .._kernels.forecasts.rounds import Rounds
from .._summaries.base import Floats, padded
from .._summaries.limits import Size, refuse_oversized
from .experts import Expert, count_inner, is_sound_plan, memory_shapes
from .ledger import Ledger, join

NOT_YET = 2**62  # the step of a lesson that none of these steps may have


@dataclass(frozen=True, eq=False)
class State:
    experts: tuple[Expert, ...]
    memories: tuple[Floats, ...]  # for each expert, (track, ...)
    groups: NDArray[Any]  # their labels, sorted; one 0 if the rows have none
    waiting: Ledger  # the rows that have not taught yet
    now: Times  # the last time, as one value; empty at first
    n_rows: int
    has_time: bool  # if not, a row's time is its number
    has_known_at: bool

    def check(self, schema: Schema) -> None:
        """The kernels trust these shapes, and the values may come from a file."""
        n_groups, sizes = len(self.groups), (schema.n_members, schema.n_outputs)
        like = Ledger.blank(*sizes, count_inner(self.experts), self.now[:0], self.now[:0])
        shapes = [(len(self.waiting), *array.shape[1:]) for array in vars(like).values()]
        if (
            [x.shape for x in self.memories] != memory_shapes(self.experts, n_groups, *sizes)
            or [x.shape for x in vars(self.waiting).values()] != shapes
            or not np.isin(self.waiting.groups, range(n_groups)).all()
            or not is_sound_plan(self.experts)
        ):
            raise ValueError("The state of the online blend does not fit its input.")

    def with_members(self, n_members: int, n_new: int) -> "State":
        memories = list(self.memories)
        for at, expert in enumerate(self.experts[: count_inner(self.experts) + 1]):
            memories[at] = expert.widened(memories[at], n_members, n_new)
        old = self.waiting.values
        values = np.full((*old.shape[:2], padded(n_members + n_new)), np.nan)
        values[..., :n_members] = old[..., :n_members]
        return replace(self, memories=tuple(memories), waiting=replace(self.waiting, values=values))

    def of_groups(self, labels: NDArray[Any], places: Codes, schema: Schema) -> "State":
        """A copy of the memories for other groups. One whose place is past the end starts anew."""
        shapes = memory_shapes(self.experts, len(labels), schema.n_members, schema.n_outputs)
        n_values = sum(np.prod(shape, dtype=float) for shape in shapes)
        refuse_oversized(Size(0, "fewer groups, or method='mlpol'"), n_held=int(16 * n_values))
        memories, is_new = [], places == len(self.groups)
        for expert, memory in zip(self.experts, self.memories, strict=True):
            if expert.per_group and len(memory):
                memories.append(memory.take(places, axis=0, mode="clip"))
                memories[-1][is_new] = 0
            else:
                memories.append(memory.copy() if len(memory) else np.zeros(shapes[len(memories)]))
        return replace(self, memories=tuple(memories), groups=labels)


class Schedule(NamedTuple):
    """Steps count the distinct times of the rows that are forecast, from 0."""

    n_old: int  # the ledger's first rows have their forecasts already
    steps: Codes
    lesson_steps: Codes

    def tracks(self, groups: Codes, n_groups: int) -> Tracks:
        lessons = np.flatnonzero(self.lesson_steps != NOT_YET)
        when = self.lesson_steps[lessons]
        if (when[1:] < when[:-1]).any():
            lessons = lessons[when.argsort(kind="stable")]
        rows, row_starts = sort_by_group(groups[self.n_old :], n_groups)
        lesson_starts = np.array([0, len(lessons)])
        if n_groups > 1:
            order, lesson_starts = sort_by_group(groups[lessons], n_groups)
            lessons = lessons[order]
        rows += self.n_old
        return Tracks(rows, row_starts, lessons, lesson_starts, self.steps, self.lesson_steps)


def schedule_of(state: State, ledger: Ledger, steps: Codes, times: Times) -> Schedule:
    """A row teaches from the first step that is later than both its time and its `known_at`."""
    n_old, due = len(state.waiting), np.maximum(state.waiting.known_at, state.now)
    all_steps = np.append(np.searchsorted(times, due, "right") - 1, steps)
    lesson_steps = all_steps + 1
    late = n_old + np.flatnonzero(ledger.known_at[n_old:] > ledger.time[n_old:])
    lesson_steps[late] = np.searchsorted(times, ledger.known_at[late], "right")
    lesson_steps[(lesson_steps == len(times)) | np.isnan(ledger.truth)] = NOT_YET
    return Schedule(n_old, all_steps, lesson_steps)


def play(state: State, schema: Schema, ledger: Ledger, schedule: Schedule, noted: Codes) -> Floats:
    """Fill in the ledger's forecasts, changing the memories where they lie.

    Return the members' weights in the `noted` rows, averaged over the levels.
    """
    n_inner, n_groups = count_inner(state.experts), len(state.groups)
    own = overall = schedule.tracks(ledger.groups, n_groups)
    if n_inner and n_groups > 1:
        overall = schedule.tracks(ledger.groups, 1)
    notes = np.full(len(ledger), -1)
    notes[noted] = np.arange(len(noted))

    def follow(at: int, values: Floats, width: int, forecasts: Floats, column: int) -> Floats:
        expert, weights = state.experts[at], np.zeros((len(noted), *values.shape[1:]))
        rounds = Rounds(
            values=values,
            n_members=width,
            levels=np.array(schema.problem.levels or ()),
            truth=ledger.truth,
            limits=ledger.limits,
            forecasts=forecasts,
            column=column,
            notes=notes,
            noted=weights,
        )
        expert.follow(own if expert.per_group else overall, rounds, state.memories[at])
        return weights[..., :width]

    members = ledger.values, schema.n_members
    if not n_inner:
        weights = follow(0, *members, ledger.forecasts, 0).mean(axis=1)
    else:
        follow(0, *members, ledger.forecasts, 0)
        inner = [follow(1 + at, *members, ledger.inner, at) for at in range(n_inner)]
        shares = follow(-1, ledger.inner, n_inner, ledger.forecasts, 0) / schema.n_outputs
        weights = sum(np.einsum("nq,nql->nl", shares[..., at], x) for at, x in enumerate(inner))
    if not all(np.isfinite(memory.sum()) for memory in state.memories):
        raise ValueError(OVERFLOW)
    return np.asarray(weights)


def advance(
    state: State, schema: Schema, parts: list[Ledger], steps: Codes, times: Times, noted: Codes
) -> tuple[State, Floats, Floats]:
    """The state after some new rows; their forecasts; and the weights in the `noted` ones."""
    n_old = len(state.waiting)
    ledger = join([state.waiting, *parts] if n_old else parts)
    schedule = schedule_of(state, ledger, steps, times)
    weights = play(state, schema, ledger, schedule, noted + n_old)
    waiting = ledger[np.flatnonzero(schedule.lesson_steps == NOT_YET)]
    later = replace(state, waiting=waiting, now=times[-1:].copy(), n_rows=state.n_rows + len(steps))
    return later, ledger.forecasts[n_old:, :, 0], weights


def settle(state: State, schema: Schema) -> State:
    """The state once every truth that has been given has taught."""
    settled = state.of_groups(state.groups, np.arange(len(state.groups)), schema)
    waiting, no_rows = state.waiting, np.empty(0, np.int64)
    steps = np.where(np.isnan(waiting.truth), NOT_YET, 0)
    play(settled, schema, waiting, Schedule(len(waiting), steps, steps), no_rows)
    return replace(settled, waiting=waiting[no_rows])


def forecast_next(state: State, schema: Schema, rows: Ledger, noted: Codes) -> Floats:
    """`play` for rows that teach nothing."""
    steps = np.zeros(len(rows), np.int64)
    return play(state, schema, rows, Schedule(0, steps, steps + NOT_YET), noted)
