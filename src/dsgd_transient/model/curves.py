"""What both engines return: expected errors on a logarithmic grid of steps."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

POINTS_PER_OCTAVE = 32
BLOW_UP = 1e20
"""A run whose error grows this much has diverged. Shorter steps may bring it back, but not past its rounding errors."""


def recorded_steps(last: float) -> np.ndarray:
    """Step 0, the whole numbers nearest to 2^(j/32), and `last`."""
    last = float(last)
    grid = np.round(2 ** (np.arange(POINTS_PER_OCTAVE * np.log2(last + 1) + 1) / POINTS_PER_OCTAVE))
    return np.concatenate([[0], grid[(np.diff(grid, prepend=0) > 0) & (grid < last)], [last]])


@dataclass(frozen=True, eq=False)
class Curves:
    """`errors[run, point]` is (U, V, R) at `steps[point]`. Exact curves are one run, which is the expectation."""

    n: int
    steps: np.ndarray
    errors: np.ndarray

    @property
    def decentralized(self) -> np.ndarray:
        """R′ = U + V/n, by run and point."""
        return self.errors[..., 0] + self.errors[..., 1] / self.n

    @property
    def centralized(self) -> np.ndarray:
        """R, by run and point."""
        return self.errors[..., 2]

    @property
    def diverged(self) -> bool:
        with np.errstate(all="ignore"):
            size = (self.decentralized + self.centralized).mean(axis=0)
            return not (np.isfinite(size).all() and size.max() <= BLOW_UP * max(size[0], 1))

    def columns(self) -> dict[str, np.ndarray]:
        with np.errstate(all="ignore"):
            mean_error, consensus_error, sgd_error = np.ascontiguousarray(self.errors.mean(axis=0).T)
            return {
                "step": self.steps.astype(float),
                "dsgd_error": mean_error + consensus_error / self.n,
                "sgd_error": sgd_error,
                "mean_error": mean_error,
                "consensus_error": consensus_error,
            }

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.columns())
        return frame.astype({"step": int if self.steps[-1] < 2**63 else float}).set_index("step")
