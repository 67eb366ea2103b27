"""The gradient of a penalised loss that depends on x only through linear scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dsgd_transient.problems.instance import Sample


@dataclass(frozen=True)
class ScoredGradient:
    """penalty·x + slopes ⊗ features. x holds a block of weights for each score, and a row starts with its features.

    Knowing this form, the kernel never writes a gradient out, and so passes over long vectors half as often.
    """

    slopes: Callable[[Any, Any], None]
    """`slopes(scores, row)` replaces each score by the loss's derivative by it. It is compiled, as a gradient is."""
    features: int

    def __call__(self, out: np.ndarray, x: np.ndarray, agent: int, sample: Sample, penalty: float) -> None:
        """The same in NumPy. After the first axis there may be others, for many samples at once."""
        features = sample.row[: self.features]
        scores = np.sum(x.reshape(-1, self.features, *x.shape[1:]) * features, axis=1)
        self.slopes(scores, sample.row)
        out[:] = penalty * x + (scores[:, None] * features).reshape(out.shape)
