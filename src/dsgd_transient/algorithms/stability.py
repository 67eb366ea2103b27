"""How a rule behaves on one network: whether it is stable, for which steps, and how fast the agents come to agree.

Where the period's matrices share their eigenvectors, a linear rule acts on each mode by a small matrix, and the
spectral radius of the period's product tells. Elsewhere the rule is run for a short while, without noise.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from dsgd_transient.algorithms.linear import LinearForm, linear_form_if_any
from dsgd_transient.algorithms.rule import Interpreter, Rule
from dsgd_transient.networks.network import Network
from dsgd_transient.steps import Decaying

VANISHING_STEP = 1e-30
UNSTABLE = 1e-7
"""A mode that grows by less in a period is taken to be still. Repeated eigenvalues are no more accurate."""
SAMPLED_MODES = 48
MOST_GROWTH = 10
"""A default step may let a squared error grow this many times, or as much as centralized SGD's does."""
PILOT_STEPS = 4000
PROBE_GAP, PROBE_STEPS = 0.25, 400


def sampled_eigenvalues(network: Network) -> np.ndarray | None:
    """1 − λ by exchange and mode: the slowest modes, the fastest, and some between. None if there are no modes."""
    if (deltas := network.mixing.shared_eigenvalues) is None:
        return None
    by_speed = np.argsort(abs(deltas).sum(axis=0), kind="stable")
    places = np.geomspace(1, len(by_speed), SAMPLED_MODES // 2).astype(int) - 1
    return deltas[:, by_speed[np.union1d(places, len(by_speed) - 1 - places)]]


def growth_rates(form: LinearForm, deltas: np.ndarray, local_steps: int, step: float, curvature: float) -> np.ndarray:
    """|z| − 1 by mode, for each eigenvalue z of one period's matrix, with the gradient `curvature`·x."""

    def change(deltas: np.ndarray) -> np.ndarray:
        return form.closed_loop(np.array([step]), deltas, curvature)[0][0]

    # Products are carried as P − I, since P itself would round a slow contraction away.
    alone = np.linalg.matrix_power(np.eye(form.size) + change(np.zeros(1)), local_steps - 1) - np.eye(form.size)
    total = np.zeros((form.size, form.size))
    for exchange in deltas:
        for later in (alone, change(exchange)):
            total = total + later + later @ total
    if not np.isfinite(total).all():
        return np.full(total.shape[:-1], np.inf)
    shifts = np.linalg.eigvals(total)
    return (2 * shifts.real + abs(shifts) ** 2) / (1 + abs(1 + shifts))


def is_unstable(rule: Rule, network: Network) -> bool:
    """Whether some mode is known to grow, however short the step."""
    form, mixing = linear_form_if_any(rule), network.mixing
    if form is None or form.is_dsgd or mixing.random or (deltas := mixing.shared_eigenvalues) is None:
        return False
    distinct = np.unique(deltas, axis=1)
    return bool(growth_rates(form, distinct, mixing.local_steps, VANISHING_STEP, 0).max() > UNSTABLE)


def consensus_rate(rule: Rule, network: Network) -> float:
    """The share of the disagreement that the rule removes in a step. It is the gap, unless the rule is slower."""
    form, mixing, gap = linear_form_if_any(rule), network.mixing, network.gap
    if form is None:
        return gap * probed_slowdown(rule)
    if form.is_dsgd:
        return gap
    deltas = sampled_eigenvalues(network)
    if deltas is None:
        deltas = np.full((len(mixing.rounds), 1), gap * mixing.local_steps)
    rates = -growth_rates(form, deltas, mixing.local_steps, VANISHING_STEP, 0) / mixing.period
    # Memory that never changes has the rate 0, and holds nothing up.
    return float(rates[rates > 1e-9 * gap].min(initial=gap))


def probed_slowdown(rule: Rule) -> float:
    """The rate at which a nonlinear rule removes a small disagreement among three agents, over their gap."""
    matrix = (1 - PROBE_GAP) * np.eye(3) + PROBE_GAP / 3
    interpreter = Interpreter(rule, matrix, matrix, rng := np.random.default_rng(0))
    state, squares = interpreter.first_state(1e-3 * rng.normal(size=(3, rule.dim))), []
    with np.errstate(all="ignore"):
        for k in range(PROBE_STEPS):
            squares.append(np.sum((state[0] - state[0].mean(axis=0)) ** 2))
            if not squares[-1] > 1e-12 * squares[0]:
                return 1.0
            state = interpreter.next_state(state, np.zeros_like(state[0]), 1e-9, k)
    early, late = np.reshape(squares, (2, -1)).max(axis=1)
    slowdown = math.log(early / late) / PROBE_STEPS / PROBE_GAP
    return min(slowdown, 1.0) if slowdown > 1e-9 else 1.0


def stabilised(schedule: Decaying, rule: Rule, network: Network, curvatures: tuple[float, float]) -> Decaying:
    """The schedule with its offset raised, if its first steps would let the rule's error grow too much.

    The `curvatures` are μ and L. A rule that is not linear, or that no offset cures, keeps the schedule.
    """
    form = linear_form_if_any(rule)
    if form is None or (form.is_dsgd and network.mixing.doubly_stochastic):
        return schedule
    if (deltas := sampled_eigenvalues(network)) is None:
        offsets = (replace(schedule, offset=schedule.offset * 2**doubling) for doubling in range(20))
        return next((each for each in offsets if pilot_is_calm(each, rule, network, curvatures)), schedule)

    # Follow t = k + offset upwards, eight strides an octave, until an octave has been stable.
    starts, growths, sgd_growth, calm_since = [schedule.offset], [], 0.0, schedule.offset
    while starts[-1] <= 2 * calm_since:
        t = starts[-1]
        stride, step = max(1, round(t * (2 ** (1 / 8) - 1))), schedule.scale / t**schedule.power
        rate = max(growth_rates(form, deltas, network.mixing.local_steps, step, each).max() for each in curvatures)
        if rate > UNSTABLE * min(1, step * curvatures[0]) + 1e-12:
            calm_since = t + stride
        elif len(starts) == 1:
            return schedule
        if t > 1e15 * schedule.offset:
            return schedule
        growths.append(2 * math.log1p(max(rate, 0)) * stride / network.mixing.period)
        sgd_growth += 2 * math.log(max(step * curvatures[1] - 1, 1)) * stride
        starts.append(t + stride)
    still_to_come = np.cumsum(growths[::-1])[::-1]
    return replace(schedule, offset=starts[np.argmax(still_to_come <= max(math.log(MOST_GROWTH), sgd_growth))])


def pilot_is_calm(schedule: Decaying, rule: Rule, network: Network, curvatures: tuple[float, float]) -> bool:
    """Run a linear rule from a random start, with one coordinate for each curvature, until its error has gone."""
    mixing = network.mixing
    matrices = cache(lambda phase: Interpreter(rule, mixing.pull(phase), mixing.push(phase)))
    state = matrices(0).first_state(np.random.default_rng(0).normal(size=(network.n, 2)))
    first = np.mean(state[0] ** 2)
    for k, step in enumerate(schedule.at(np.arange(PILOT_STEPS))):
        state = matrices(k % mixing.period).next_state(state, state[0] * curvatures, step, k)
        growth = np.mean(state[0] ** 2) / first
        if not 1e-3 / network.n < growth < MOST_GROWTH**2:
            break
    return bool(growth < MOST_GROWTH**2)
