"""Turns a tile's logits or scores into probabilities, where they lie."""

from ..arithmetic.elementary import exponential
from ..language import Reals2, Reals3, Vec, Vecs2
from ..primitives import fma, maximum, minimum, splat

# A ramp rises by SLOPE for each unit of score between LOW and HIGH, and is flat elsewhere.
LOW, HIGH, SLOPE = range(3)


def sigmoid(logit: Vec) -> Vec:
    return splat(1) / (1.0 + exponential(0.0 - logit))


def scores_to_logits(
    tile: Vecs2, group: int, member: int, first: int, ramps: Reals3, biases: Reals2
) -> None:
    """A member's monotone map is a sum of ramps, plus a bias for each of its columns."""
    for column in range(biases.shape[1]):
        score, logit = tile[group, first + column], splat(biases[member, column])
        for ramp in range(ramps.shape[1]):
            low, high = splat(ramps[member, ramp, LOW]), splat(ramps[member, ramp, HIGH])
            logit = fma(minimum(maximum(score, low), high) - low, ramps[member, ramp, SLOPE], logit)
        tile[group, first + column] = logit
