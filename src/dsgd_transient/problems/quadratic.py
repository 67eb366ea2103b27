"""The quadratic problem, whose defaults are the hard instance."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from dsgd_transient.model.schedules import Step
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.instance import MAX_DIM, Instance, LinearModel, Sample
from dsgd_transient.settings import NonNegative, Positive, Settings


class Quadratic(Settings):
    """f_i(x) = ½ Σ_c h_c (x_c − t_i)², with Gaussian gradient noise of total variance `noise_variance`.

    Agent i starts at its own target t_i. The `slowest` placement is t = `heterogeneity`·√n·v₂, with v₂ a unit
    eigenvector of λ₂; `random` shuffles those values; `identical` is t = 0. The default step has θ = 3.

    >>> Quadratic(curvatures=[1, 4], placement="random").curvatures
    (1.0, 4.0)
    """

    kind: Literal["quadratic"] = "quadratic"
    curvatures: tuple[Positive, ...] = Field((1.0,), min_length=1, max_length=MAX_DIM)
    noise_variance: Positive = 1.0
    heterogeneity: NonNegative = 1.0
    placement: Literal["slowest", "random", "identical"] = "slowest"

    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        targets = np.zeros(network.n)
        if self.placement != "identical":
            targets = self.heterogeneity * np.sqrt(network.n) * network.spectrum.slowest_vector()
        if self.placement == "random":
            targets = rng.permutation(targets)
        curvatures = np.array(self.curvatures)
        model = LinearModel(curvatures, curvatures, targets, variance=self.noise_variance / len(curvatures))
        return Instance(
            gradient=gradient,
            parameters=(curvatures, targets, model.variance**0.5),
            normals=len(curvatures),
            optimum=np.zeros(len(curvatures)),
            start=targets[:, None],
            step=Step(theta=3),
            curvature_range=(min(self.curvatures), max(self.curvatures)),
            at_optimum=lambda: model.at_optimum(0),
            linear=model,
        )


def gradient(
    out: Any, x: Any, agent: int, sample: Sample, curvatures: np.ndarray, targets: np.ndarray, noise: float
) -> None:
    target = targets[agent]
    for c in range(len(x)):
        out[c] = curvatures[c] * (x[c] - target) + noise * sample.normal[c]
