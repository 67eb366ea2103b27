"""One method's moments, as they advance."""

import numpy as np

from dsgd_transient.engines.approximate.means import MeanErrors
from dsgd_transient.engines.approximate.modes import Modes
from dsgd_transient.engines.approximate.spread import Spread
from dsgd_transient.engines.approximate.strides import Stride
from dsgd_transient.model.trial import Trial


class Method:
    """The rule, or centralized SGD."""

    def __init__(self, modes: Modes, trial: Trial) -> None:
        metric = trial.metric
        self.excess = trial.instance.excess if metric == "objective" else None
        """The true metric, where the model has only its quadratic part."""
        self.modes, self.means, self.spread = modes, MeanErrors(modes), Spread(modes)
        on_axes = modes.model.curvatures / 2 if metric == "objective" else np.ones_like(modes.model.curvatures)
        self.weights = np.append(on_axes, 1 / modes.model.n if metric == "agents" else 0)
        """What takes `Modes.totals` to the metric."""

    def advance(self, stride: Stride, own_hessians: bool) -> None:
        self.means.advance(stride, own_hessians)
        self.spread.advance(stride)
        self.squares = self.spread.totals()
        self.errors = self.summed(self.modes.totals(self.means.errors**2) + self.squares.noise)

    def summed(self, totals: np.ndarray) -> np.ndarray:
        """U, V and the error in the metric."""
        return np.array([totals[:-1].sum(), totals[-1], self.weights @ totals])

    def shares(self, squares: np.ndarray) -> np.ndarray:
        """Squared errors, by mode and axis, as shares of each of `errors`."""
        return self.summed(self.modes.totals(squares)) / (self.errors + np.finfo(float).tiny)

    def responses(self, step_size: float, relief: float) -> np.ndarray:
        """The error that a unit force holds up on each mode and axis, with the curvatures lowered by `relief`."""
        decays, position = self.modes.distinct_decays
        changes, gains = self.modes.matrices(step_size, decays)
        # Without the curvature nothing holds the consensus, so a trace of damping keeps its response finite.
        damping = 1e-9 * step_size * relief * np.eye(self.modes.form.size)
        open_loop = np.linalg.solve(damping - changes, gains)[position, 0]
        return open_loop / (1 - open_loop * (self.modes.model.curvatures - relief))
