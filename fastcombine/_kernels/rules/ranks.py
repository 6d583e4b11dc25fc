"""Replaces each column with its ranks over the rows, by radix sort."""

from ..language import INFINITY, LANES, Codes2, Ints, Ints2, Reals2, kernel
from ..primitives import splat, store, where
from ..rows.tile import GAPS, REFUSED, Rows, count_groups, load_scoring, tile_rows

DIGIT_BITS = 11  # three digits cover a 32-bit word, and the counts stay in the level 1 cache
N_BUCKETS = 2**DIGIT_BITS
ROW_BITS = 31  # an entry is a word of the key, then the row's number
ROW_MASK, SIGN_BIT, WORD_MASK = 2**ROW_BITS - 1, 2**31, 2**32 - 1


@kernel
def copy_to_columns(start: int, stop: int, rows: Rows, columns: Reals2, offset: int) -> int:
    """`columns` is (cell, row), with a vector of spare room. A missing value becomes infinity."""
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_scoring(rows, first, count)
        if state == REFUSED:
            return first
        for cell in range(columns.shape[0]):
            member = cell // rows.n_outputs
            for group in range(count_groups(count)):
                value = rows.tile[group, cell]
                if state == GAPS:
                    value = where(rows.present[group, member] > splat(0), value, splat(INFINITY))
                store(columns, (cell, offset + first + group * LANES), value)
    return stop


@kernel
def rank_columns(
    start: int, stop: int, columns: Reals2, words: Codes2, entries: Ints2, counts: Ints
) -> int:
    """Ranks run from 0 to 1, and ties share theirs. `words` is `columns` seen as integers."""
    n_rows, n_words = entries.shape[1], 8 // LANES
    for column in range(start, stop):
        side = 0
        for word in range(n_words):
            for at in range(n_rows):
                row = entries[side, at] & ROW_MASK if word > 0 else at
                entries[side, at] = sort_key(words, column, row, word) << ROW_BITS | row
            for shift in range(ROW_BITS, ROW_BITS + 32, DIGIT_BITS):
                distribute(entries, side, shift, counts)
                side = 1 - side

        n_present = n_rows
        while (
            n_present > 0 and columns[column, entries[side, n_present - 1] & ROW_MASK] == INFINITY
        ):
            n_present -= 1
        first, scale = 0, 0.5 / max(n_present - 1, 1)
        for at in range(1, n_present + 1):
            value = columns[column, entries[side, first] & ROW_MASK]
            if at == n_present or columns[column, entries[side, at] & ROW_MASK] != value:
                rank = (first + at - 1) * scale if n_present > 1 else 0.5
                for tied in range(first, at):
                    columns[column, entries[side, tied] & ROW_MASK] = rank
                first = at
    return stop


def sort_key(words: Codes2, column: int, row: int, word: int) -> int:
    """One word of a float's bits, changed so that they sort as the floats do."""
    n_words = 8 // LANES
    sign = int(words[column, n_words * row + n_words - 1]) >> 31
    flip = sign | (SIGN_BIT if word == n_words - 1 else 0)
    return (words[column, n_words * row + word] ^ flip) & WORD_MASK


def distribute(entries: Ints2, side: int, shift: int, counts: Ints) -> None:
    """A stable counting sort on one digit, from one side of `entries` to the other."""
    for bucket in range(N_BUCKETS):
        counts[bucket] = 0
    for at in range(entries.shape[1]):
        counts[entries[side, at] >> shift & (N_BUCKETS - 1)] += 1
    place = 0
    for bucket in range(N_BUCKETS):
        place += counts[bucket]
        counts[bucket] = place - counts[bucket]
    for at in range(entries.shape[1]):
        entry = entries[side, at]
        bucket = entry >> shift & (N_BUCKETS - 1)
        entries[1 - side, counts[bucket]] = entry
        counts[bucket] += 1
