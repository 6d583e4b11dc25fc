"""The stack for regressors: minimum-variance weights, and a correction that must earn its place."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.dataset import Scorer
from .._inputs.faults import OVERFLOW
from .._inputs.schema import Schema
from .._kernels.blends.stack import Corrections
from .._metrics.metric import Metric
from .._metrics.row_losses import in_logs
from .._scoring.alone import gaps_by_output
from .._scoring.members import score_members
from .._scoring.stack import CorrectedBlend
from .._solvers.simplex import solve
from .._summaries.base import Floats
from .._summaries.folded import Folded
from .._summaries.sample import plain_parts
from .base import Fit
from .corrections import ALPHAS, MAX_FLEXIBLE_MEMBERS, Candidates, Column, Parts, fit_candidates

NUS = np.array([1e-6, 1e-3, 0.01, 0.04, 0.15, 0.6, 3, 100])  # times the best member's squared error
N_AVERAGED = 3  # of the best corrections
SHIFT_LEVELS = np.linspace(0.05, 0.95, 19)


@dataclass(frozen=True, eq=False)
class NumberStackFit(Fit):
    members: NDArray[np.bool_]  # those that it uses
    weights: Floats
    corrections: dict[str, Floats]  # the other fields of `Corrections`, for the members in use
    in_logs: bool

    SHAPES: ClassVar = {"weights": ("L", "KL")}

    def check(self, schema: Schema) -> None:
        super().check(schema)
        n_outputs, n_used = schema.n_outputs, int(self.members.sum())
        n_knots = np.shape(self.corrections["knots"])[-1]
        shapes = {
            "bounds": (n_outputs, 2, n_used),
            "knots": (n_outputs, n_knots),
            "lines": (n_outputs, n_knots, n_used + 1),
            "bends": (n_outputs, n_used),
            "slopes": (n_outputs, 2),
        }
        is_mask = self.members.dtype == bool and self.members.shape == (schema.n_members,)
        if not is_mask or {x: np.shape(y) for x, y in self.corrections.items()} != shapes:
            raise ValueError("members_ and corrections_ do not fit the model's input.")

    def scorer(self, schema: Schema) -> Scorer:
        weights = np.broadcast_to(self.weights, (schema.n_outputs, schema.n_members))
        arrays = self.corrections | {"weights": weights[:, self.members]}

        def scorer_of(outputs: slice) -> Scorer:
            return CorrectedBlend({name: x[outputs] for name, x in arrays.items()}, self.in_logs)

        scorer = gaps_by_output(
            schema.problem, scorer_of(slice(None)), lambda at: scorer_of(slice(at, at + 1))
        )
        return partial(score_members, self.members, scorer)


def column_of(rows: Block, output: int, takes_logs: bool) -> Column:
    values = rows.arrays[0][:, :, output].T.astype(float, order="C")
    target = rows.target[:, output].astype(float)
    return (
        Column(in_logs(values), np.log1p(target), rows.weight)
        if takes_logs
        else Column(values, target, rows.weight)
    )


def sum_parts(
    function: Callable[[Column], Floats], output: int, takes_logs: bool, block: Block
) -> Any:
    return sum(function(column_of(part, output, takes_logs)) for part in plain_parts(block, 2**18))


def error_products(rows: Column) -> Floats:
    errors = rows.target - rows.values
    errors *= np.sqrt(rows.weight)
    with np.errstate(over="ignore", invalid="ignore"):
        return errors @ errors.T


class OutputStudy:
    """Cross-validates one output: first the spread of the weights, and then their correction."""

    def __init__(self, folded: Folded, output: int, metric: Metric, is_absolute: bool) -> None:
        self.folded = folded
        self.output = output
        self.metric = metric
        self.is_absolute = is_absolute
        self.rows = column_of(folded.rows, output, metric.is_in_logs)
        self.trains = [self.rows.take(np.flatnonzero(split.train)) for split in folded.splits]
        self.tests = [self.rows.take(split.test) for split in folded.splits]
        self.matrices = [self._matrix(rows) for rows in self.trains]
        paths = [solve(matrix, "gini", NUS).weights for matrix in self.matrices]
        blends = [path @ rows.values for path, rows in zip(paths, self.tests, strict=True)]
        best = np.nansum(self._losses(blends), axis=0).argmin() if paths else len(NUS) // 2
        self.nu, self.weights = NUS[best], [path[best] for path in paths]
        pairs = zip(self.trains, self.weights, strict=True)
        self.candidates = [fit_candidates(rows, weights, is_absolute) for rows, weights in pairs]
        self.predictions = [
            x.predict(rows) for x, rows in zip(self.candidates, self.tests, strict=True)
        ]
        self.losses = self._losses(self.predictions)

    def _matrix(self, rows: Column, everything: Parts | None = None) -> Floats:
        """The errors' products, in units of the best member's."""
        if self.is_absolute:  # rows on which all members err must not drown the others
            errors = np.abs(rows.target - np.median(rows.values, axis=0))
            floor = float(np.median(errors)) or errors.mean() or 1.0
            rows = rows._replace(weight=rows.weight / np.maximum(errors / floor, 1))
            everything = None
        products = error_products(rows) if everything is None else everything(error_products)
        if not np.isfinite(products).all():
            raise ValueError(OVERFLOW)
        squares = products.diagonal()
        return np.asarray(products / max(squares.min(), 1e-12 * np.median(squares), 1e-300))

    def _losses(self, predictions: list[Floats]) -> Floats:
        """Shaped (split, candidate)."""
        metric, losses = self.metric, []
        for candidates, rows, split in zip(
            predictions, self.tests, self.folded.splits, strict=True
        ):
            if metric.foreign and metric.problem.n_outputs == 1:
                losses.append([metric.loss_of(x[:, None], split.held_out) for x in candidates])
            else:
                errors = np.abs(candidates - rows.target) ** (1 if self.is_absolute else 2)
                losses.append(errors @ rows.weight / rows.weight.sum())
        return np.array(losses)

    def chosen(self, splits: list[int]) -> NDArray[np.intp]:
        """The best few that beat candidate 0, no correction. It takes two splits to judge."""
        order = ranked(self.losses[splits]) if len(splits) > 1 else np.zeros(1, np.intp)
        return order[: np.clip(order.argmin(), 1, N_AVERAGED)]

    def held_out(self, at: int, splits: list[int]) -> Floats:
        return np.asarray(
            self.predictions[at][self.chosen(splits)].mean(axis=0) + self.shift(splits)
        )

    def shift(self, splits: list[int]) -> float:
        """A metric that we do not know may prefer one side, as the pinball loss does."""
        if not (self.metric.foreign and self.metric.problem.n_outputs == 1 and splits):
            return 0.0
        rows = self.folded.held_out([self.folded.splits[at] for at in splits])
        blend = np.hstack([self.predictions[at][self.chosen(splits)].mean(axis=0) for at in splits])
        shifts = np.append(0, np.quantile(rows.target[:, 0] - blend, SHIFT_LEVELS))
        losses = np.array([self.metric.loss_of((blend + x)[:, None], rows) for x in shifts])
        losses[0] *= 1 - 0.01 * np.sign(losses[0])  # it must gain more than chance would
        return float(shifts[np.nan_to_num(losses, nan=np.inf).argmin()])

    def fit(self) -> dict[str, Floats]:
        everything, splits = None, list(range(len(self.tests)))
        if not self.folded.is_whole:

            def everything(function: Callable[[Column], Floats]) -> Floats:
                of_block = partial(sum_parts, function, self.output, self.metric.is_in_logs)
                return np.asarray(self.folded.data.reduce(of_block))

        weights = solve(self._matrix(self.rows, everything), "gini", self.nu).weights
        basis, coefficients = fit_candidates(self.rows, weights, self.is_absolute, everything)
        arrays = basis.as_arrays(coefficients[self.chosen(splits)].mean(axis=0))
        arrays["lines"][:, -1] += self.shift(splits)
        return arrays

    def held_out_without_each(self, at: int) -> Floats:
        """(member, row) for one split, and last with every member."""
        train, test, matrix = self.trains[at], self.tests[at], self.matrices[at]
        splits, n_members = list(range(len(self.tests))), len(matrix)
        predictions, chosen = [], self.chosen(splits)
        whole = self.predictions[at][chosen].mean(axis=0)
        if n_members > MAX_FLEXIBLE_MEMBERS:
            moves = moves_without_each(matrix, *self._as_linear(at, chosen))
            return np.vstack([whole + moves @ test.values, whole])
        for member in range(n_members):
            kept = np.arange(n_members) != member
            weights = solve(matrix[np.ix_(kept, kept)], "gini", self.nu).weights
            rows = train._replace(values=train.values[kept])
            basis, coefficients = fit_candidates(rows, weights, self.is_absolute)
            average = Candidates(basis, coefficients[chosen].mean(axis=0, keepdims=True))
            predictions.append(average.predict(test._replace(values=test.values[kept]))[0])
        return np.vstack([*predictions, whole])

    def _as_linear(self, at: int, chosen: NDArray[np.intp]) -> tuple[float, Floats]:
        """A linear correction amounts to other weights, held by its penalty in place of `nu`."""
        (basis, coefficients), train = self.candidates[at], self.trains[at]
        if chosen[0] == 0:
            return self.nu, basis.weights
        own = coefficients[chosen, : len(basis.weights)].mean(axis=0)
        # The penalty is in units of the blend's squared error, and each row has one of those.
        unit = basis.weights @ self.matrices[at] @ basis.weights / train.weight.sum()
        return ALPHAS[chosen[0] - 1] * unit + NUS[0], own + (1 - own.sum()) * basis.weights


def ranked(losses: Floats) -> NDArray[np.intp]:
    """Candidates from the best. Every split has an equal say, however large its errors are."""
    losses = np.nan_to_num(losses, nan=np.inf, posinf=np.inf)
    least = losses.min(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        excess = np.log1p(
            (losses - least) / np.maximum(np.abs(least), 1e-300).clip(1e-12 * np.abs(losses[:, :1]))
        )
    return np.argsort(np.nansum(excess, axis=0).round(9), kind="stable")


def moves_without_each(matrix: Floats, nu: float, weights: Floats) -> Floats:
    """How the weights change as each member's goes to the others in use, by one Newton step."""
    used, moves = np.flatnonzero(weights), np.zeros_like(matrix)
    if len(used) == 1:
        runner_up = np.argmin(np.where(weights > 0, np.inf, matrix.diagonal()))
        moves[used[0], [used[0], runner_up]] = -1, 1
        return moves
    inverse = np.linalg.inv(matrix[np.ix_(used, used)] + nu * np.eye(len(used)))
    inverse -= np.outer(inverse.sum(axis=0), inverse.sum(axis=0)) / inverse.sum()
    moves[np.ix_(used, used)] = -inverse * (weights[used] / inverse.diagonal())[:, None]
    return moves


