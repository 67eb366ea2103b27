"""The errors that a transient time can compare. To add one, add its record to `METRICS` and a row to docs/method.md."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dsgd_transient.problems.instance import Instance, PointError


@dataclass(frozen=True)
class Metric:
    """An error of the form e(x̄) + `disagreement_weight`·V/n. Centralized SGD's is e(x).

    The simulation evaluates e itself. The exact engine, the approximate one and the closed form know only second
    moments, and use its quadratic form at the optimum, e(x* + d) = Σ_c w(h_c)·d_c², over the eigenvalues h_c of the
    mean Hessian and the components d_c on its eigenvectors.
    """

    name: str
    words: str
    """For sentences and axes."""
    axis_weights: Callable[[np.ndarray], np.ndarray] | None = np.ones_like
    """w. None if e has no quadratic form, which leaves the metric to the simulation."""
    point_error: Callable[[Instance], PointError | None] | None = None
    """A problem's e, or None from a problem that lacks it. If it is not given, e is the quadratic form."""
    needs: str = "the problem's Hessian. Give its Instance `rows`"
    """What to tell the user whose problem lacks e."""
    needs_optimum: bool = True
    disagreement_weight: float = 0.0
    worst_agent: bool = False
    """Whether the largest ‖x_i − x*‖² takes the place of e(x̄)."""

    @property
    def is_distance(self) -> bool:
        """Whether e is ‖x − x*‖², which every engine has at hand."""
        return self.point_error is None and self.axis_weights in (None, np.ones_like)

    def error_of(self, instance: Instance) -> PointError | None:
        """e on this problem. None if it lacks e, or if e `is_distance`."""
        if self.point_error or self.is_distance or instance.model is None:
            return self.point_error(instance) if self.point_error else None
        model = instance.model(1)
        return lambda points: model.basis.project(points - model.optimum) ** 2 @ self.weights(model.curvatures)

    @property
    def counts_disagreement(self) -> bool:
        return self.worst_agent or self.disagreement_weight > 0

    def weights(self, curvatures: np.ndarray) -> np.ndarray:
        """w(h). A metric without a quadratic form is bounded below by ‖x̄ − x*‖², whose weights stand in."""
        return (self.axis_weights or np.ones_like)(curvatures)


METRICS = {
    metric.name: metric
    for metric in (
        # (1/n) Σ_i ‖x_i − x*‖²
        Metric("agents", "mean squared error of the agents", disagreement_weight=1.0),
        # ‖x̄ − x*‖²
        Metric("average", "squared error of the agents' average"),
        # max_i ‖x_i − x*‖²
        Metric("worst", "squared error of the worst agent", axis_weights=None, worst_agent=True),
        # f(x̄) − f*
        Metric(
            "objective",
            "objective at the agents' average",
            axis_weights=lambda curvatures: curvatures / 2,
            point_error=lambda instance: instance.excess,
            needs="the problem's f. Give its Instance an `objective`",
        ),
        # ‖∇f(x̄)‖²
        Metric(
            "gradient",
            "squared gradient at the agents' average",
            axis_weights=np.square,
            point_error=lambda instance: instance.squared_gradient,
            needs="the problem's full gradient. Give its Instance `rows`",
            needs_optimum=False,
        ),
    )
}

MetricName = Literal[*METRICS]  # type: ignore[valid-type]
