"""Softmax regression on any number of classes of real data."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from dsgd_transient.problems.data import DATA_PARAMETERS, DataProblem, Label
from dsgd_transient.problems.newton import VectorMap
from dsgd_transient.problems.objective import Loss, cross_entropy_bregman, log_softmax
from dsgd_transient.readers.labelled import Dataset, Rows
from dsgd_transient.settings import documented


@documented(data=DATA_PARAMETERS)
class Softmax(DataProblem):
    """Softmax regression. A row of class y loses log Σ_j exp(aᵀx_j) − aᵀx_y, and x holds one block x_j for each class.

    {data}
    classes : sequence of labels, optional
        Those to keep.

    Examples
    --------
    >>> Softmax(split="dirichlet", concentration=0.1).described()
    'softmax regression on the digits, split by a Dirichlet draw of concentration 0.1'
    """

    title: ClassVar[str] = "Softmax regression"
    kind: Literal["softmax"] = "softmax"
    classes: tuple[Label, ...] | None = Field(None, min_length=2)

    def labelled(self, table: Rows) -> Dataset:
        return table.classified(self.classes, two=False)

    @property
    def source(self) -> str:
        return f"{len(self.classes)} classes of {super().source}" if self.classes else super().source

    def loss(self, labels: np.ndarray) -> tuple[Loss, Callable[[Any, Any], None]]:
        return SoftmaxLoss(labels), slopes


def slopes(scores: Any, row: Any) -> None:
    """A row ends with the number of its class."""
    highest: Any = -np.inf
    for j in range(len(scores)):
        highest = np.where(scores[j] > highest, scores[j], highest)
    total = 0.0
    for j in range(len(scores)):
        scores[j] = np.exp(scores[j] - highest)
        total += scores[j]
    share = 1 / total
    for j in range(len(scores)):
        scores[j] = share * scores[j] - (row[-1] == j)


class SoftmaxLoss(Loss):
    steepest = 1 / 2

    def __init__(self, labels: np.ndarray) -> None:
        self.labels, self.outputs = labels, int(labels.max()) + 1

    def slopes(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(log_softmax(scores)) - (self.labels[:, None] == np.arange(self.outputs))

    def hessian_at(self, scores: np.ndarray) -> VectorMap:
        chances = np.exp(log_softmax(scores))
        return lambda shifts: chances * (shifts - np.einsum("rs,...rs->...r", chances, shifts)[..., None])

    def bregman_at(self, scores: np.ndarray) -> VectorMap:
        return cross_entropy_bregman(scores)
