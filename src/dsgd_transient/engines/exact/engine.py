"""Exact errors and transient times. docs/exact.md explains the two methods."""

from collections.abc import Iterator

import numpy as np

from dsgd_transient.engines.exact import limits
from dsgd_transient.engines.exact.collocation.walk import spans
from dsgd_transient.engines.exact.following import curves_at, follow
from dsgd_transient.engines.exact.pieces import Piece
from dsgd_transient.engines.exact.sizes import Blocking, Sizes, layout_of
from dsgd_transient.engines.exact.squaring.walk import stretches
from dsgd_transient.engines.protocol import Engine, Workspace
from dsgd_transient.model.curves import Curves
from dsgd_transient.model.estimates import Goal, Measurement
from dsgd_transient.model.trial import Trial


def pieces(trial: Trial) -> Iterator[Piece]:
    return stretches(trial) if layout_of(trial) in (Blocking.MODES, Blocking.AGENTS) else spans(trial)


class Exact(Engine):
    """An unstable trial overflows. That is reported by its status, so NumPy's warnings are off."""

    def obstacle(self, trial: Trial) -> str | None:
        return limits.obstacle(trial)

    def operations(self, trial: Trial, goal: Goal) -> float:
        """Some 2,000 products of the blocks over all the octaves, 100 for each step of a period, and the spectrum."""
        network = trial.network
        spectrum = 0 if network.graph.cycles or network.mixing.circulant else network.n**3 / 5
        return 5e7 + spectrum + Sizes.of(trial).operations * (2000 + 100 * network.mixing.period)

    def curves(self, trial: Trial, steps: np.ndarray, runs: int, workspace: Workspace) -> Curves:
        self.require(trial)
        with np.errstate(all="ignore"):
            return curves_at(trial, pieces(trial), steps, workspace.progress)

    def measure(self, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
        with np.errstate(all="ignore"):
            return follow(trial, pieces(trial), goal, workspace.progress)


ENGINE = Exact()
