"""The claims that hide a constant in O(·) or Ω(·), each followed along sweeps of n, the gap or k."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from dsgd_transient.claims.bounds import shifted
from dsgd_transient.claims.scenarios import Scenario
from dsgd_transient.claims.verdicts import Growth
from dsgd_transient.networks.building import network
from dsgd_transient.networks.network import Network

SIZES = np.array([64, 128, 256, 512])
GAPS = np.array([1e-3, 1e-4, 1e-5, 1e-6])
"""Small, because the slowest correction to any of these laws is of relative size √gap."""
LATE = np.array([1e2, 1e3, 1e4, 1e5])
"""Multiples of the step at which a leading term takes over. Any later, and rounding would swamp the remainder."""

Quantity = Callable[[Scenario], float]


@dataclass(frozen=True)
class NetworkSweep:
    """One problem on a series of networks."""

    variable: str
    sizes: np.ndarray
    scenarios: list[Scenario]

    def growth(self, quantity: Quantity, order: Quantity, lower: bool = False) -> Growth:
        values, claimed = (np.array([of(scenario) for scenario in self.scenarios]) for of in (quantity, order))
        return Growth(str(self.scenarios[0]), self.variable, self.sizes, values, claimed, lower)


def with_gap(network: Network, gap: float) -> Network:
    """Lazier weights on the same graph, so that n and the gap can move apart."""
    return network.damped(gap / network.gap)


def problems(network: Network) -> list[Scenario]:
    """The hard instance first. All keep ‖X(0) − 1x*‖² and ‖∇F(1x*)‖² proportional to n."""
    return [
        Scenario(network),
        Scenario(network, curvatures=(0.5, 1.0), theta=2.1, start=(1.0, 0.0)),
        Scenario(network, placement="random", noise=0.01, theta=8.0, start=(1.0, -30.0)),
        Scenario(network, placement="identical", noise=100.0, start=(30.0, 0.0)),
    ]


def network_sweeps() -> list[NetworkSweep]:
    series = {
        "n": (SIZES, [with_gap(network("hypercube", int(n)), GAPS[1]) for n in SIZES]),
        "1/gap": (1 / GAPS, [with_gap(network("grid", 16), gap) for gap in GAPS]),
        "a ring's n": (SIZES, [network("ring", int(n)) for n in SIZES]),
    }
    return [
        NetworkSweep(
            variable, sizes, [replace(scenario, horizon=LATE[0] * claimed_time(scenario)) for scenario in scenarios]
        )
        for variable, (sizes, networks) in series.items()
        for scenarios in zip(*map(problems, networks), strict=True)
    ]


def claimed_time(scenario: Scenario) -> float:
    """n/(1 − ρ_w²)²."""
    return scenario.network.n / scenario.constants.mixing**2


def bounded(scenario: Scenario) -> float:
    return 1.0


def lemma_9_8(sweeps: list[NetworkSweep]) -> Iterator[Growth]:
    return (sweep.growth(lambda scenario: scenario.constants.consensus_bound, claimed_time) for sweep in sweeps)


def theorem_9_2(sweeps: list[NetworkSweep]) -> Iterator[Growth]:
    def hidden_constant(scenario: Scenario) -> float:
        k, scale = shifted(scenario), scenario.network.gap * shifted(scenario)
        remainder = scenario.errors.decentralized - scenario.constants.rate / k
        allowed = 1 / (np.sqrt(scenario.network.n * k) * scale) + 1 / scale**2
        return (remainder / allowed)[k >= scenario.constants.burn_in].max()

    yield from (sweep.growth(hidden_constant, bounded) for sweep in sweeps)
    for scenario in problems(network("ring", 16)):
        errors = scenario.errors_at(np.round(LATE * max(scenario.transient_time, claimed_time(scenario))))
        k = errors.steps + scenario.constants.offset
        yield Growth(str(scenario), "k", k, errors.decentralized - scenario.constants.rate / k, k**-1.5)


def theorem_9_3(distance: Callable[[int], float], shift: bool = False) -> Iterator[Growth]:
    """Centralized SGD on n agents, started `distance(n)` from x* in each coordinate.

    The step is θ/(μk) from k = 1, or with `shift` θ/(μ(k + K)) from k = 0. The remainder is checked in k + K then.
    """

    def hidden_constant(scenario: Scenario) -> float:
        k = shifted(scenario)
        return ((scenario.errors.central - scenario.constants.rate / k) * k**2)[
            k >= scenario.constants.central_burn_in
        ].max()

    # The network only supplies n.
    networks, offset = [network("hypercube", int(n)) for n in SIZES], None if shift else 1
    for curvatures, theta in (((1.0,), 2.5), ((1.0,), 3.0), ((2.0, 3.0), 3.0)):
        scenarios = [
            Scenario(each, curvatures, "identical", 1.0, theta, (distance(each.n), 0.0), offset, horizon=1e4)
            for each in networks
        ]
        start = scenarios[0].start[0]
        setting = f"μ = {min(curvatures):g}, L = {max(curvatures):g}, σ² = 1, θ = {theta:g}, x(0) − x* = {start:g}"
        growth = NetworkSweep("n", SIZES, scenarios).growth(hidden_constant, lambda scenario: 1 / scenario.network.n)
        yield replace(growth, setting=setting)
        errors, constants = scenarios[0].errors_at(10 * LATE), scenarios[0].constants
        k = errors.steps + constants.offset
        yield Growth(setting, "k", k, errors.central - constants.rate / k, k**-2.0)


def corollary_9_1(sweeps: list[NetworkSweep]) -> Iterator[Growth]:
    """Both halves: the order of K_T, and R′ within a constant of the centralized rate from that order on."""

    def hidden_constant(scenario: Scenario) -> float:
        errors = scenario.errors
        return (errors.decentralized * errors.steps / scenario.constants.rate)[
            errors.steps >= claimed_time(scenario)
        ].max()

    yield from (sweep.growth(lambda scenario: scenario.transient_time, claimed_time) for sweep in sweeps)
    for sweep in sweeps:
        yield replace(sweep.growth(hidden_constant, bounded), variable=f"{sweep.variable} for the O(1)")


def sharpness(sweeps: list[NetworkSweep]) -> Iterator[Growth]:
    """The lower bound needs only one instance. It is claimed where the heterogeneity is in the slowest eigenvector."""
    hard = (sweep for sweep in sweeps if sweep.scenarios[0].placement == "slowest")
    return (sweep.growth(lambda scenario: scenario.transient_time, claimed_time, lower=True) for sweep in hard)
