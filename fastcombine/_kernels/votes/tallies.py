"""Reads each member's vote, and scores or counts with it."""

from ..language import LANES, Codes2, Doubles, Doubles3, Reals, Reals2, Reals3, Vec, Vecs2, kernel
from ..primitives import get_lane, load, maximum, set_lane, splat, store, where
from ..rows.masses import weigh_members
from ..rows.output import Output, emit, level_ties
from ..rows.tile import CODES, COMPLETE, GAPS, REFUSED, Rows, count_groups, load_scoring, tile_rows
from ..rows.truth import Truth, load_training

ABSTAIN = -1


def vote_of(rows: Rows, group: int, member: int) -> Vec:
    """The best-supported class; a member whose supports are all zero abstains."""
    if rows.form == CODES:
        return rows.tile[group, member]
    best, vote, label = splat(0), splat(ABSTAIN), splat(0)
    for cell in range(member * rows.n_outputs, (member + 1) * rows.n_outputs):
        vote = where(rows.tile[group, cell] > best, label, vote)
        best = maximum(rows.tile[group, cell], best)
        label += 1.0
    return vote


def load_votes(rows: Rows, start: int, count: int, votes: Vecs2) -> int:
    """Fill ``votes[group, member]``, and return the tile's state. A missing member abstains."""
    state = load_scoring(rows, start, count)
    if state == REFUSED:
        return REFUSED
    read_votes(rows, count, votes)
    if state == GAPS:
        for group in range(count_groups(count)):
            for member in range(rows.n_members):
                present, vote = rows.present[group, member], votes[group, member]
                votes[group, member] = where(present > splat(0), vote, splat(ABSTAIN))
    return state


def read_votes(rows: Rows, count: int, votes: Vecs2) -> None:
    for group in range(count_groups(count)):
        for member in range(rows.n_members):
            votes[group, member] = vote_of(rows, group, member)


@kernel
def tally_votes(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    votes: Vecs2,
    weights: Reals,
    masses: Vecs2,
    may_round: bool,
) -> int:
    """`may_round` says that equal tallies need not come out equal."""
    n_classes, previous = out.values.shape[1], GAPS
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_votes(rows, first, count, votes)
        if state == REFUSED:
            return first
        if state == GAPS or previous != COMPLETE:
            weigh_members(rows, count_groups(count), state, weights, masses)
        previous = state
        for group in range(count_groups(count)):
            if n_classes <= 2 * LANES:
                tally_by_class(votes, group, masses, n_classes, out.scores)
            else:
                tally_by_row(votes, group, masses, n_classes, out.scores)
        if may_round:
            level_ties(out, count_groups(count))
        emit(out, first, count)
    return stop


def tally_by_class(votes: Vecs2, group: int, masses: Vecs2, n_classes: int, scores: Vecs2) -> None:
    for label in range(n_classes):
        tally = splat(0)
        for member in range(masses.shape[0]):
            tally += where(votes[group, member] == splat(label), masses[member, group], splat(0))
        scores[group, label] = tally


def tally_by_row(votes: Vecs2, group: int, masses: Vecs2, n_classes: int, scores: Vecs2) -> None:
    for label in range(n_classes):
        scores[group, label] = splat(0)
    for member in range(masses.shape[0]):
        for lane in range(LANES):
            label = int(get_lane(votes, (group, member, lane)))
            if label != ABSTAIN:
                mass = get_lane(masses, (member, group, lane))
                set_lane(
                    scores, (group, label, lane), get_lane(scores, (group, label, lane)) + mass
                )


@kernel
def sum_evidence(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    votes: Vecs2,
    evidence: Reals3,
    prior: Reals,
    sums: Reals2,
) -> int:
    """Naive Bayes. `evidence` is (member, 1 + vote, class), with classes padded to vectors."""
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        if load_votes(rows, first, count, votes) == REFUSED:
            return first
        for group in range(count_groups(count)):
            for lane in range(LANES):
                for label in range(0, prior.shape[0], LANES):
                    score = load(prior, label)
                    for member in range(rows.n_members):
                        vote = int(get_lane(votes, (group, member, lane)))
                        score += load(evidence, (member, 1 + vote, label))
                    store(sums, (lane, label), score)
            for label in range(out.values.shape[1]):
                for lane in range(LANES):
                    set_lane(out.scores, (group, label, lane), sums[lane, label])
        level_ties(out, count_groups(count))
        emit(out, first, count)
    return stop


@kernel
def count_votes(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    votes: Vecs2,
    class_counts: Doubles,
    confusion: Doubles3,
) -> int:
    """`confusion` is (member, 1 + vote, class) or, for accuracy alone, (member, 1, is right)."""
    for first in range(start, stop, tile_rows(rows)):
        count = load_training(rows, truth, first, min(first + tile_rows(rows), stop))
        if count < 0:
            return first
        read_votes(rows, count, votes)
        for at in range(count):
            label, weight = int(truth.target[0, at]), truth.weight[at]
            class_counts[label] += weight
            for member in range(rows.n_members):
                vote = int(get_lane(votes, (at // LANES, member, at % LANES)))
                if confusion.shape[1] == 1:
                    confusion[member, 0, int(vote == label)] += weight
                else:
                    confusion[member, 1 + vote, label] += weight
    return stop


@kernel
def vote_patterns(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    bits: int,
    votes: Vecs2,
    patterns: Codes2,
    weights: Doubles,
) -> int:
    """Pack each row's votes, `bits` each, into words of 24 bits, which a real holds exactly.

    In training, `weights` receives the row weights; at scoring it is empty.
    """
    per_word, is_training = 24 // bits, weights.shape[0] > 0
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        if is_training:
            count = load_training(rows, truth, first, first + count)
            read_votes(rows, max(count, 0), votes)
        elif load_votes(rows, first, count, votes) == REFUSED:
            return first
        if count < 0:
            return first
        for word in range(patterns.shape[1]):
            for group in range(count_groups(count)):
                packed = splat(0)
                for member in range(word * per_word, min((word + 1) * per_word, rows.n_members)):
                    packed = packed * splat(1 << bits) + (votes[group, member] + 1.0)
                votes[group, word] = packed
            for at in range(count):
                code = get_lane(votes, (at // LANES, word, at % LANES))
                patterns[rows.picks[at], word] = int(code)
        if is_training:
            for at in range(count):
                weights[rows.picks[at]] = truth.weight[at]
    return stop
