"""What a problem on data says about the loss of one row."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from dsgd_transient.problems.newton import VectorMap

LARGEST_EXPONENT = 700


class Loss(ABC):
    """The loss of each row, as a function of its scores. Arrays have one row a row of data, and a column a score."""

    outputs: int = 1
    """The number of scores of a row."""
    steepest: ClassVar[float]
    """A bound on the second derivative."""
    quadratic: ClassVar[bool] = False
    """If not, the slope is bounded."""

    @abstractmethod
    def slopes(self, scores: np.ndarray) -> np.ndarray:
        """The first derivatives."""

    @abstractmethod
    def bend_at(self, scores: np.ndarray) -> VectorMap:
        """Multiplication of each row's shift by that row's matrix of second derivatives."""

    @abstractmethod
    def rise_at(self, scores: np.ndarray) -> VectorMap:
        """How far each row's loss lies above its tangent after a shift. Shifts may be stacked along a first axis."""


def log_softmax(scores: np.ndarray) -> np.ndarray:
    return scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True)


def cross_entropy_rise(scores: np.ndarray) -> VectorMap:
    """`rise_at` for the cross-entropy: log Σ p·exp(δ), where the shifts δ are centred so that Σ p·δ = 0."""
    logarithms = log_softmax(scores)
    chances = np.exp(logarithms)

    def rise(shifts: np.ndarray) -> np.ndarray:
        centred = shifts - np.einsum("rs,...rs->...r", chances, shifts)[..., None]
        capped = np.minimum(centred, LARGEST_EXPONENT)
        rises = np.log1p(np.einsum("rs,...rs->...r", chances, np.expm1(capped) - capped))
        if centred.max() <= LARGEST_EXPONENT:
            return rises
        return np.where(centred.max(axis=-1) > LARGEST_EXPONENT, np.logaddexp.reduce(logarithms + centred, -1), rises)

    return rise
