"""The online rules, which of them each method runs, and the kernel that runs one."""

import math
from dataclasses import dataclass

import numpy as np

from .._engine.arguments import Scratch
from .._engine.launch import run
from .._engine.spans import Job
from .._kernels.forecasts import rounds as kinds
from .._kernels.forecasts.follow import Tracks, follow
from .._kernels.forecasts.regrets import ROWS_PER_LEVEL
from .._kernels.forecasts.rounds import Notebook, Rounds, Rule
from .._summaries.base import Floats, padded

KINDS = {
    "mlpol": kinds.MLPOL,
    "boa": kinds.BOA,
    "recent_loss": kinds.RECENT_LOSS,
    "ridge": kinds.RIDGE,
    "taming": kinds.TAMING,
}


@dataclass(frozen=True)
class Expert:
    """A rule with its settings. A saved model keeps its own, so that the defaults may change."""

    kind: str
    per_group: bool
    half_life: float = math.inf  # in steps that bring a truth
    sharpness: float = 0.0
    level_share: float = 0.0
    spread_penalty: float = 0.0  # times the members' mean squared distance from their mean
    error_penalty: float = 0.0  # in steps' worth of the mean's squared error
    bias_penalty: float = math.inf  # in steps

    def memory_shape(self, n_members: int, n_levels: int) -> tuple[int, int]:
        """Of one track."""
        if self.kind == "taming":
            return 1, 2
        if self.kind == "ridge":
            return n_members + 3, padded(n_members + 2)
        return ROWS_PER_LEVEL * n_levels, padded(n_members)

    def widened(self, memory: Floats, n_members: int, n_new: int) -> Floats:
        """A memory with room for more members, which have been absent so far."""
        if self.kind == "taming":
            return memory
        n_lines, width = memory.shape[1], n_members
        lines, columns = np.arange(n_lines), np.arange(width)
        if self.kind == "ridge":  # the constant and the error come after the members
            lines[n_members:] += n_new
            width, columns = n_members + 2, lines[:-1]
        shape = self.memory_shape(n_members + n_new, n_lines // ROWS_PER_LEVEL)
        result = np.zeros((len(memory), *shape))
        result[:, lines[:, None], columns] = memory[..., :width]
        return result

    def step_cost(self, n_members: int, n_levels: int) -> float:
        """Roughly, in operations."""
        if self.kind == "ridge":
            return 1000 + 10 * n_members**2 + n_members**3 / 6
        return 100 + (80 if self.kind == "taming" else 20) * n_members * n_levels

    def follow(self, tracks: Tracks, rounds: Rounds, memory: Floats) -> None:
        n_members, n_levels, n_tracks = rounds.n_members, rounds.values.shape[1], len(memory)
        n_events = (tracks.rows.shape[0] + tracks.lessons.shape[0]) / 2
        sums, room = Scratch(n_levels, padded(n_members)), padded(n_members + 2)
        run(
            follow,
            Job("float64", n_tracks, self.step_cost(n_members, n_levels) * n_events / n_tracks),
            tracks=tracks,
            rounds=rounds,
            rule=Rule(
                kind=KINDS[self.kind],
                per_group=self.per_group,
                decay=0.5 ** (1 / self.half_life),
                sharpness=self.sharpness,
                level_share=self.level_share,
                spread_penalty=self.spread_penalty,
                error_penalty=self.error_penalty,
                bias_penalty=self.bias_penalty,
            ),
            memory=memory,
            notebook=Notebook(
                weights=sums,
                regrets=sums,
                losses=sums,
                line=Scratch(room),
                factor=Scratch(room * (self.kind == "ridge"), room),
            ),
        )


# A method is one rule; or the taming, the rules that see the members, and one that blends those.
TAMING = Expert("taming", per_group=True, half_life=10)
FOR_NUMBERS = (
    TAMING,
    Expert("recent_loss", per_group=False),  # without sharpness, the plain mean
    Expert("mlpol", per_group=True),
    Expert("ridge", False, 2, spread_penalty=0.1, error_penalty=0.3, bias_penalty=2),
    Expert("ridge", False, 30, spread_penalty=0.1, error_penalty=0.5),
    Expert("ridge", True, 2, error_penalty=2, bias_penalty=2),
    Expert("ridge", True, 30, error_penalty=8, bias_penalty=2),
    Expert("mlpol", per_group=True, half_life=1000),
)
FOR_QUANTILES = (
    TAMING,
    Expert("recent_loss", False, 1, sharpness=3),
    Expert("recent_loss", True, 1, sharpness=3),
    Expert("mlpol", False, 5, level_share=1),
    Expert("mlpol", False, 200, level_share=0.5),
    Expert("recent_loss", False, 200, sharpness=10, level_share=1),
)


def experts_for(method: str, has_levels: bool) -> tuple[Expert, ...]:
    if method != "auto":
        return (Expert(method, per_group=True),)
    return FOR_QUANTILES if has_levels else FOR_NUMBERS


def memory_shapes(
    experts: tuple[Expert, ...], n_groups: int, n_members: int, n_levels: int
) -> list[tuple[int, ...]]:
    widths = np.full(len(experts), n_members)
    widths[-1] = count_inner(experts) or n_members
    return [
        (n_groups if expert.per_group else 1, *expert.memory_shape(width, n_levels))
        for expert, width in zip(experts, widths.tolist(), strict=True)
    ]


def count_inner(experts: tuple[Expert, ...]) -> int:
    """The rules between the taming and the last."""
    return max(len(experts) - 2, 0)


def is_sound_plan(experts: tuple[Expert, ...]) -> bool:
    """The taming and the ridge use the limits, which exist only beside inner rules."""
    kinds = [expert.kind for expert in experts]
    is_layered = len(kinds) > 2 and kinds[0] == "taming"
    return (len(kinds) == 1 or is_layered) and kinds[-1] not in ("taming", "ridge")
