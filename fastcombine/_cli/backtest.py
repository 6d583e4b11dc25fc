"""Runs an online blend through files of forecasts, and sets its loss beside the members'."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._files.reader import FileRows
from .._files.stream import FileStream
from .._inputs.dataset import open_source
from .._methods.combine import combine
from .._methods.model import Model
from .._methods.online_model import advance_model, fit_of
from .._metrics.interval_score import weighted_interval_score
from .._summaries.base import Floats
from .methods import ONLINE_METHODS, make_method
from .resuming import resume
from .scoring import Scored, located


class Loss(NamedTuple):
    name: str
    n_rows: int
    loss: float
    ratio: float  # to the blend's, on the same rows


@dataclass(frozen=True)
class Backtest:
    model: Model
    scored: Scored
    losses: list[Loss]  # the blend's, the mean's, the median's, and then the members', best first
    n_earlier: int  # rows at times that the model had passed

    @property
    def metric(self) -> str:
        return "WIS" if self.model.schema.problem.levels else "RMSE"

    @property
    def scope(self) -> str:
        state, levels = fit_of(self.model).state, self.model.schema.problem.levels
        text = f"{len(self.scored.values):,} forecasts"
        text += f" of {len(levels)} quantiles" if levels else ""
        text += f" in {len(state.groups):,} groups" * self.model.schema.has_groups
        n_awaiting = int(np.isnan(state.waiting.truth).sum())
        text += "." + f" {n_awaiting:,} await their truth." * bool(n_awaiting)
        if self.n_earlier:
            text += (
                f" {self.n_earlier:,} rows are no later than the model, and gave only their truth."
            )
        return text

    def describe(self, members: list[str]) -> str:
        if not self.losses:
            return self.scope
        width = max(len(row.name) for row in self.losses)
        lines = [f"{'':<{width}}  {'forecasts':>10}  {self.metric:>11}  over the blend's"]
        lines += [
            f"{x.name:<{width}}  {x.n_rows:>10,}  {x.loss:>#11.5g}  {x.ratio:>16.3f}"
            for x in self.losses
        ]
        return "\n".join([self.scope, "", *lines])


def run_backtest(
    files: FileStream, name: str, resumed: Model | None, parameters: dict[str, Any]
) -> Backtest:
    options = files.layout.options
    name = "online" if name == "auto" else name
    if name not in ONLINE_METHODS:
        raise ValueError(f"These are forecasts of quantiles, which {name} cannot fit: use online.")
    if parameters.pop("scoring") or options.groups:
        raise ValueError(f"--scoring and --groups do not apply to {name}.")
    (rows,) = files.rows(all_at_once=True)
    method, model = make_method(name, files.task or "", parameters, None, 5), None
    if resumed is not None:
        model, rows = resume(resumed, files, rows)
        method = model.method if name == "online" else method
    titles = list(model.schema.names or ()) if model else []
    titles += [member for member in files.members if member not in titles]
    n_earlier = (files.n_rows or 0) - rows.n_rows
    with located(files, titles, n_earlier):
        source = open_source(*rows.part)
        model, forecasts = advance_model(replace(method, levels=files.levels), model, source, True)
    assert forecasts is not None
    losses = list(compare_losses(forecasts, rows, files.levels))
    losses[3:] = sorted(losses[3:], key=lambda row: row.ratio)
    scored = Scored(rows.carried or rows.lead, forecasts)
    return Backtest(replace(model, columns=options.context or None), scored, losses, n_earlier)


def compare_losses(blend: Floats, rows: FileRows, levels: Any) -> Iterator[Loss]:
    truth, power = rows.y.to_numpy(), 1 if levels else 0.5

    def row_losses(forecasts: Any) -> Floats:
        if levels:
            return weighted_interval_score(forecasts, truth, levels)
        return np.asarray((np.asarray(forecasts, np.float64) - truth) ** 2)

    own = row_losses(blend)
    rules = (
        (f"the {rule}", combine(rows.P, rule, nan_policy="omit", levels=levels))
        for rule in ("mean", "median")
    )
    for name, forecasts in ("the blend", blend), *rules, *rows.P.items():
        losses = row_losses(forecasts)
        if (is_judged := np.isfinite(losses)).any():
            loss, ours = losses[is_judged].mean() ** power, own[is_judged].mean() ** power
            yield Loss(name, int(is_judged.sum()), loss, loss / ours if ours else np.nan)
