"""Logistic regression on two classes of real data."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

import numpy as np

from dsgd_transient.problems.data import DATA_PARAMETERS, DataProblem, Label
from dsgd_transient.problems.newton import VectorMap
from dsgd_transient.problems.objective import LARGEST_EXPONENT, Loss
from dsgd_transient.readers.labelled import Dataset, Rows
from dsgd_transient.settings import documented


@documented(data=DATA_PARAMETERS)
class Logistic(DataProblem):
    """Logistic regression on two classes. A row with features a loses log(1 + exp(∓aᵀx)), with − for the second class.

    {data}
    classes : pair of labels, optional
        The two to keep. For the digits they are 1 and 2.

    Examples
    --------
    >>> Logistic(np.eye(4), [0, 1, 0, 1], penalty=0.1)
    Logistic(data=(<4 × 4>, (0, 1, 0, 1)), penalty=0.1)
    >>> Logistic(classes=[3, 8], split="by_label").described()
    'logistic regression on two classes of the digits, sorted by label'
    """

    title: ClassVar[str] = "Logistic regression"
    kind: Literal["logistic"] = "logistic"
    classes: tuple[Label, Label] | None = None

    def labelled(self, table: Rows) -> Dataset:
        return table.classified((1, 2) if self.data is None and self.classes is None else self.classes, two=True)

    @property
    def source(self) -> str:
        return super().source if self.data is not None and self.classes is None else f"two classes of {super().source}"

    def loss(self, labels: np.ndarray) -> tuple[Loss, Callable[[Any, Any], None]]:
        return LogisticLoss(), slopes

    def signs(self, labels: np.ndarray) -> np.ndarray:
        """The loss depends on a row only through sign × features, so that is what the agents hold."""
        return 2.0 * labels - 1


def slopes(scores: Any, row: Any) -> None:
    scores[0] = -1 / (1 + np.exp(scores[0]))


class LogisticLoss(Loss):
    steepest = 1 / 4

    def slopes(self, scores: np.ndarray) -> np.ndarray:
        return -np.exp(-np.logaddexp(0, scores))

    def hessian_at(self, scores: np.ndarray) -> VectorMap:
        second_derivatives = self.slopes(scores) * self.slopes(-scores)
        return lambda shifts: second_derivatives * shifts

    def bregman_at(self, scores: np.ndarray) -> VectorMap:
        """log(1 − p + p·exp(δ)) − p·δ, where p is the less likely class's chance and δ the shift in its favour."""
        logarithms, signs = -np.logaddexp(0, abs(scores[:, 0])), np.where(scores[:, 0] > 0, -1.0, 1.0)
        chances = np.exp(logarithms)

        def divergence(shifts: np.ndarray) -> np.ndarray:
            favour = signs * shifts[..., 0]
            growth = np.log1p(chances * np.expm1(np.minimum(favour, LARGEST_EXPONENT)))
            if not favour.max() <= LARGEST_EXPONENT:
                growth = np.where(
                    favour > LARGEST_EXPONENT, np.logaddexp(np.log1p(-chances), logarithms + favour), growth
                )
            return growth - chances * favour

        return divergence
