"""Logistic regression on real data."""

from functools import cached_property
from typing import Any, Literal

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.model.schedules import Step
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.instance import AtOptimum, Instance, Sample
from dsgd_transient.settings import File, Positive, Settings

FULL_HESSIAN_DIM = 2048


class Logistic(Settings):
    """The mean logistic loss over an agent's rows, plus (`penalty`/2)‖x‖², with one row drawn per agent and step.

    `data` is a CSV or LIBSVM file; without it, the digits 1 and 2 that come with scikit-learn. With `scale`, each
    feature is divided by its largest magnitude. A bias feature is added. The rows are shuffled, sorted by label if
    `split` is `by_label`, and cut into one shard an agent. All agents start at 0. The default step is 6/(k + 20).

    >>> Logistic(classes=[3, 8], split="by_label").dataset.classes
    ('3', '8')
    """

    kind: Literal["logistic"] = "logistic"
    data: File | None = None
    label: str | int | None = None
    classes: tuple[int | float | str, int | float | str] | None = None
    split: Literal["random", "by_label"] = "random"
    penalty: Positive = 1.0
    scale: bool = True

    @cached_property
    def dataset(self) -> Any:
        from dsgd_transient.readers.datasets import load_dataset

        return load_dataset(self.data, None if self.label is None else str(self.label), self.classes)

    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        features, signs = self.dataset.features, self.dataset.signs
        if len(signs) < network.n:
            raise InputError(f"{len(signs)} rows cannot be shared among {network.n} agents. Use fewer agents")
        order = rng.permutation(len(signs))
        if self.split == "by_label":
            order = order[np.argsort(signs[order], kind="stable")]
        # The loss depends on a row only through sign × features, so that is what the agents hold.
        rows = np.column_stack([features[order], np.ones(len(order))])
        if self.scale:
            largest = np.maximum(rows.max(axis=0), -rows.min(axis=0))
            rows /= np.where(largest > 0, largest, 1)
        rows *= signs[order, None]
        objective = Objective(rows, network.n, self.penalty)
        optimum = objective.minimiser()
        return Instance(
            gradient=gradient,
            parameters=(self.penalty,),
            rows=objective.shards,
            optimum=optimum,
            step=Step(scale=6, offset=20),
            curvature_range=(self.penalty, objective.smoothness()),
            at_optimum=lambda: objective.at(optimum),
            facts={
                "data": f"{self.data.name if self.data else 'digits'}: {len(signs):,} rows, {features.shape[1]:,} "
                f"features, classes {' and '.join(self.dataset.classes)}",
                "scaling": "each feature scaled to [−1, 1]" if self.scale else "features as given",
            },
        )


def gradient(out: Any, x: Any, agent: int, sample: Sample, penalty: float) -> None:
    margin = 0.0
    for c in range(len(x)):
        margin += sample.row[c] * x[c]
    slope = 1 / (1 + np.exp(margin))
    for c in range(len(x)):
        out[c] = penalty * x[c] - slope * sample.row[c]


class Objective:
    """The mean of the agents' objectives. Shards differ in length by one, so rows do not all weigh the same."""

    def __init__(self, rows: np.ndarray, n: int, penalty: float) -> None:
        self.rows, self.penalty = rows, penalty
        self.shards = np.array_split(rows, n)
        self.shares = np.concatenate([np.full(len(shard), 1 / (n * len(shard))) for shard in self.shards])

    @staticmethod
    def slopes(rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, rows @ x))

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return self.penalty * x - (self.shares * self.slopes(self.rows, x)) @ self.rows

    def bends(self, x: np.ndarray) -> np.ndarray:
        """Each row's weight in the Hessian."""
        slopes = self.slopes(self.rows, x)
        return self.shares * slopes * (1 - slopes)

    def newton_step(self, x: np.ndarray) -> np.ndarray:
        from scipy.sparse.linalg import LinearOperator, cg

        bends = self.bends(x)
        hessian = LinearOperator(
            (len(x), len(x)), lambda v: self.penalty * v + (bends * (self.rows @ v)) @ self.rows, dtype=float
        )
        return cg(hessian, self.gradient(x), rtol=1e-3)[0]

    def minimiser(self) -> np.ndarray:
        """Newton's method, damped on the gradient's norm, which stays informative down to rounding."""
        x = np.zeros(self.rows.shape[1])
        start = norm = np.linalg.norm(self.gradient(x))
        while norm > 1e-15 * start:
            step = self.newton_step(x)
            for damping in 0.5 ** np.arange(20 if norm > 1e-10 * start else 1):
                if (reached := np.linalg.norm(self.gradient(x - damping * step))) < norm * (1 - damping / 4):
                    x, norm = x - damping * step, reached
                    break
            else:
                break
        if norm > 1e-10 * max(start, 1):
            raise InputError("the optimum of this logistic problem is ill-conditioned. Set scale: true")
        return x

    def smoothness(self) -> float:
        """An upper bound on L, from the trace of each agent's Hessian."""
        return self.penalty + max(float(np.vdot(shard, shard)) / len(shard) for shard in self.shards) / 4

    def at(self, x: np.ndarray) -> AtOptimum:
        rows, bends = self.rows, self.bends(x)
        means = np.array([self.slopes(shard, x) @ shard / len(shard) for shard in self.shards])
        gradients = self.penalty * x - means
        if len(x) <= FULL_HESSIAN_DIM:  # Past that, the Hessian's diagonal stands in for its eigenvalues.
            axes = np.linalg.eigh((rows.T * bends) @ rows)[1]
            rows, means = rows @ axes, means @ axes
        squares = rows**2
        noise = (self.shares * self.slopes(self.rows, x) ** 2) @ squares - np.mean(means**2, axis=0)
        return AtOptimum(gradients, self.penalty + bends @ squares, np.maximum(noise, 0))
