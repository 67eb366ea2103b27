"""How a trial's moments are laid out, and how many numbers that takes. Nothing here needs an eigendecomposition."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from dsgd_transient.algorithms.linear import linear_form
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.mixing import Mixing


class Blocking(Enum):
    MODES = auto()
    """Additive noise, equal curvatures, and matrices that share known eigenvectors: a small block for each mode."""
    AGENTS = auto()
    """Additive noise otherwise: one large block for all the agents."""
    POOLED_MODES = auto()
    """Noise that grows with the error, on a graph whose symmetry leaves one variance for each mode."""
    PAIRS_OF_MODES = auto()
    """Noise that grows with the error, on any other graph."""


def layout_of(trial: Trial) -> Blocking:
    model, mixing = trial.oracle.linear, trial.network.mixing
    assert model is not None
    if model.coupling:
        return Blocking.PAIRS_OF_MODES if trial.network.graph.cycles is None else Blocking.POOLED_MODES
    return Blocking.MODES if model.factors is None and (one_symmetric(mixing) or mixing.circulant) else Blocking.AGENTS


def one_symmetric(mixing: Mixing) -> bool:
    """Whether every exchange uses the same symmetric matrix."""
    return len(mixing.rounds) == 1 and not mixing.directed


def weights_drift(trial: Trial) -> bool:
    """Whether the rule has weights, as push-sum does, that change on this network."""
    return linear_form(trial.rule).size < len(trial.rule.state) and not trial.network.mixing.doubly_stochastic


@dataclass(frozen=True)
class Sizes:
    layout: Blocking
    blocks: int
    """The independent covariances, before equal ones are merged."""
    side: int
    """The side of each."""
    columns: int = 1
    """Of each mean."""

    @classmethod
    def of(cls, trial: Trial) -> "Sizes":
        model = trial.oracle.linear
        assert model is not None
        layout, n, size = layout_of(trial), trial.network.n, linear_form(trial.rule).size
        _, counts = np.unique(model.curvatures, return_counts=True)
        if layout is Blocking.AGENTS:
            return cls(layout, len(counts), n * size, int(counts.max()) if model.targets.ndim > 1 else 1)
        return cls(layout, n * (n + 1) // 2 if layout is Blocking.PAIRS_OF_MODES else n * len(counts), size)

    @property
    def entries(self) -> int:
        """Of the covariances, or of the means if they have more."""
        return self.blocks * self.side * max(self.side, self.columns)

    @property
    def operations(self) -> float:
        """Of one product of matrices in every block. BLAS does some twenty multiplications in the time of one."""
        if self.layout is Blocking.AGENTS:
            return self.entries * (3 + self.side / 20)
        return self.entries * (25 if self.layout is Blocking.MODES else 25 * self.side**2)
