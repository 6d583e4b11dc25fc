"""Weights from each member's regret: how much better than the blend it has done.

MLpol is that of Gaillard, Stoltz and van Erven (2014), and BOA that of Wintenberger (2017).
"""

from ..arithmetic.elementary import exponential
from ..language import LANES, Doubles2, Doubles3, Vec, never_inlined
from ..primitives import (
    absolute,
    fma,
    load,
    log,
    maximum,
    minimum,
    root,
    splat,
    store,
    total,
    where,
)
from .rounds import BOA, MLPOL, RECENT_LOSS, Notebook, Rounds, Rule, truth_of

# A track's memory has these rows for each level. The second sums squared regrets, or for
# RECENT_LOSS the blend's losses. The third is the largest squared regret.
REGRET, SCALE, PEAK, ROWS_PER_LEVEL = range(4)
# The rules are free of scale, so they would take rounding for a signal.
NOISE = 1e-12
NEWCOMER_DOUBT = 0.2  # a member's record is diluted by this share of the longest one


def add_regrets(rounds: Rounds, row: int, rule: Rule, notebook: Notebook) -> None:
    """By the loss itself for RECENT_LOSS, and otherwise by its tangent at the blend."""
    truth, zero = truth_of(rounds, row), splat(0)
    for level in range(rounds.values.shape[1]):
        blend = rounds.forecasts[row, level, rounds.column]
        noise = NOISE * (abs(blend) + abs(truth))
        slope = 2.0 * (blend - truth)
        if rounds.levels.shape[0] > 0:
            slope = (1.0 if truth < blend - noise else 0.0) - rounds.levels[level]
        for member in range(0, rounds.n_members, LANES):
            value = load(rounds.values, (row, level, member))
            regret = (blend - value) * splat(slope)
            if rule.kind == RECENT_LOSS:
                loss = loss_of(rounds, level, splat(blend - truth))
                regret = loss - loss_of(rounds, level, value - splat(truth))
                losses = load(notebook.losses, (level, member))
                store(notebook.losses, (level, member), losses + where(value == value, loss, zero))
            regret = where(absolute(blend - value) > splat(noise), regret, zero)
            regrets = load(notebook.regrets, (level, member))
            store(notebook.regrets, (level, member), regrets + regret)


def loss_of(rounds: Rounds, level: int, error: Vec) -> Vec:
    if rounds.levels.shape[0] == 0:
        return error * error
    return maximum(error, splat(0)) - error * splat(rounds.levels[level])


def share_between_levels(sums: Doubles2, n_members: int, share: float) -> None:
    for member in range(0, n_members, LANES):
        shared = splat(0)
        for level in range(sums.shape[0]):
            shared = fma(load(sums, (level, member)), share / sums.shape[0], shared)
        for level in range(sums.shape[0]):
            store(sums, (level, member), fma(load(sums, (level, member)), 1.0 - share, shared))


def learn_regrets(
    n_members: int, rule: Rule, memory: Doubles3, track: int, notebook: Notebook
) -> None:
    """Move one step's sums from the notebook into the memory."""
    if rule.level_share > 0:
        share_between_levels(notebook.regrets, n_members, rule.level_share)
        share_between_levels(notebook.losses, n_members, rule.level_share)
    for level in range(notebook.regrets.shape[0]):
        top = level * ROWS_PER_LEVEL
        for member in range(0, n_members, LANES):
            regret = load(notebook.regrets, (level, member))
            added = regret * regret
            peak = maximum(load(memory, (track, top + PEAK, member)) * splat(rule.decay), added)
            if rule.kind == RECENT_LOSS:
                added = load(notebook.losses, (level, member))
                store(notebook.losses, (level, member), splat(0))
            scale = fma(load(memory, (track, top + SCALE, member)), rule.decay, added)
            if rule.kind == BOA:  # the rate is below 1 / (2 |regret|), so no third term arises
                regret = 0.5 * (regret - boa_rate(peak, scale, n_members) * added)
            regret = fma(load(memory, (track, top + REGRET, member)), rule.decay, regret)
            store(memory, (track, top + REGRET, member), regret)
            store(memory, (track, top + SCALE, member), scale)
            store(memory, (track, top + PEAK, member), peak)
            store(notebook.regrets, (level, member), splat(0))


