"""Replaces each column with its ranks over the rows, by radix sort."""

from ..language import INFINITY, LANES, Codes2, Ints2, Reals2, kernel
from ..primitives import splat, store, where
from ..rows.tile import GAPS, REFUSED, Rows, count_groups, load_scoring, tile_rows

DIGIT_BITS = 8  # the places that a pass writes to stay in the level 1 cache
N_DIGITS = 4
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
                value = rows.tile[group, cell] + 0.0  # which gives -0 the bits of 0
                if state == GAPS:
                    value = where(rows.present[group, member] > splat(0), value, splat(INFINITY))
                store(columns, (cell, offset + first + group * LANES), value)
    return stop


@kernel
def rank_columns(
    start: int, stop: int, columns: Reals2, words: Codes2, entries: Ints2, counts: Ints2
) -> int:
    """Ranks run from 0 to 1, and ties share theirs. `words` is `columns` seen as integers."""
    n_rows = entries.shape[1]
    for column in range(start, stop):
        side = 0
        for word in range(8 // LANES):
            take_keys(words, column, word, entries, side, counts)
            for digit in range(N_DIGITS):
                distribute(entries, side, digit, counts)
                side = 1 - side
        n_present = n_rows
        while n_present > 0 and value_at(columns, column, entries, side, n_present - 1) == INFINITY:
            n_present -= 1
        first, scale = 0, 0.5 / max(n_present - 1, 1)
        for at in range(1, n_present + 1):
            if at == n_present or differ(columns, column, entries, side, first, at):
                rank = (first + at - 1) * scale if n_present > 1 else 0.5
                for tied in range(first, at):
                    columns[column, entries[side, tied] & ROW_MASK] = rank
                first = at
    return stop


def value_at(columns: Reals2, column: int, entries: Ints2, side: int, place: int) -> float:
    return columns[column, entries[side, place] & ROW_MASK]


def differ(columns: Reals2, column: int, entries: Ints2, side: int, a: int, b: int) -> bool:
    """The entries hold the last word of their keys, which spares most looks at the values."""
    if entries[side, a] >> ROW_BITS != entries[side, b] >> ROW_BITS:
        return True
    return LANES == 4 and value_at(columns, column, entries, side, a) != value_at(
        columns, column, entries, side, b
    )


def take_keys(
    words: Codes2, column: int, word: int, entries: Ints2, side: int, counts: Ints2
) -> None:
    """Put one word of each key before its row's number, and count all its digits at once."""
    for digit in range(N_DIGITS):
        for bucket in range(N_BUCKETS):
            counts[digit, bucket] = 0
    for at in range(entries.shape[1]):
        row = entries[side, at] & ROW_MASK if word > 0 else at
        key = sort_key(words, column, row, word)
        entries[side, at] = key << ROW_BITS | row
        for digit in range(N_DIGITS):
            counts[digit, key >> digit * DIGIT_BITS & (N_BUCKETS - 1)] += 1


def sort_key(words: Codes2, column: int, row: int, word: int) -> int:
    """One word of a float's bits, changed so that they sort as the floats do."""
    n_words = 8 // LANES
    sign = int(words[column, n_words * row + n_words - 1]) >> 31
    flip = sign | (SIGN_BIT if word == n_words - 1 else 0)
    return (words[column, n_words * row + word] ^ flip) & WORD_MASK


def distribute(entries: Ints2, side: int, digit: int, counts: Ints2) -> None:
    """A stable counting sort on one digit, from one side of `entries` to the other."""
    place, shift = 0, ROW_BITS + digit * DIGIT_BITS
    for bucket in range(N_BUCKETS):
        place += counts[digit, bucket]
        counts[digit, bucket] = place - counts[digit, bucket]
    for at in range(entries.shape[1]):
        entry = entries[side, at]
        bucket = entry >> shift & (N_BUCKETS - 1)
        place = counts[digit, bucket]
        entries[1 - side, place], counts[digit, bucket] = entry, place + 1
