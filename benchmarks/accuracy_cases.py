"""The cases on which the approximate engine is set against the simulation.

Sizes were chosen from the closed form, so that K_T is small enough to simulate. That is also where the engine is
weakest, since all that it leaves out shrinks as K_T grows.
"""

from dataclasses import dataclass, field
from typing import Any

from sklearn import datasets

import dsgd_transient as dt
from dsgd_transient.trials.trial import Trial

PROBLEMS = {"logistic": dt.Logistic, "softmax": dt.Softmax, "least_squares": dt.LeastSquares}
CLASSES = {
    ("digits", "logistic"): [1, 2],
    ("digits", "softmax"): [3, 5, 8],
    ("wine", "logistic"): [0, 1],
    ("iris", "logistic"): [1, 2],
}


@dataclass(frozen=True)
class Specimen:
    data: str
    kind: str
    penalty: float
    split: str
    topology: str
    n: int
    algorithm: str = "dsgd"
    conditions: dict[str, Any] = field(default_factory=dict)

    def trial(self) -> Trial:
        rows = getattr(datasets, f"load_{self.data}")(return_X_y=True)
        classes = {"classes": CLASSES[self.data, self.kind]} if (self.data, self.kind) in CLASSES else {}
        problem = PROBLEMS[self.kind](data=rows, penalty=self.penalty, split=self.split, **classes)
        return Trial.of(problem, dt.network(self.topology, self.n), self.algorithm, **self.conditions)

    def __str__(self) -> str:
        conditions = (f"{key} {value}" for key, value in self.conditions.items())
        parts = [self.data, self.kind, f"{self.penalty:g}", self.split, f"{self.topology} {self.n}", self.algorithm]
        return ", ".join([*parts, *conditions])


DEVELOPMENT = [
    Specimen("digits", "logistic", 1, "by_label", "ring", 10),
    Specimen("digits", "logistic", 1, "random", "ring", 24),
    Specimen("digits", "logistic", 1, "random", "ring", 10),
    Specimen("digits", "logistic", 1, "by_label", "ring", 4),
    Specimen("digits", "logistic", 0.1, "dirichlet", "grid", 16, "dgd"),
    Specimen("digits", "logistic", 0.01, "in_order", "ring", 10),
    Specimen("digits", "logistic", 0.01, "by_label", "expander", 16),
    Specimen("digits", "logistic", 0.001, "by_label", "ring", 6),
    Specimen("digits", "logistic", 0.001, "random", "ring", 16),
    Specimen("digits", "logistic", 0.001, "in_order", "expander", 16),
    Specimen("digits", "softmax", 1, "by_label", "grid", 9),
    Specimen("digits", "softmax", 0.01, "by_label", "ring", 6, "dgd"),
    Specimen("digits", "softmax", 0.001, "random", "ring", 10),
    Specimen("digits", "least_squares", 0.1, "by_label", "ring", 6),
    Specimen("digits", "least_squares", 0.01, "random", "ring", 16),
    Specimen("digits", "least_squares", 0.001, "in_order", "ring", 6),
    Specimen("breast_cancer", "logistic", 1, "by_label", "grid", 9),
    Specimen("breast_cancer", "logistic", 0.1, "by_label", "ring", 6, "momentum"),
    Specimen("breast_cancer", "logistic", 0.1, "in_order", "ring", 10),
    Specimen("breast_cancer", "logistic", 0.01, "dirichlet", "ring", 10),
    Specimen("breast_cancer", "logistic", 0.01, "random", "ring", 24, "edas"),
    Specimen("breast_cancer", "logistic", 0.001, "in_order", "expander", 16),
    Specimen("breast_cancer", "logistic", 0.001, "dirichlet", "ring", 6, "dgd"),
    Specimen("wine", "softmax", 1, "by_label", "expander", 16),
    Specimen("wine", "softmax", 0.1, "in_order", "ring", 6, conditions={"metric": "average"}),
    Specimen("wine", "softmax", 0.01, "dirichlet", "ring", 6),
    Specimen("wine", "softmax", 0.001, "random", "ring", 10),
    Specimen("wine", "logistic", 0.01, "random", "grid", 9, "dgd"),
    Specimen("wine", "logistic", 0.001, "random", "ring", 10),
    Specimen("iris", "softmax", 1, "dirichlet", "grid", 16),
    Specimen("iris", "softmax", 0.01, "random", "ring", 10),
    Specimen("iris", "softmax", 0.001, "random", "grid", 9),
    Specimen("iris", "logistic", 0.1, "by_label", "ring", 6),
    Specimen("iris", "logistic", 0.001, "dirichlet", "ring", 6),
    Specimen("diabetes", "least_squares", 1, "by_label", "ring", 10, conditions={"batch": 4}),
    Specimen("diabetes", "least_squares", 0.1, "by_label", "grid", 9, conditions={"metric": "objective"}),
    Specimen("diabetes", "least_squares", 0.001, "by_label", "ring", 6),
    Specimen("diabetes", "least_squares", 0.001, "random", "ring", 10, "dgd"),
]
"""The engine's checks were designed with these in view."""

HELD_OUT = [
    Specimen("digits", "logistic", 0.1, "by_label", "grid", 9),
    Specimen("digits", "softmax", 0.1, "dirichlet", "ring", 16),
    Specimen("digits", "least_squares", 1, "by_label", "grid", 9, "dgd"),
    Specimen("breast_cancer", "logistic", 0.01, "by_label", "ring", 6),
    Specimen("breast_cancer", "logistic", 0.001, "random", "expander", 16, "dgd"),
    Specimen("wine", "softmax", 0.1, "dirichlet", "expander", 16),
    Specimen("wine", "logistic", 1, "in_order", "ring", 6),
    Specimen("iris", "softmax", 0.1, "in_order", "expander", 16, "dgd"),
    Specimen("iris", "logistic", 0.001, "random", "grid", 9),
    Specimen("diabetes", "least_squares", 0.01, "by_label", "grid", 9),
]
"""Listed together with the others, and first run after the checks were fixed."""
