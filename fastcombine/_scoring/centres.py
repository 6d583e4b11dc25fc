"""Scores rows against a small set of centres: linear scores, templates and Gaussians."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch
from .._engine.launch import run
from .._inputs.block import NOTHING, Block
from .._kernels.centres import templates
from .._kernels.centres.gaussian import log_densities
from .._kernels.centres.products import GROUPS, affine
from .._summaries.base import Floats, padded
from .._summaries.moments import divide
from .output import SOFTMAX, ByPrecision, output_into

SIMILARITIES = {
    "euclidean": templates.EUCLIDEAN,
    "cosine": templates.COSINE,
    "manhattan": templates.MANHATTAN,
    "jaccard": templates.JACCARD,
    "symmetric_difference": templates.SYMMETRIC_DIFFERENCE,
    "dempster_shafer": templates.DEMPSTER_SHAFER,
}


def pad_outputs(values: Floats, fill: float = 0.0) -> Floats:
    result = np.full(padded(len(values)), fill)
    result[: len(values)] = values
    return result


def pack(matrices: Floats) -> Floats:
    """Lay (..., output, cell) out as the kernels read it: (block, cell, four outputs)."""
    *stack, n_outputs, n_cells = matrices.shape
    roomy = np.zeros((*stack, padded(n_outputs), n_cells))
    roomy[..., :n_outputs, :] = matrices
    return roomy.reshape(-1, 4, n_cells).swapaxes(1, 2)


def product_tile_rows(block: Block) -> int:
    """With many outputs, a longer tile reuses each part of the matrix while it is in cache."""
    return block.tile_rows(at_least=96 if block.schema.n_outputs > 32 else 0, multiple=GROUPS)


class Affine:
    """``matrix @ (profile - origin) + bias``."""

    def __init__(
        self,
        matrix: Floats,
        bias: Floats,
        mode: int,
        sharpness: float = 1.0,
        origin: Floats = NOTHING,
    ) -> None:
        self.matrix, self.origin = ByPrecision(pack(matrix)), ByPrecision(origin)
        self.bias = ByPrecision(pad_outputs(bias))
        self.mode, self.sharpness = mode, sharpness

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        schema, precision, tile_rows = block.schema, block.precision, product_tile_rows(block)
        run(
            affine,
            block.job(tile_rows, schema.n_cells * (1 + schema.n_outputs / 8)),
            rows=block.rows(tile_rows),
            out=output_into(out, block, tile_rows, self.mode, self.sharpness),
            matrix=self.matrix[precision],
            origin=self.origin[precision],
            bias=self.bias[precision],
            adds_norm=False,
        )


class Similarity:
    """The supports of decision templates, shaped (class, member, class)."""

    def __init__(
        self, centres: Floats, seen: NDArray[np.bool_], similarity: str, mode: int, sharpness: float
    ) -> None:
        self.similarity, self.mode, self.sharpness = SIMILARITIES[similarity], mode, sharpness
        sizes = (centres**2 if self.similarity <= templates.COSINE else centres).sum(axis=2)
        # Where only the ranking matters, two similarities are linear in the profile.
        flat, barrier = centres.reshape(len(centres), -1), np.where(seen, 0, -np.inf)
        self.ranker = None
        if similarity == "euclidean":
            self.ranker = Affine(
                flat, barrier - sizes.sum(axis=1) / 2, mode, 2 * sharpness / flat.shape[1]
            )
        elif similarity == "cosine":
            self.ranker = Affine(
                divide(flat, np.sqrt(sizes.sum(axis=1, keepdims=True))), barrier, mode
            )
        self.templates, self.barrier = ByPrecision(pack(flat)), ByPrecision(pad_outputs(barrier))
        self.sizes = ByPrecision(np.column_stack([sizes, sizes.sum(axis=1)]))

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        is_shift_free = self.mode == SOFTMAX and self.similarity == templates.EUCLIDEAN
        if self.ranker and not block.omit and (out.ndim == 1 or is_shift_free):
            self.ranker(block, out)
            return
        schema, precision, tile_rows = block.schema, block.precision, product_tile_rows(block)
        per_class = 1 / 8 if self.similarity <= templates.COSINE else 1 / 2
        run(
            templates.template_supports,
            block.job(tile_rows, schema.n_cells * (1 + schema.n_outputs * per_class)),
            rows=block.rows(tile_rows),
            out=output_into(out, block, tile_rows, self.mode, self.sharpness),
            similarity=self.similarity,
            templates=self.templates[precision],
            sizes=self.sizes[precision],
            barrier=self.barrier[precision],
            spare=Scratch(1, padded(schema.n_outputs)),
        )


class LogDensity:
    """`whiteners` are lower-triangular, (class, D, D), or scales for the cells, (class, 1, D)."""

    def __init__(
        self, means: Floats, whiteners: Floats, constants: Floats, mode: int, sharpness: float
    ) -> None:
        self.mode, self.sharpness = mode, sharpness
        self.depth = whiteners.shape[1]
        is_diagonal = self.depth < whiteners.shape[2]
        self.scales = ByPrecision(whiteners[:, 0] if is_diagonal else np.empty((0, 0)))
        self.whiteners = ByPrecision(np.empty((0, 0, 4)) if is_diagonal else pack(whiteners))
        self.means, self.constants = ByPrecision(means), ByPrecision(constants)

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        schema, precision = block.schema, block.precision
        tile_rows = block.tile_rows(multiple=GROUPS)
        run(
            log_densities,
            block.job(tile_rows, schema.n_cells * schema.n_outputs * (1 + self.depth / 16)),
            rows=block.rows(tile_rows),
            out=output_into(out, block, tile_rows, self.mode, self.sharpness),
            means=self.means[precision],
            scales=self.scales[precision],
            whiteners=self.whiteners[precision],
            constants=self.constants[precision],
            deviations=Scratch(GROUPS, schema.n_cells),
            whitened=Scratch(GROUPS, 5),
        )
