"""The closed form's K_T, up to a factor, as a smooth function of the links' weights.

It is ‖D‖² + n‖u‖² + σ²·Σ ν(δ), as in docs/prediction.md: the agents' lags D, the offset u that those cause under
unequal Hessians, and the variance ν on each mode. A rule's lag is taken to be a/δ + c, as it is for each built-in one,
so D = a·L⁺b + c·b. One eigendecomposition of L gives the value and its derivatives.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dsgd_transient.algorithms.linear import linear_form, stable_form
from dsgd_transient.networks.barrier import Expansion, along_links, between_links, laplacian_modes
from dsgd_transient.networks.gaps import repeated
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.theory.closed_form import lags_and_variances
from dsgd_transient.trials.trial import Trial

LEAST_DISAGREEMENT_WEIGHT = 0.01
"""A metric of the average alone would leave most weights undetermined."""
NUDGE = 1e-4
"""Of δ, for ν's finite differences."""


class ProblemTerms:
    """The closed form's terms that do not depend on the weights: the rule's lag a/δ + c, and the weights on u."""

    def __init__(self, trial: Trial) -> None:
        assert trial.oracle.model is not None
        self.model, self.form = trial.oracle.model, stable_form(linear_form(trial.rule))
        self.gossip_rounds = trial.network.mixing.gossip_rounds
        self.disagreement_weight = max(trial.metric.disagreement_weight, LEAST_DISAGREEMENT_WEIGHT)
        slow = np.array([1e-3, 2e-3])
        self.constant_lag, self.slow_lag = np.polyfit(slow, slow * np.nan_to_num(self.settled(slow)[0]), 1)
        shrinking = 1 / trial.schedule.size if getattr(trial.schedule, "power", 0) == 1 else 0
        curvatures = self.model.curvatures
        self.offset_weights = (
            trial.metric.weights(curvatures) / np.maximum(curvatures - shrinking, curvatures / 10) ** 2
        )

    def settled(self, deltas: np.ndarray) -> np.ndarray:
        """The size of the rule's lag and its variance on each mode, or NaN."""
        found = lags_and_variances(self.form, np.append(0, repeated(deltas, self.gossip_rounds)))
        return np.full((2, len(deltas)), np.nan) if found is None else np.array([-found[0][1:], found[1][1:]])

    def offset_gradient(self, lags: np.ndarray) -> np.ndarray:
        """Of n‖u‖², by the lags. u is linear in mean(H_i D_i)."""
        if self.model.shared_hessian:
            return np.zeros_like(lags)
        basis, force = self.model.basis, self.model.hessian_products(lags).mean(axis=0)
        response = basis.expand(basis.project(force) * self.offset_weights)
        return 2 * self.model.hessian_products(np.tile(response, (len(lags), 1)))

    def expansion(self, graph: Graph, factor: float, convex: bool, weights: np.ndarray) -> Expansion:
        """Of `factor` times the closed form."""
        form = ClosedForm(self, graph, weights)
        return Expansion(
            factor * form.value, lambda: (factor * form.gradient(graph.links), factor * form.hessian(convex))
        )


