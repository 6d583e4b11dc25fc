"""Runs one online rule through time. A track is one group's rows, or all of them."""

from typing import NamedTuple

from ..language import Doubles3, Ints, kernel
from .regrets import add_regrets, forecast_by_weights, learn_regrets, weigh_by_regret
from .ridge import forecast_by_ridge, learn_products, solve_ridge
from .rounds import RIDGE, TAMING, UNIT, Notebook, Rounds, Rule
from .taming import learn_typical_error, tame

AFTER_ALL_STEPS = 2**62


class Tracks(NamedTuple):
    rows: Ints  # to forecast: track after track, and then by step
    row_starts: Ints
    lessons: Ints  # the rows to learn from: track after track, and then by the step that they teach
    lesson_starts: Ints
    steps: Ints  # for each row, when it is forecast
    lesson_steps: Ints  # and the first step that may know its truth


@kernel
def follow(
    start: int,
    stop: int,
    tracks: Tracks,
    rounds: Rounds,
    rule: Rule,
    memory: Doubles3,
    notebook: Notebook,
) -> int:
    """A span is some tracks. `memory` has what each has learnt, and the rule gives its layout."""
    for track in range(start, stop):
        lesson, last_lesson = tracks.lesson_starts[track], tracks.lesson_starts[track + 1]
        last, is_stale = tracks.row_starts[track + 1], True
        for at in range(tracks.row_starts[track], last + 1):
            now = tracks.steps[tracks.rows[at]] if at < last else AFTER_ALL_STEPS
            while lesson < last_lesson and step_of(tracks, lesson) <= now:
                end = lesson + 1
                while end < last_lesson and step_of(tracks, end) == step_of(tracks, lesson):
                    end += 1
                learn(rounds, tracks.lessons, lesson, end, rule, memory, track, notebook)
                lesson, is_stale = end, True
            if at < last:
                forecast(rounds, tracks.rows[at], rule, memory, track, is_stale, notebook)
                is_stale = False
    return stop


def step_of(tracks: Tracks, lesson: int) -> int:
    return tracks.lesson_steps[tracks.lessons[lesson]]


def learn(
    rounds: Rounds,
    lessons: Ints,
    first: int,
    last: int,
    rule: Rule,
    memory: Doubles3,
    track: int,
    notebook: Notebook,
) -> None:
    """The lessons of one step are summed, so their order does not matter."""
    if rule.kind == TAMING:
        learn_typical_error(rounds, lessons, first, last, rule, memory, track)
    elif rule.kind == RIDGE:
        learn_products(rounds, lessons, first, last, rule, memory, track, notebook.line)
    else:
        for at in range(first, last):
            if rounds.limits.shape[1] == 0 or rounds.limits[lessons[at], UNIT] > 0:
                add_regrets(rounds, lessons[at], rule, notebook)
        learn_regrets(rounds.n_members, rule, memory, track, notebook)


def forecast(
    rounds: Rounds,
    row: int,
    rule: Rule,
    memory: Doubles3,
    track: int,
    is_stale: bool,
    notebook: Notebook,
) -> None:
    if rule.kind == TAMING:
        tame(rounds, row, memory, track, notebook.line)
    elif rule.kind == RIDGE:
        if is_stale:
            solve_ridge(rounds.n_members, rule, memory, track, notebook)
        forecast_by_ridge(rounds, row, rule, notebook.line)
    else:
        if is_stale:
            weigh_by_regret(rounds.n_members, rule, memory, track, notebook.weights)
        forecast_by_weights(rounds, row, notebook.weights)
