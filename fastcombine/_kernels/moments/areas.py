"""The areas under the ROC curve and the precision-recall curve."""

from ..language import Codes2, Doubles2, kernel

ROC_AUC, AVERAGE_PRECISION = range(2)


@kernel
def sum_areas(start: int, stop: int, keys: Codes2, weights: Doubles2, areas: Doubles2) -> int:
    """Each row of `keys` ascends. A key is twice a score's rank, plus 1 for a positive.

    `weights` is in the same order, or has no rows. A row of one kind gives NaN.
    """
    is_weighted = weights.shape[0] > 0
    for column in range(start, stop):
        # From the highest score down, with the weights above the present run of ties.
        hits, misses, hits_above, misses_above = 0.0, 0.0, 0.0, 0.0
        trapezoids, precisions = 0.0, 0.0
        for at in range(keys.shape[1] - 1, -1, -1):
            key = keys[column, at]
            weight = weights[column, at] if is_weighted else 1.0
            hit = (key & 1) * weight
            hits, misses = hits + hit, misses + (weight - hit)
            if at == 0 or keys[column, at - 1] >> 1 != key >> 1:
                trapezoids += (misses - misses_above) * (hits + hits_above)
                precisions += (hits - hits_above) * hits / (hits + misses)
                hits_above, misses_above = hits, misses
        areas[column, ROC_AUC] = trapezoids / (2.0 * hits * misses)
        areas[column, AVERAGE_PRECISION] = precisions / hits
    return stop