@dataclass(frozen=True, eq=False)
class ClosedForm:
    """At one choice of links and weights."""

    terms: ProblemTerms
    graph: Graph
    weights: np.ndarray

    @cached_property
    def modes(self) -> tuple[np.ndarray, np.ndarray]:
        return laplacian_modes(self.graph, self.weights)

    def on_modes(self, values: np.ndarray) -> np.ndarray:
        """The matrix with L's eigenvectors and these eigenvalues."""
        return (self.modes[1] * values) @ self.modes[1].T

    @cached_property
    def pseudoinverse(self) -> np.ndarray:
        return self.on_modes(1 / self.modes[0])

    @cached_property
    def potentials(self) -> np.ndarray:
        """a·L⁺b, the part of the lags that the weights change. They are voltages, if b is a current."""
        return self.terms.slow_lag * self.pseudoinverse @ self.terms.model.gradients

    @cached_property
    def lags(self) -> np.ndarray:
        return self.potentials + self.terms.constant_lag * self.terms.model.gradients

    @cached_property
    def lag_gradient(self) -> np.ndarray:
        """Of the two terms that are quadratic in the lags."""
        return 2 * self.terms.disagreement_weight * self.lags + self.terms.offset_gradient(self.lags)

    def variances(self, deltas: np.ndarray) -> np.ndarray:
        return self.terms.disagreement_weight * self.terms.model.total_noise * self.terms.settled(deltas)[1]

    @cached_property
    def value(self) -> float:
        """Infinite where the rule is unstable on some mode."""
        deltas = self.modes[0]
        if not 0 < deltas[0] <= deltas[-1] < 2 - 3 * NUDGE or not (variances := self.variances(deltas)).min() >= 0:
            return np.inf
        return float(np.vdot(self.lags, self.lag_gradient) / 2 + variances.sum())

    @cached_property
    def variance_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        deltas = self.modes[0]
        below, at, above = (self.variances(deltas * (1 + side * NUDGE)) for side in (-1, 0, 1))
        return (above - below) / (2 * NUDGE * deltas), (above - 2 * at + below) / (NUDGE * deltas) ** 2

    @cached_property
    def adjoint_products(self) -> np.ndarray:
        return self.pseudoinverse @ self.lag_gradient @ self.potentials.T

    def gradient(self, links: np.ndarray) -> np.ndarray:
        """By the weights of these links, which the graph need not have."""
        return along_links(self.on_modes(self.variance_derivatives[0]) - self.adjoint_products, links)

    def hessian(self, convex: bool) -> np.ndarray:
        """Of n‖u‖² it lacks the part that is quadratic in u's derivatives, except along u itself.

        With `convex`, negative curvature is left out. Newton's steps are then slower, but rounding errors cannot grow
        and send them to another minimum.
        """
        links, terms, products = self.graph.links, self.terms, self.adjoint_products + self.adjoint_products.T
        if convex:
            values, vectors = np.linalg.eigh(products)
            products = (vectors * np.maximum(values, 0)) @ vectors.T
        hessian = between_links(self.pseudoinverse, links) * between_links(products, links)
        spread = between_links(2 * terms.disagreement_weight * self.potentials @ self.potentials.T, links)
        hessian += between_links(self.on_modes(self.modes[0] ** -2), links) * spread
        of_offset = self.lag_gradient - 2 * terms.disagreement_weight * self.lags
        if (twice_offset := np.vdot(self.lags, of_offset)) > 0:
            slopes = along_links(self.pseudoinverse @ of_offset @ self.potentials.T, links)
            hessian += np.outer(slopes, slopes / twice_offset)
        for size, values in self.variance_kernel():
            hessian += size * between_links(self.on_modes(values), links) ** 2
        return hessian

    def variance_kernel(self) -> list[tuple[float, np.ndarray]]:
        """The divided differences of ν′, which make the Hessian of Σ ν(δ), as a few terms size·values·valuesᵀ."""
        deltas, (first, second) = self.modes[0], self.variance_derivatives
        steps = np.subtract.outer(deltas, deltas)
        close = abs(steps) < 10 * NUDGE * deltas
        kernel = np.where(close, second, np.subtract.outer(first, first) / np.where(close, 1, steps))
        scales = np.sqrt(abs(second)) + 1e-150
        sizes, vectors = np.linalg.eigh(kernel / np.outer(scales, scales))
        return [(sizes[term], scales * vectors[:, term]) for term in np.flatnonzero(abs(sizes) > 1e-3 * len(sizes))]

    def changes_by(self, links: np.ndarray, weight: float) -> np.ndarray:
        """Roughly what adding each link alone would add to the value, by the Sherman–Morrison formula."""
        damped = weight / (1 + weight * along_links(self.pseudoinverse, links))
        spread = self.terms.disagreement_weight * along_links(self.potentials @ self.potentials.T, links)
        curvature = along_links(self.on_modes(self.modes[0] ** -2), links) * spread
        return damped * self.gradient(links) + damped**2 * curvature
