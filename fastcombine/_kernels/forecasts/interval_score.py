"""The weighted interval score: twice the mean pinball loss over the levels."""

from ..language import WIDE_LANES, Doubles, Doubles2, Reals3, kernel
from ..primitives import absolute_wide, fma_wide, load_wide, splat_wide, total


@kernel
def interval_scores(
    start: int, stop: int, quantiles: Reals3, truth: Doubles, levels: Doubles, scores: Doubles2
) -> int:
    """`quantiles` is (row, member, level). NaN gives NaN."""
    n_levels = levels.shape[0]
    whole = n_levels // WIDE_LANES * WIDE_LANES
    for row in range(start, stop):
        for member in range(quantiles.shape[1]):
            # The pinball loss of an error e is |e| / 2 + (1/2 - level) e.
            sums, score = splat_wide(0), 0.0
            for level in range(0, whole, WIDE_LANES):
                errors = load_wide(quantiles, (row, member, level)) - splat_wide(truth[row])
                sums = fma_wide(errors, 1.0 - 2.0 * load_wide(levels, level), sums)
                sums += absolute_wide(errors)
            for level in range(whole, n_levels):
                error = quantiles[row, member, level] - truth[row]
                score += abs(error) + (1.0 - 2.0 * levels[level]) * error
            scores[row, member] = (score + total(sums)) / n_levels
    return stop
