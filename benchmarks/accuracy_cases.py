"""The cases on which the approximate engine is set against the simulation.

Sizes were chosen from the closed form, so that K_T is small enough to simulate. That is also where the engine is
weakest, since all that it leaves out shrinks as K_T grows.
"""

from dataclasses import dataclass, field
from typing import Any

from sklearn import datasets

import dsgd_transient as dt
from dsgd_transient.model.trial import Trial

PROBLEMS = {"logistic": dt.Logistic, "softmax": dt.Softmax, "least_squares": dt.LeastSquares}
CLASSES = {
    ("digits", "logistic"): [1, 2],
    ("digits", "softmax"): [3, 5, 8],
    ("wine", "logistic"): [0, 1],
    ("iris", "logistic"): [1, 2],
}


@dataclass(frozen=True)
class Comparison:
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
    Comparison("digits", "logistic", 1, "by_label", "ring", 10),
    Comparison("digits", "logistic", 1, "random", "ring", 24),
    Comparison("digits", "logistic", 1, "random", "ring", 10),
    Comparison("digits", "logistic", 1, "by_label", "ring", 4),
    Comparison("digits", "logistic", 0.1, "dirichlet", "grid", 16, "dgd"),
    Comparison("digits", "logistic", 0.01, "in_order", "ring", 10),
    Comparison("digits", "logistic", 0.01, "by_label", "expander", 16),
    Comparison("digits", "logistic", 0.001, "by_label", "ring", 6),
    Comparison("digits", "logistic", 0.001, "random", "ring", 16),
    Comparison("digits", "logistic", 0.001, "in_order", "expander", 16),
    Comparison("digits", "softmax", 1, "by_label", "grid", 9),
    Comparison("digits", "softmax", 0.01, "by_label", "ring", 6, "dgd"),
    Comparison("digits", "softmax", 0.001, "random", "ring", 10),
    Comparison("digits", "least_squares", 0.1, "by_label", "ring", 6),
    Comparison("digits", "least_squares", 0.01, "random", "ring", 16),
    Comparison("digits", "least_squares", 0.001, "in_order", "ring", 6),
    Comparison("breast_cancer", "logistic", 1, "by_label", "grid", 9),
    Comparison("breast_cancer", "logistic", 0.1, "by_label", "ring", 6, "momentum"),
    Comparison("breast_cancer", "logistic", 0.1, "in_order", "ring", 10),
    Comparison("breast_cancer", "logistic", 0.01, "dirichlet", "ring", 10),
    Comparison("breast_cancer", "logistic", 0.01, "random", "ring", 24, "edas"),
    Comparison("breast_cancer", "logistic", 0.001, "in_order", "expander", 16),
    Comparison("breast_cancer", "logistic", 0.001, "dirichlet", "ring", 6, "dgd"),
    Comparison("wine", "softmax", 1, "by_label", "expander", 16),
    Comparison("wine", "softmax", 0.1, "in_order", "ring", 6, conditions={"metric": "average"}),
    Comparison("wine", "softmax", 0.01, "dirichlet", "ring", 6),
    Comparison("wine", "softmax", 0.001, "random", "ring", 10),
    Comparison("wine", "logistic", 0.01, "random", "grid", 9, "dgd"),
    Comparison("wine", "logistic", 0.001, "random", "ring", 10),
    Comparison("iris", "softmax", 1, "dirichlet", "grid", 16),
    Comparison("iris", "softmax", 0.01, "random", "ring", 10),
    Comparison("iris", "softmax", 0.001, "random", "grid", 9),
    Comparison("iris", "logistic", 0.1, "by_label", "ring", 6),
    Comparison("iris", "logistic", 0.001, "dirichlet", "ring", 6),
    Comparison("diabetes", "least_squares", 1, "by_label", "ring", 10, conditions={"batch": 4}),
    Comparison("diabetes", "least_squares", 0.1, "by_label", "grid", 9, conditions={"metric": "objective"}),
    Comparison("diabetes", "least_squares", 0.001, "by_label", "ring", 6),
    Comparison("diabetes", "least_squares", 0.001, "random", "ring", 10, "dgd"),
]
"""The engine's checks were designed with these in view."""

HELD_OUT = [
    Comparison("digits", "logistic", 0.1, "by_label", "grid", 9),
    Comparison("digits", "softmax", 0.1, "dirichlet", "ring", 16),
    Comparison("digits", "least_squares", 1, "by_label", "grid", 9, "dgd"),
    Comparison("breast_cancer", "logistic", 0.01, "by_label", "ring", 6),
    Comparison("breast_cancer", "logistic", 0.001, "random", "expander", 16, "dgd"),
    Comparison("wine", "softmax", 0.1, "dirichlet", "expander", 16),
    Comparison("wine", "logistic", 1, "in_order", "ring", 6),
    Comparison("iris", "softmax", 0.1, "in_order", "expander", 16, "dgd"),
    Comparison("iris", "logistic", 0.001, "random", "grid", 9),
    Comparison("diabetes", "least_squares", 0.01, "by_label", "grid", 9),
]
"""Listed together with the others, and first run after the checks were fixed."""
