"""Scores rows against a small set of centres: linear scores, templates and Gaussians."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.frame import Scratch
from .._inputs.block import NOTHING, Block
from .._kernels import templates
from .._kernels.gaussian import log_densities
from .._kernels.products import GROUPS, affine
from .._summaries.base import Floats, padded
from .._summaries.moments import divide
from .output import SOFTMAX, Reals, run_scorer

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
        self.parameters = Reals(pack(matrix)), Reals(origin), Reals(pad_outputs(bias))
        self.mode, self.sharpness = mode, sharpness

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        run_scorer(
            affine,
            block,
            out,
            *[part[block.precision] for part in self.parameters],
            mode=self.mode,
            sharpness=self.sharpness,
            row_cost=block.schema.n_cells * (1 + block.schema.n_outputs / 8),
            tile_rows=product_tile_rows(block),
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
        self.parameters = (
            Reals(pack(flat)),
            Reals(np.column_stack([sizes, sizes.sum(axis=1)])),
            Reals(pad_outputs(barrier)),
        )

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        is_shift_free = self.mode == SOFTMAX and self.similarity == templates.EUCLIDEAN
        if self.ranker and not block.omit and (out.ndim == 1 or is_shift_free):
            self.ranker(block, out)
            return
        schema = block.schema
        per_class = 1 / 8 if self.similarity <= templates.COSINE else 1 / 2
        run_scorer(
            templates.template_supports,
            block,
            out,
            self.similarity,
            *[part[block.precision] for part in self.parameters],
            Scratch(1, padded(schema.n_outputs)),
            mode=self.mode,
            sharpness=self.sharpness,
            row_cost=schema.n_cells * (1 + schema.n_outputs * per_class),
            tile_rows=product_tile_rows(block),
        )


class LogDensity:
    """`whiteners` are lower-triangular, (class, D, D), or scales for the cells, (class, 1, D)."""

    def __init__(
        self, means: Floats, whiteners: Floats, constants: Floats, mode: int, sharpness: float
    ) -> None:
        self.mode, self.sharpness = mode, sharpness
        self.depth = whiteners.shape[1]
        is_diagonal = self.depth < whiteners.shape[2]
        scales = whiteners[:, 0] if is_diagonal else np.empty((0, 0))
        packed = np.empty((0, 0, 4)) if is_diagonal else pack(whiteners)
        self.parameters = Reals(means), Reals(scales), Reals(packed), Reals(constants)

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        schema = block.schema
        run_scorer(
            log_densities,
            block,
            out,
            *[part[block.precision] for part in self.parameters],
            Scratch(GROUPS, schema.n_cells),
            Scratch(GROUPS, 5),
            mode=self.mode,
            sharpness=self.sharpness,
            row_cost=schema.n_cells * schema.n_outputs * (1 + self.depth / 16),
            tile_rows=block.tile_rows(multiple=GROUPS),
        )
