"""Moments of each class's decision profiles, with a sample of rows for calibration."""

from dataclasses import dataclass
from typing import Any

from .._engine.frame import Partial, Scratch
from .._engine.launch import launch
from .._inputs.block import Block
from .._inputs.schema import Schema
from .._kernels.class_moments import MEANS, PRODUCTS, SQUARES, class_moments
from .._kernels.covariance import Sums
from .base import add_up, padded, refuse_oversized
from .moments import Moments
from .sample import Sample

KINDS = {"means": MEANS, "diagonal": SQUARES, "members": PRODUCTS, "full": PRODUCTS}
CHEAPER = {"full": "covariance='members'", "members": "covariance='diagonal'"}
PENDING_SAMPLES = 64


@dataclass(frozen=True)
class ClassSummary:
    moments: Moments  # stacked (class,)
    sample: Sample

    @property
    def total_weight(self) -> float:
        return self.moments.total_weight

    def __add__(self, other: "ClassSummary") -> "ClassSummary":
        return ClassSummary(self.moments + other.moments, self.sample + other.sample)


@dataclass(frozen=True)
class ClassMoments:
    """`kind` says which second moments to keep: none ("means"), or a form of covariance."""

    kind: str

    def shape(self, schema: Schema) -> tuple[int, int]:
        """A profile as so many variables, observed so many times."""
        if self.kind == "members":
            return schema.n_members, schema.n_classes
        return (1, schema.n_cells) if self.kind == "means" else (schema.n_cells, 1)

    def check_size(self, schema: Schema) -> None:
        n_variables = self.shape(schema)[0]
        products = n_variables if self.kind == "diagonal" else n_variables**2
        cheaper = CHEAPER.get(self.kind, "MinVarianceClassifier")
        refuse_oversized(schema.n_classes * (schema.n_cells + products), cheaper)

    def __call__(self, block: Block) -> ClassSummary:
        n_classes, n_cells = block.schema.n_classes, block.schema.n_cells
        kind, (n_variables, n_samples) = KINDS[self.kind], self.shape(block.schema)
        room, width = padded(n_variables), padded(n_cells)
        matrix = {MEANS: (1, 1), SQUARES: (1, width), PRODUCTS: (room, room)}[kind]
        pending = Scratch(0, 0)
        if kind == PRODUCTS:
            pending = Scratch(n_classes * room, padded(max(PENDING_SAMPLES, n_samples)) + 4)
        partials: Any = (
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

        def as_moments(count: Any, shift: Any, linear: Any, raw: Any) -> Moments:
            if kind == MEANS:
                return Moments.of_sums(count.sum(axis=0), linear.sum(axis=0)[:, None, :n_cells])
            shape = -1, n_classes, n_variables, n_samples
            shift, linear = (x[..., :n_cells].reshape(shape) for x in (shift, linear))
            return Moments.from_spans(count, shift, linear, raw)

        return ClassSummary(add_up(as_moments(*wave) for wave in waves), Sample.of(block))
