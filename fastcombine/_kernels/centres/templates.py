"""The similarity of each row's decision profile to each class's template."""

from ..arithmetic.elementary import logarithm, smallest_real
from ..arithmetic.shares import normalise, softmax
from ..language import Reals, Reals2, Reals3, Vec, Vecs2, kernel
from ..primitives import fma, maximum, minimum, root, splat
from ..rows.output import LABELS, Output, emit
from ..rows.tile import GAPS, REFUSED, Rows, count_groups, load_scoring, tile_rows
from .products import add_distances, multiply

EUCLIDEAN, COSINE, MANHATTAN, JACCARD, SYMMETRIC_DIFFERENCE, DEMPSTER_SHAFER = range(6)


@kernel
def template_supports(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    similarity: int,
    templates: Reals3,
    sizes: Reals2,
    barrier: Reals,
    spare: Vecs2,
) -> int:
    """`templates` is packed as in `products`.

    `sizes` is (class, member), with the sum over members last: each template's sum of squares for
    the first two similarities, and its sum for the others. `barrier` is -inf for a class that had
    no rows, and else 0.
    """
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_scoring(rows, first, count)
        if state == REFUSED:
            return first
        if similarity <= COSINE:
            multiply(rows, count_groups(count), rows.n_outputs, templates, barrier, out.scores)
        for group in range(count_groups(count)):
            if similarity == DEMPSTER_SHAFER:
                dempster_shafer(rows, group, state, templates, barrier, spare, out.scores)
                continue
            if similarity >= MANHATTAN:
                sum_overlaps(rows.tile, group, similarity, templates, out.scores)
            finish(rows, group, state, similarity, sizes, barrier, out)
        emit(out, first, count)
    return stop


def sum_overlaps(
    tile: Vecs2, group: int, similarity: int, templates: Reals3, scores: Vecs2
) -> None:
    for block in range(templates.shape[0]):
        a = b = c = d = splat(0)
        if similarity == SYMMETRIC_DIFFERENCE:
            for cell in range(templates.shape[1]):
                value = tile[group, cell]
                a += either_only(value, templates[block, cell, 0])
                b += either_only(value, templates[block, cell, 1])
                c += either_only(value, templates[block, cell, 2])
                d += either_only(value, templates[block, cell, 3])
        else:
            for cell in range(templates.shape[1]):
                value = tile[group, cell]
                a += minimum(value, splat(templates[block, cell, 0]))
                b += minimum(value, splat(templates[block, cell, 1]))
                c += minimum(value, splat(templates[block, cell, 2]))
                d += minimum(value, splat(templates[block, cell, 3]))
        scores[group, 4 * block], scores[group, 4 * block + 1] = a, b
        scores[group, 4 * block + 2], scores[group, 4 * block + 3] = c, d


def either_only(value: Vec, template: float) -> Vec:
    """The fuzzy exclusive or."""
    wanted = splat(template)
    return maximum(minimum(wanted, 1.0 - value), minimum(1.0 - wanted, value))


def finish(
    rows: Rows, group: int, state: int, similarity: int, sizes: Reals2, barrier: Reals, out: Output
) -> None:
    """Turn the sums over cells into supports, counting only the members that are present."""
    own = splat(1)  # the profile's own size, which only Jaccard needs to rank the classes
    if out.mode != LABELS or similarity == JACCARD:
        own = profile_size(rows, group, similarity <= COSINE)
    n_cells = splat(rows.n_members * rows.n_outputs)
    if state == GAPS:
        for member in range(rows.n_members):
            n_cells -= (1.0 - rows.present[group, member]) * splat(rows.n_outputs)
    per_cell = splat(1) / n_cells

    for label in range(rows.n_outputs):
        shared, absent = out.scores[group, label], splat(0)
        if state == GAPS:
            for member in range(rows.n_members):
                absent += (1.0 - rows.present[group, member]) * sizes[label, member]
        size = splat(sizes[label, rows.n_members]) - absent
        if similarity == COSINE:
            support = shared / maximum(root(size * own), smallest_real())
        elif similarity == JACCARD:
            support = shared / maximum(size + own - shared, smallest_real())
        elif similarity == SYMMETRIC_DIFFERENCE:
            support = 1.0 - (shared - absent) * per_cell
        else:  # (t - d)² = t² + d² - 2td, and |t - d| = t + d - 2 min(t, d)
            support = 1.0 - (size + own - 2.0 * shared) * per_cell
        out.scores[group, label] = support + barrier[label]


def profile_size(rows: Rows, group: int, squared: bool) -> Vec:
    size = splat(0)
    for member in range(rows.n_members):
        part = splat(0)
        for cell in range(member * rows.n_outputs, (member + 1) * rows.n_outputs):
            value = rows.tile[group, cell]
            part = fma(value, value, part) if squared else part + value
        size += part
    return size


def dempster_shafer(
    rows: Rows,
    group: int,
    state: int,
    templates: Reals3,
    barrier: Reals,
    nearness: Vecs2,
    scores: Vecs2,
) -> None:
    n_classes = rows.n_outputs
    for label in range(n_classes):
        scores[group, label] = splat(barrier[label])
    for member in range(rows.n_members):
        for label in range(nearness.shape[1]):
            nearness[0, label] = splat(1) - barrier[label]
        add_distances(rows.tile, group, member * n_classes, n_classes, templates, nearness)
        mass = splat(0)
        for label in range(n_classes):
            nearness[0, label] = splat(1) / nearness[0, label]
            mass += nearness[0, label]
        normalise(nearness, 0, 0, n_classes, mass)
        all_doubt = splat(1)
        for label in range(n_classes):
            all_doubt *= maximum(1.0 - nearness[0, label], smallest_real())
        counts = rows.present[group, member] if state == GAPS else splat(1)
        for label in range(n_classes):
            # The belief φr / (1 - φ(1 - r)), with r = all_doubt / (1 - φ) multiplied out.
            doubt, backing = 1.0 - nearness[0, label], nearness[0, label] * all_doubt
            belief = backing / maximum(doubt * doubt + backing, smallest_real())
            scores[group, label] += logarithm(belief) * counts
    softmax(scores, group, 0, n_classes, 1.0)
    for label in range(n_classes):
        scores[group, label] += barrier[label]
