"""The model and the objective of a problem that is quadratic, with diagonal Hessians."""

from functools import cached_property

import numpy as np

from dsgd_transient.problems.instance import LinearModel, QuadraticModel


class DiagonalModel(QuadraticModel):
    quadratic = True

    def __init__(self, linear: LinearModel, optimum: np.ndarray, batch: int) -> None:
        super().__init__(optimum, len(linear.targets), batch)
        self.linear = linear
        self.shared_hessian = linear.factors is None

    @property
    def curvatures(self) -> np.ndarray:
        return self.linear.curvatures

    @property
    def axes(self) -> None:
        return None

    @cached_property
    def noise(self) -> np.ndarray:
        return self.variances(self.optimum)

    def hessian_products(self, directions: np.ndarray) -> np.ndarray:
        products = directions * self.curvatures
        return products if self.linear.factors is None else self.linear.factors[:, None] * products

    def mean_gradients(self, points: np.ndarray) -> np.ndarray:
        return self.linear.gradients + self.hessian_products(points - self.optimum)

    def noise_at(self, points: np.ndarray) -> np.ndarray:
        return self.variances(points).sum(axis=1)

    def sampled_noise(self, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(scale=np.sqrt(self.noise))

    def variances(self, points: np.ndarray) -> np.ndarray:
        return (self.linear.variance + self.linear.coupling * (points - self.linear.target_rows) ** 2) / self.batch


def excess(linear: LinearModel, optimum: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (points - optimum) ** 2 @ linear.curvatures / 2
