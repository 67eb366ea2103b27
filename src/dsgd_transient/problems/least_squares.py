"""Least squares on real data with a numeric label."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

import numpy as np

from dsgd_transient.problems.data import DATA_PARAMETERS, DataProblem
from dsgd_transient.problems.newton import VectorMap
from dsgd_transient.problems.objective import Loss
from dsgd_transient.readers.labelled import Dataset, Rows
from dsgd_transient.settings import documented


@documented(data=DATA_PARAMETERS)
class LeastSquares(DataProblem):
    """Least squares. A row with features a and the number y as its label loses ½(aᵀx − y)².

    {data}

    Examples
    --------
    >>> LeastSquares(split="in_order").described()
    'least squares on the digits, shared out in their own order'
    """

    title: ClassVar[str] = "Least squares"
    kind: Literal["least_squares"] = "least_squares"

    def labelled(self, table: Rows) -> Dataset:
        return table.numeric()

    def loss(self, labels: np.ndarray) -> tuple[Loss, Callable[[Any, Any], None]]:
        return SquaredLoss(labels), slopes


def slopes(scores: Any, row: Any) -> None:
    """A row ends with its label."""
    scores[0] -= row[-1]


class SquaredLoss(Loss):
    steepest = 1.0
    quadratic = True

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels

    def slopes(self, scores: np.ndarray) -> np.ndarray:
        return scores - self.labels[:, None]

    def hessian_at(self, scores: np.ndarray) -> VectorMap:
        return lambda shifts: shifts

    def bregman_at(self, scores: np.ndarray) -> VectorMap:
        return lambda shifts: shifts[..., 0] ** 2 / 2
