"""Turns each row's supports into shares that sum to 1."""

from ..language import Vec, Vecs2
from ..primitives import maximum, splat, where
from .elementary import exponential

BATCH = 64  # thousands of small shares, added one by one, would leave float32 far from their sum


def share_of(support: Vec, mass: Vec, n_classes: int) -> Vec:
    """A row without any support is shared equally."""
    return where(mass > splat(0), support / mass, splat(1.0 / n_classes))


def normalise(supports: Vecs2, group: int, first: int, n_classes: int, mass: Vec) -> None:
    """`mass` is the sum of the supports from `first` on."""
    for cell in range(first, first + n_classes):
        supports[group, cell] = share_of(supports[group, cell], mass, n_classes)


def clip_and_normalise(scores: Vecs2, group: int, n_classes: int) -> None:
    mass = splat(0)
    for batch in range(0, n_classes, BATCH):
        part = splat(0)
        for label in range(batch, min(batch + BATCH, n_classes)):
            support = maximum(scores[group, label], splat(0))
            scores[group, label] = support
            part += support
        mass += part
    normalise(scores, group, 0, n_classes, mass)


def softmax(
    scores: Vecs2, group: int, first: int, n_classes: int, sharpness: float
) -> tuple[Vec, Vec]:
    """Return the best score, and the sum of the exponentials relative to it."""
    best, mass = scores[group, first], splat(0)
    for cell in range(first + 1, first + n_classes):
        best = maximum(scores[group, cell], best)
    for batch in range(first, first + n_classes, BATCH):
        part = splat(0)
        for cell in range(batch, min(batch + BATCH, first + n_classes)):
            odds = exponential((scores[group, cell] - best) * splat(sharpness))
            scores[group, cell] = odds
            part += odds
        mass += part
    normalise(scores, group, first, n_classes, mass)
    return best, mass
