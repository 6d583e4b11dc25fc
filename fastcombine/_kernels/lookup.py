"""Finds fixed-width labels, seen as 32-bit words, in an open-addressed hash table."""

from .language import Codes2, Ints, Reals, kernel

HASH_FACTOR = 0x61C88647
HASH_SHIFT = 24  # the high bits of a product are the well-mixed ones


@kernel
def look_up(
    start: int, stop: int, words: Codes2, keys: Codes2, key_codes: Reals, slots: Ints, codes: Reals
) -> int:
    """Write the code of each row's key, or -1. `slots` holds key numbers, and -1 where empty."""
    mask = slots.shape[0] - 1
    for row in range(start, stop):
        digest = 0
        for word in range(words.shape[1]):
            digest = (digest + words[row, word]) * HASH_FACTOR
        slot = (digest >> HASH_SHIFT) & mask
        while slots[slot] >= 0 and differs(words, row, keys, slots[slot]):
            slot = (slot + 1) & mask
        codes[row] = key_codes[slots[slot]] if slots[slot] >= 0 else -1.0
    return stop


def differs(words: Codes2, row: int, keys: Codes2, key: int) -> bool:
    difference = 0
    for word in range(words.shape[1]):
        difference |= words[row, word] ^ keys[key, word]
    return difference != 0
