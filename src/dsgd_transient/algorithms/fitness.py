"""What any rule, linear or not, does on a tiny network: enough to tell which weights it can work on."""

from functools import cache

import numpy as np

from dsgd_transient.algorithms.algorithm import Algorithm
from dsgd_transient.algorithms.rule import Interpreter, Rule
from dsgd_transient.algorithms.stability import is_unstable
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.errors import InputError
from dsgd_transient.networks.building import network
from dsgd_transient.networks.network import Network

BALANCED = np.array([[0.5, 0.25, 0.25], [0.25, 0.5, 0.25], [0.25, 0.25, 0.5]])
LOPSIDED = np.array([[0.8, 0.1, 0.1], [0.6, 0.4, 0.0], [0.6, 0.0, 0.4]])
"""Its rows sum to 1, and agent 0 has three quarters of the influence."""
TARGETS = np.array([[1.2], [0.9], [0.9]])
PROBE_STEP, PROBE_STEPS = 0.02, 600
PROBED_STEP_NUMBERS = (*range(8), *(10**power for power in range(1, 16)))
"""A rule that reads `k` may change its ways late."""


def require_fit(algorithm: Algorithm, rule: Rule, used: Network) -> None:
    """Refuse an algorithm that would converge to the wrong point, or be unstable, on these weights.

    `rule` is traced without compression.
    """
    mixing = used.mixing
    if not mixing.doubly_stochastic:
        require_balancing(algorithm, rule, used)
    if algorithm.needs_nonnegative_spectrum and not mixing.semidefinite:
        raise InputError(
            f"{algorithm.name} needs one symmetric W without a negative eigenvalue. Use a fixed, undirected network "
            "with weights: lazy_metropolis, or (I + W)/2 for a matrix; or use dsgt"
        )
    if mixing.directed and is_unstable(rule, used):
        raise InputError(
            f"{algorithm.name} is unstable on the one-way links of {used.topology}, however short the step. "
            "Use an undirected network, or use dsgt"
        )


def require_balancing(algorithm: Algorithm, rule: Rule, used: Network) -> None:
    mixing = used.mixing
    fitting = "push_pull" if mixing.given == "rows" else "sgp or push_pull"
    used_weights = {"rows" if exchange.function == "mix" else "columns" for exchange in rule.exchanges}
    if not finds_the_optimum_on_lopsided_weights(algorithm):
        raise InputError(
            f"the weights of {used.topology} are not doubly stochastic, so {algorithm.name} would converge to the "
            f"wrong point. Use {fitting}"
        )
    if mixing.given and mixing.given not in used_weights:
        raise InputError(
            f"only the {mixing.given} of {used.topology} sum to 1, and {algorithm.name} cannot use such weights. "
            f"Use {fitting}"
        )


def finds_the_optimum_on_lopsided_weights(algorithm: Algorithm) -> bool:
    """A rule that gives agent 0 its full influence ends 0.125 from the optimum. A small step alone leaves 0.01."""
    probe = lopsided_network()
    rule = trace(algorithm, Surroundings(probe, dim=1))
    interpreter = Interpreter(rule, probe.mixing.pull(0), probe.mixing.push(0), np.random.default_rng(0))
    state = interpreter.first_state(np.full_like(TARGETS, TARGETS.mean()))
    with np.errstate(all="ignore"):
        for k in range(PROBE_STEPS):
            state = interpreter.next_state(state, state[0] - TARGETS, PROBE_STEP, k)
        stays = abs(state[0] - TARGETS.mean()).max() < 0.03
    return bool(stays and any(exchange.function == "push" for exchange in rule.exchanges))


@cache
def lopsided_network() -> Network:
    return network(matrix=LOPSIDED)


def average_follows_sgd(rule: Rule) -> bool:
    """Whether the agents' average takes exactly SGD's step, whatever the gradients, as CHOCO's does."""
    rng = np.random.default_rng(0)
    interpreter = Interpreter(rule, BALANCED, BALANCED, rng)
    state = interpreter.first_state(rng.normal(size=(len(BALANCED), rule.dim)))
    with np.errstate(all="ignore"):
        for turn, k in enumerate(PROBED_STEP_NUMBERS):
            size = (1, 1e-3, 1e3, 1)[min(turn, 3)]
            gradient, step = size * rng.normal(size=state[0].shape), 0.1 / (turn + 1)
            expected = (state[0] - step * gradient).mean(axis=0)
            state = interpreter.next_state(state, gradient, step, k)
            if not np.allclose(state[0].mean(axis=0), expected, rtol=1e-9, atol=1e-11):
                return False
    return True
