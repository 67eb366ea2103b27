"""Online ridge regression."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from dsgd_transient.networks.network import Network
from dsgd_transient.problems.instance import MAX_DIM, PLACEMENTS, Instance, NamedProblem, Sample, affine_parts, counted
from dsgd_transient.problems.models import AffineGradients
from dsgd_transient.settings import NonNegative, Positive
from dsgd_transient.steps import suited_step

USUAL_THETA = 20 * 13 / 6
"""That of the step 20/(k + 20) on the default problem."""


class Ridge(NamedProblem):
    """Online ridge regression: f_i(x) = E(uᵀx − v)² + penalty·‖x‖², with v = t_i uᵀ1 + noise.

    Each agent draws a fresh pair (u, v) at each step, and starts at 0.

    Parameters
    ----------
    dim : int
        The number of features.
    penalty : float
    feature_range : float
        Each feature is uniform within ± this.
    noise_variance : float
        Of v.
    placement : {"ordered", "random", "identical"}
        The t_i run evenly from 0 to 10 in node order, are shuffled, or are all 5.

    Examples
    --------
    >>> Ridge().described()
    'ridge regression with 10 features, whose targets grow in node order'
    """

    title: ClassVar[str] = "Ridge regression"
    kind: Literal["ridge"] = "ridge"
    dim: int = Field(10, ge=1, le=MAX_DIM)
    penalty: NonNegative = 1.0
    feature_range: Positive = 0.5
    noise_variance: NonNegative = 0.01
    placement: Literal["ordered", "random", "identical"] = "ordered"

    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        targets = np.full(network.n, 5.0) if self.placement == "identical" else np.linspace(0, 10, network.n)
        if self.placement == "random":
            targets = rng.permutation(targets)
        second_moment, fourth_moment = self.feature_range**2 / 3, self.feature_range**4 / 5
        curvature = 2 * (second_moment + self.penalty)
        optimum = np.full(self.dim, second_moment / (second_moment + self.penalty) * targets.mean())
        linear = AffineGradients(
            curvatures=np.full(self.dim, curvature),
            pull=np.full(self.dim, 2 * second_moment),
            targets=targets,
            variance=4 * self.noise_variance * second_moment,
            coupling=4 * (fourth_moment + (self.dim - 2) * second_moment**2),
        )
        # A step multiplies the squared error by (1 − αh)² + α²·coupling, so the noise alone limits α to 2h/coupling.
        step = suited_step(
            20, most_theta=USUAL_THETA, convexity=curvature, longest_step=curvature / linear.coupling / 4
        )
        return Instance(
            gradient=gradient,
            parameters=(targets, self.feature_range, self.noise_variance**0.5, self.penalty),
            uniforms=self.dim,
            normals=1,
            step=step,
            curvature_range=(curvature, curvature),
            **affine_parts(linear, optimum),
        )

    @property
    def arrangement(self) -> str:
        return self.placement

    def described(self) -> str:
        return f"ridge regression with {counted(self.dim, 'feature')}, whose targets {PLACEMENTS[self.placement]}"


def gradient(
    out: Any, x: Any, agent: int, sample: Sample, targets: np.ndarray, reach: float, noise: float, penalty: float
) -> None:
    """2(uᵀx − v)u + 2·penalty·x, where u = reach·uniform."""
    fitted = total = 0.0
    for c in range(len(x)):
        fitted += sample.uniform[c] * x[c]
        total += sample.uniform[c]
    residual = reach * (fitted - targets[agent] * total) - noise * sample.normal[0]
    for c in range(len(x)):
        out[c] = 2 * reach * residual * sample.uniform[c] + 2 * penalty * x[c]
