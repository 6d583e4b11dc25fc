"""Moments of each class's decision profiles."""

import math
from dataclasses import dataclass

from .._engine.arguments import Kept, Scratch, Summed
from .._engine.frame import Results
from .._engine.launch import launch
from .._inputs.block import Block
from .._inputs.schema import Schema
from .._kernels.moments.class_moments import MEANS, PRODUCTS, SQUARES, class_moments
from .._kernels.moments.covariance import Sums
from .base import add_up, padded
from .limits import Size
from .moments import Moments

KINDS = {"means": MEANS, "diagonal": SQUARES, "members": PRODUCTS, "full": PRODUCTS}
CHEAPER = {"full": "covariance='members'", "members": "covariance='diagonal'"}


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

    def queues(self, schema: Schema) -> tuple[int, int]:
        """How many queues of observations a worker has, and their length.

        Long ones repay a pass over a large matrix. One that holds a single row serves all classes.
        """
        n_variables, n_samples = self.shape(schema)
        length = padded(max(256 if n_variables > 100 else 64, n_samples))
        return (1 if 2 * n_samples > length else schema.n_outputs), length

    def size(self, schema: Schema) -> Size:
        n_variables = self.shape(schema)[0]
        products = n_variables if self.kind == "diagonal" else n_variables**2
        cheaper = CHEAPER.get(self.kind, "MinVarianceClassifier")
        n_values = schema.n_outputs * (schema.n_cells + products)
        if KINDS[self.kind] == PRODUCTS:
            n_values += n_variables * math.prod(self.queues(schema)) // 4
        return Size(n_values, cheaper, schema.n_cells)

    def __call__(self, block: Block) -> Moments:
        n_classes, n_cells = block.schema.n_outputs, block.schema.n_cells
        kind, (n_variables, n_samples) = KINDS[self.kind], self.shape(block.schema)
        room, width = padded(n_variables), padded(n_cells)
        matrix = {MEANS: (1, 1), SQUARES: (1, width), PRODUCTS: (room, room)}[kind]
        pending = Scratch(0, 0)
        if kind == PRODUCTS:
            n_queues, length = self.queues(block.schema)
            pending = Scratch(n_queues * room, length + 4)
        tile_rows = block.tile_rows()
        result = Summed if kind == MEANS else Kept  # sums about each span's own shift stay apart
        waves = launch(
            class_moments,
            block.job(tile_rows, n_cells * (4 + n_variables / 8 if kind == PRODUCTS else 2)),
            rows=block.rows(tile_rows),
            truth=block.truth(tile_rows),
            kind=kind,
            n_variables=n_variables,
            profiles=Scratch(block.lanes, width),
            pending=pending,
            n_pending=Scratch(n_classes),
            sums=Sums(
                mass=result(n_classes),
                heaviest=result(n_classes),
                shift=result(n_classes, 0 if kind == MEANS else width),
                linear=result(n_classes, width),
                products=Summed(n_classes, *matrix),
            ),
        )

        def as_moments(wave: Results) -> Moments:
            mass, linear = wave["sums.mass"], wave["sums.linear"][..., :n_cells]
            if kind == MEANS:
                return Moments.of_sums(mass, linear[:, None])
            shape = -1, n_classes, n_variables, n_samples
            shift = wave["sums.shift"][..., :n_cells].reshape(shape)
            return Moments.from_spans(mass, shift, linear.reshape(shape), wave["sums.products"])

        moments: Moments = add_up(map(as_moments, waves))
        return moments
