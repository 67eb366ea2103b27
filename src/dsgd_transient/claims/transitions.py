"""Single steps of DSGD, with the errors before and after: along exact curves, and from sampled states."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from dsgd_transient.claims.constants import Assumptions
from dsgd_transient.claims.scenarios import CONSECUTIVE, Scenario, describe, small_networks
from dsgd_transient.networks.network import Network
from dsgd_transient.seeds import seed_for

KINDS_OF_OBJECTIVE = ("a shared Hessian", "unequal Hessians", "log-cosh terms")
CURVATURE_RANGES = ((1.0, 1.0), (0.5, 0.95), (1.0, 3.0), (2.0, 20.0))
DIM = 2
STATES = 500


@dataclass(frozen=True)
class Transitions:
    setting: str
    given: Assumptions
    k: np.ndarray
    step_size: np.ndarray
    mean: np.ndarray
    """U(k)."""
    consensus: np.ndarray
    """V(k)."""
    next_mean: np.ndarray
    next_consensus: np.ndarray


@dataclass(frozen=True)
class SampledTransitions(Transitions):
    """Steps from known states X(k), so the expectations are conditional."""

    descent: np.ndarray
    """‖x̄ − α∇f(x̄) − x*‖."""


def along_curves(scenario: Scenario) -> Transitions:
    errors, now, then = scenario.errors, slice(CONSECUTIVE), slice(1, CONSECUTIVE + 1)
    k = errors.steps[now]
    before, after = ((errors.mean[at], errors.consensus[at]) for at in (now, then))
    return Transitions(str(scenario), scenario.constants, k, scenario.trial.schedule.at(k), *before, *after)


@dataclass(frozen=True)
class Objectives:
    """Along each of its own axes y, f_i is ½·`curvatures`·y² + `bends`·ln cosh(y + `shifts`), plus a linear term.

    That term sets ∇f_i(0) = `biases`_i. The biases sum to 0, so x* = 0. Arrays have one row an agent.
    """

    axes: np.ndarray
    curvatures: np.ndarray
    bends: np.ndarray
    shifts: np.ndarray
    biases: np.ndarray
    variances: np.ndarray
    """Of the additive noise, summed over the coordinates."""

    @classmethod
    def draw(cls, kind: str, n: int, convexity: float, smoothness: float, rng: np.random.Generator) -> "Objectives":
        shared = kind == "a shared Hessian"
        angles = rng.uniform(0, np.pi, n) * (not shared)
        axes = np.array([[np.cos(angles), -np.sin(angles)], [np.sin(angles), np.cos(angles)]]).transpose(2, 0, 1)
        # Curvatures of exactly μ and L are the ones that strain the bounds.
        steep = np.tile([0, 1], (n, 1)) if shared else rng.integers(2, size=(n, DIM))
        extra = (smoothness - convexity) * steep
        bends = extra * (kind == "log-cosh terms")
        biases = rng.standard_normal((n, DIM)) * rng.choice([0, 0.1, 10])
        variances = rng.choice([0.01, 1, 100]) * (np.ones(n) if shared else rng.uniform(0.5, 1, n))
        shifts = rng.standard_normal((n, DIM))
        return cls(axes, convexity + extra - bends, bends, shifts, biases - biases.mean(axis=0), variances)

    def pulls(self, states: np.ndarray) -> np.ndarray:
        """∇F(X) − ∇F(1x*), by state, agent and coordinate."""
        along = (self.axes @ states[..., None])[..., 0]
        slopes = self.curvatures * along + self.bends * (np.tanh(along + self.shifts) - np.tanh(self.shifts))
        return (slopes[..., None, :] @ self.axes)[..., 0, :]

    def expected_errors(self, network: Network, states: np.ndarray, step_size: np.ndarray) -> tuple[np.ndarray, ...]:
        """U(k + 1) and V(k + 1) given each state X(k). The noise is additive, so no sampling is needed."""
        local = states - step_size[:, None, None] * (self.pulls(states) + self.biases)
        centre, spread = local.mean(axis=1, keepdims=True), network.matrix - 1 / network.n
        return (
            squared(centre) + step_size**2 * self.variances.sum() / network.n**2,
            squared(spread @ (local - centre)) + step_size**2 * (spread**2 @ self.variances).sum(),
        )


def squared(states: np.ndarray) -> np.ndarray:
    return (states**2).sum(axis=(1, 2))


def draw_states(network: Network, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """x̄ and X − 1x̄. Each is 0 a quarter of the time, and otherwise has a size between 10⁻³ and 10³."""
    sizes = 10 ** rng.uniform(-3, 3, (2, STATES, 1, 1)) * (rng.random((2, STATES, 1, 1)) > 0.25)
    deviations = rng.standard_normal((STATES, network.n, DIM))
    # Half lie along the slowest eigenvector, where mixing helps least.
    deviations[::2] = network.mixing.slowest_vector()[:, None] * deviations[::2, :1]
    deviations -= deviations.mean(axis=1, keepdims=True)
    return sizes[0] * rng.standard_normal((STATES, 1, DIM)), sizes[1] * deviations


def from_states(network: Network, kind: str, convexity: float, smoothness: float) -> SampledTransitions:
    """The step is section 9.1's α_k = 1/(μk), so the first few are too long to be stable where L > 2μ."""
    setting = f"{describe(network)}, {kind}, μ = {convexity:g}, L = {smoothness:g}, α_k = 1/(μk), a sampled state"
    rng = np.random.default_rng(seed_for(0, setting))
    objectives = Objectives.draw(kind, network.n, convexity, smoothness, rng)
    given = Assumptions(network, convexity, smoothness, objectives.variances.max(), np.sum(objectives.biases**2))
    centres, deviations = draw_states(network, rng)
    k = np.floor(1000 ** rng.random(STATES))
    step_size = 1 / (convexity * k)
    next_mean, next_consensus = objectives.expected_errors(network, centres + deviations, step_size)
    descended = centres - step_size[:, None, None] * objectives.pulls(centres).mean(axis=1, keepdims=True)
    errors = squared(centres), squared(deviations), next_mean, next_consensus
    return SampledTransitions(setting, given, k, step_size, *errors, descent=np.sqrt(squared(descended)))


def sampled_transitions() -> list[SampledTransitions]:
    settings = product(small_networks(), KINDS_OF_OBJECTIVE, CURVATURE_RANGES)
    return [from_states(network, kind, *curvatures) for network, kind, curvatures in settings]