class NumberStudy:
    def __init__(self, folded: Folded, metric: Metric) -> None:
        self.folded, self.metric = folded, metric
        outputs = range(folded.rows.schema.n_outputs)
        self.outputs = [OutputStudy(folded, x, metric, metric.is_absolute) for x in outputs]
        if metric.foreign and folded.splits:  # which of the two losses it is nearer to is not known
            squared, squared_loss = self.outputs, np.nanmean(self.fold_losses())
            self.outputs = [OutputStudy(folded, x, metric, True) for x in outputs]
            if not np.nanmean(self.fold_losses()) < squared_loss:
                self.outputs = squared

    def _loss(self, predictions: list[Floats], at: int) -> float:
        outputs = np.column_stack(predictions)
        outputs = np.expm1(np.minimum(outputs, 700)) if self.metric.is_in_logs else outputs
        return self.metric.loss_of(outputs, self.folded.splits[at].held_out)

    def fit(self, members: NDArray[np.bool_]) -> NumberStackFit:
        fits = [study.fit() for study in self.outputs]
        arrays = {name: np.array([fit[name] for fit in fits]) for name in Corrections._fields}
        weights = np.zeros((len(fits), len(members)))
        weights[:, members] = arrays.pop("weights")
        weights = weights if self.folded.rows.schema.has_output_axis else weights[0]
        return NumberStackFit(members, weights, arrays, self.metric.is_in_logs)

    def fold_losses(self) -> Floats:
        """Each split is judged under the correction that the other splits would choose."""
        splits, losses = range(len(self.folded.splits)), []
        for at in splits:
            others = [other for other in splits if other != at]
            losses.append(self._loss([study.held_out(at, others) for study in self.outputs], at))
        return np.array(losses)

    def rises_without_each(self) -> Floats:
        """(member, split): how much worse the stack is when it is fitted without that member."""
        splits, losses = list(range(len(self.folded.splits))), []
        shifts = [study.shift(splits) for study in self.outputs]
        for at in splits:
            by_output = [
                x.held_out_without_each(at) + shift
                for x, shift in zip(self.outputs, shifts, strict=True)
            ]
            losses.append([self._loss(list(parts), at) for parts in zip(*by_output, strict=True)])
        table = np.array(losses).T
        with np.errstate(invalid="ignore"):  # a metric may be infinite on both sides
            return np.asarray(table[:-1] - table[-1])
