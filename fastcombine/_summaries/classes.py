"""Moments of each class's decision profiles."""

from dataclasses import dataclass
from typing import Any

from .._engine.frame import Partial, Scratch
from .._engine.launch import launch
from .._inputs.block import Block
from .._inputs.schema import Schema
from .._kernels.class_moments import MEANS, PRODUCTS, SQUARES, class_moments
from .._kernels.covariance import Sums
from .base import add_up, padded
from .limits import Size
from .moments import Moments

KINDS = {"means": MEANS, "diagonal": SQUARES, "members": PRODUCTS, "full": PRODUCTS}
CHEAPER = {"full": "covariance='members'", "members": "covariance='diagonal'"}
PENDING_SAMPLES = 64


@dataclass(frozen=True)
class ClassMoments:
    """Summarises a block as `Moments` stacked (class,).

    `kind` says which second moments to keep: none ("means"), or a form of covariance.
    """

    kind: str

    def shape(self, schema: Schema) -> tuple[int, int]:
        """A profile as so many variables, observed so many times."""
        if self.kind == "members":
            return schema.n_members, schema.n_outputs
        return (1, schema.n_cells) if self.kind == "means" else (schema.n_cells, 1)

    def size(self, schema: Schema) -> Size:
        n_variables = self.shape(schema)[0]
        products = n_variables if self.kind == "diagonal" else n_variables**2
        cheaper = CHEAPER.get(self.kind, "MinVarianceClassifier")
        if KINDS[self.kind] == PRODUCTS:  # each worker also queues observations
            products += n_variables * max(PENDING_SAMPLES, self.shape(schema)[1]) // 4
        return Size(schema.n_outputs * (schema.n_cells + products), cheaper, schema.n_cells)

    def __call__(self, block: Block) -> Moments:
        n_classes, n_cells = block.schema.n_outputs, block.schema.n_cells
        kind, (n_variables, n_samples) = KINDS[self.kind], self.shape(block.schema)
        room, width = padded(n_variables), padded(n_cells)
        matrix = {MEANS: (1, 1), SQUARES: (1, width), PRODUCTS: (room, room)}[kind]
        pending = Scratch(0, 0)
        if kind == PRODUCTS:
            pending = Scratch(n_classes * room, padded(max(PENDING_SAMPLES, n_samples)) + 4)
        partials: Any = (
            Partial(n_classes),
            Partial(n_classes),
            Partial(n_classes, 0 if kind == MEANS else width),
            Partial(n_classes, width),
            Partial(n_classes, *matrix),
        )
        tile_rows = block.tile_rows()
        waves = launch(
            class_moments,
            block.precision,
            block.n_rows,
            n_cells * (4 + n_variables / 8 if kind == PRODUCTS else 2),
            block.rows(tile_rows),
            block.truth(tile_rows),
            kind,
            n_variables,
            Scratch(block.lanes, width),
            pending,
            Scratch(n_classes),
            Sums(*partials),
            granule=tile_rows,
        )

        def as_moments(count: Any, _: Any, shift: Any, linear: Any, raw: Any) -> Moments:
            if kind == MEANS:
                return Moments.of_sums(count.sum(axis=0), linear.sum(axis=0)[:, None, :n_cells])
            shape = -1, n_classes, n_variables, n_samples
            shift, linear = (x[..., :n_cells].reshape(shape) for x in (shift, linear))
            return Moments.from_spans(count, shift, linear, raw)

        moments: Moments = add_up(as_moments(*wave) for wave in waves)
        return moments
