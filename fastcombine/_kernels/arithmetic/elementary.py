"""The logarithm and the exponential of a vector, to within a few units in the last place."""

from ..language import LANES, Vec
from ..primitives import binary_exponent, fma, maximum, minimum, power_of_two, splat, where

# ln 2 is the difference of two parts; the first has few bits, so its multiples are exact.
LN2_HIGH = 0.693359375
LN2_EXCESS = 2.1219444005469058e-4
LOG2_E = 1.4426950408889634
SQRT_2 = 1.4142135623730951
FACTORIAL_7, FACTORIAL_13 = 5040, 6227020800
FLOAT32_TINY = 1.1754943508222875e-38
FLOAT64_TINY = 2.2250738585072014e-308


def smallest_real() -> Vec:
    return splat(FLOAT32_TINY if LANES == 8 else FLOAT64_TINY)


def logarithm(x: Vec) -> Vec:
    """ln x, where x counts as no less than the smallest normal number."""
    x = maximum(x, smallest_real())
    exponent = minimum(binary_exponent(x * splat(SQRT_2)), splat(126 if LANES == 8 else 1022))
    mantissa = x * power_of_two(splat(0) - exponent)
    # ln m = 2 artanh((m - 1) / (m + 1)), whose series is quick for m near 1.
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    n_terms = 4 if LANES == 8 else 10
    series = splat(2.0 / (2 * n_terms - 1))
    for term in range(n_terms - 2, -1, -1):
        series = fma(series, square, splat(2.0 / (2 * term + 1)))
    return fma(ratio, series, exponent * splat(LN2_HIGH - LN2_EXCESS))


def log_one_plus(x: Vec) -> Vec:
    """ln(1 + x), where x counts as no less than 0."""
    return logarithm(maximum(x, splat(0)) + 1.0)


def exponential(x: Vec) -> Vec:
    """e ** x, with 0 for results below the normal range and infinity for those above it."""
    floor = splat(-87 if LANES == 8 else -708)
    clamped = minimum(maximum(x, floor), splat(89 if LANES == 8 else 710))
    rounder = splat(1.5 * 2.0**23 if LANES == 8 else 1.5 * 2.0**52)
    exponent = (fma(clamped, splat(LOG2_E), rounder)) - rounder
    exponent = minimum(exponent, splat(127 if LANES == 8 else 1023))
    rest = fma(exponent, LN2_EXCESS, fma(exponent, -LN2_HIGH, clamped))
    degree = 7 if LANES == 8 else 13
    factorial = FACTORIAL_7 if LANES == 8 else FACTORIAL_13
    series = splat(1.0 / factorial)
    for term in range(degree, 0, -1):
        factorial //= term
        series = fma(series, rest, splat(1.0 / factorial))
    return where(x < floor, splat(0), series * power_of_two(exponent))
