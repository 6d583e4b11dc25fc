"""An open-addressed hash table over rows of 32-bit words: labels, or tuples of votes.

`slots` has a power of two of entries, each the number of a key's row, or -1.
"""

from ..language import Codes, Codes2, Ints, kernel

HASH_FACTOR = 0x61C88647
HASH_SHIFT = 24  # the high bits of a product are the well-mixed ones


@kernel
def index_rows(start: int, stop: int, keys: Codes2, slots: Codes, found: Ints) -> int:
    """Enter the keys, noting the first row that equals each. This must run as one span."""
    for row in range(start, stop):
        slot = probe(keys, row, keys, slots)
        if slots[slot] < 0:
            slots[slot] = row
        found[row] = slots[slot]
    return stop


@kernel
def look_up(start: int, stop: int, words: Codes2, keys: Codes2, slots: Codes, found: Ints) -> int:
    for row in range(start, stop):
        found[row] = slots[probe(words, row, keys, slots)]
    return stop


def probe(words: Codes2, row: int, keys: Codes2, slots: Codes) -> int:
    """The slot that holds this row's key, or the empty one where it belongs."""
    digest = 0
    for word in range(words.shape[1]):
        digest = (digest + words[row, word]) * HASH_FACTOR
    mask = slots.shape[0] - 1
    slot = (digest * HASH_FACTOR >> HASH_SHIFT) & mask
    while slots[slot] >= 0 and differs(words, row, keys, slots[slot]):
        slot = (slot + 1) & mask
    return slot


def differs(words: Codes2, row: int, keys: Codes2, key: int) -> bool:
    for word in range(words.shape[1]):
        if words[row, word] != keys[key, word]:
            return True
    return False