def boa_rate(peak: Vec, scale: Vec, n_members: int) -> Vec:
    rate = root(minimum(splat(0.25) / peak, splat(log(1.0 * n_members)) / scale))
    return where(peak > splat(0), rate, splat(0))


def largest_in(memory: Doubles3, track: int, line: int) -> Vec:
    """In every lane."""
    a, b, c, d = 0.0, 0.0, 0.0, 0.0
    for at in range(0, memory.shape[2], 4):
        a, b = max(a, memory[track, line, at]), max(b, memory[track, line, at + 1])
        c, d = max(c, memory[track, line, at + 2]), max(d, memory[track, line, at + 3])
    return splat(max(max(a, b), max(c, d)))


def weigh_by_regret(
    n_members: int, rule: Rule, memory: Doubles3, track: int, weights: Doubles2
) -> None:
    """The weights are not yet divided by their sum."""
    zero = splat(0)
    for level in range(weights.shape[0]):
        top = level * ROWS_PER_LEVEL
        if rule.kind == BOA:
            weigh_by_boa(n_members, memory, track, level, weights)
            continue
        largest = largest_in(memory, track, top + (PEAK if rule.kind == MLPOL else SCALE))
        for member in range(0, n_members, LANES):
            regret = load(memory, (track, top + REGRET, member))
            scale = load(memory, (track, top + SCALE, member))
            if rule.kind == MLPOL:
                is_ahead = regret * absolute(regret) - largest * splat(NOISE * NOISE * 1e6)
                weight = where(is_ahead > zero, regret / (largest + scale), zero)
            else:
                lead = regret / fma(largest, NEWCOMER_DOUBT, scale)
                weight = exponential(where(largest > zero, lead, zero) * splat(rule.sharpness))
            store(weights, (level, member), weight)


@never_inlined
def weigh_by_boa(
    n_members: int, memory: Doubles3, track: int, level: int, weights: Doubles2
) -> None:
    """A member that has no regret so far takes the slowest rate."""
    top, highest = level * ROWS_PER_LEVEL, 0.0
    peak, scale = largest_in(memory, track, top + PEAK), largest_in(memory, track, top + SCALE)
    slowest = boa_rate(peak, scale, n_members)
    for member in range(0, n_members, LANES):
        peak = load(memory, (track, top + PEAK, member))
        rate = boa_rate(peak, load(memory, (track, top + SCALE, member)), n_members)
        store(weights, (level, member), maximum(rate, slowest))
    for member in range(n_members):
        highest = max(highest, weights[level, member] * memory[track, top + REGRET, member])
    for member in range(0, n_members, LANES):
        rate = load(weights, (level, member))
        exponent = rate * load(memory, (track, top + REGRET, member)) - splat(highest)
        store(weights, (level, member), rate * exponential(exponent))


def forecast_by_weights(rounds: Rounds, row: int, weights: Doubles2) -> None:
    """Where no member that has a weight is present, those that are count equally."""
    zero, note = splat(0), rounds.notes[row]
    for level in range(weights.shape[0]):
        even = 0.0
        blend, mass = sum_present(rounds, row, level, weights, even)
        if mass == 0:
            even = 1.0
            blend, mass = sum_present(rounds, row, level, weights, even)
        rounds.forecasts[row, level, rounds.column] = blend / mass
        if note >= 0:
            for member in range(0, rounds.n_members, LANES):
                value = load(rounds.values, (row, level, member))
                share = (load(weights, (level, member)) + splat(even)) / splat(mass)
                store(rounds.noted, (note, level, member), where(value == value, share, zero))


def sum_present(
    rounds: Rounds, row: int, level: int, weights: Doubles2, even: float
) -> tuple[float, float]:
    blend = mass = zero = splat(0)
    for member in range(0, rounds.n_members, LANES):
        value = load(rounds.values, (row, level, member))
        weight = where(value == value, load(weights, (level, member)) + splat(even), zero)
        blend = fma(where(value == value, value, zero), weight, blend)
        mass += weight
    return total(blend), total(mass)
