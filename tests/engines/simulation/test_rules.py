"""Whatever a rule can say, the kernel computes."""

from functools import partial

import numpy as np
import pytest
from engines.simulation import published
from engines.simulation.plain import DIM, assert_replays, bent, simulated, table_of
from scipy import stats

import dsgd_transient as dt
from dsgd_transient.algorithms.algorithm import algorithm
from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.algorithms.rule import FUNCTIONS, TOP, Interpreter, Symbol
from dsgd_transient.engines.simulation.runs import Runs
from dsgd_transient.trials.trial import Trial

pytestmark = pytest.mark.usefixtures("bounds_checked")
RING = dt.network("ring", 5)


def interpreted(rule):
    def method(x, draws):
        state = Interpreter(rule, None, None).first_state(x)
        for k in range(10**6):
            g, step, pull, push = yield state[0]
            state = Interpreter(rule, pull, push).next_state(state, g, step, k)

    return method


@pytest.mark.parametrize("name", ALGORITHMS)
def test_each_built_in_is_its_published_update(name):
    for network in (dt.network("path", 2), dt.network("grid", 9), dt.network("complete", 11)):
        constants, method = published.published(name, network, DIM)
        assert_replays(Trial.of(bent, network, {"name": name, **constants}), method)


def test_random_k():
    chosen = {"name": "choco", "gamma": 0.2, "compressor": {"kind": "random_k", "share": 2 / DIM}}
    method = partial(published.choco, gamma=0.2, compress=partial(published.random_k, kept=2))
    assert_replays(Trial.of(bent, RING, chosen), method)


def test_every_allowed_function_means_what_it_does_in_numpy():
    def rule(x, gradient, step, mix, memory):
        total, size = 0.0, abs(gradient) + 0.5
        for function in (getattr(np, name) for name in FUNCTIONS if name != "where"):
            total += function(*[size if function in (np.sqrt, np.log, np.power) else 3 * gradient, x][: function.nin])
        total -= np.where(x > 0.1, np.clip(x, -0.2, 0.3), 2**step)
        return mix(x - step * gradient) + step * np.sin(memory) / 10, np.sin(total)

    def method(x, draws, memory=0):
        while True:
            g, step, w, _ = yield x
            x, memory = rule(x, g, step, w.dot, memory)

    assert_replays(Trial.of(bent, RING, rule), method, steps=5)  # Few steps, since this rule is chaotic.


@algorithm(starts={"anchor": "x", "size": 2, "odd": -1})
def tangled(x, gradient, step, mix, anchor, size, odd, unused, *, k, push, n):
    """Three stages of unequal messages, scalars and vectors that wait, and reductions in every stage."""
    norm = np.linalg.norm(gradient)
    scaled = gradient / (1 + norm)
    largest = np.where(abs(scaled) >= np.max(abs(scaled)), scaled, 0.5 * scaled)
    first, size = mix(x - step * largest), push(0.9 * size + 0.1 * norm)
    second = push(first * np.mean(np.cos(first - anchor)) + mix(1.0) - 1) + mix(step) / n
    third = mix(second + np.min(second) / (k + 9)) - np.tanh(size) * np.sum(size) / 99
    ties = Symbol(TOP, np.rint(2 * third), 3) + Symbol(TOP, size, 2)
    return (third + first + anchor) / 3 + odd * ties / 50, x, size, -odd, 3.0


def test_stages_reductions_and_scalars():
    trial = Trial.of(bent, RING, tangled)
    assert_replays(trial, interpreted(trial.rule), steps=25)


@pytest.mark.parametrize("seed", range(3))
def test_random_rules(seed):
    def grown(choices, values, mix, push):
        binary = [np.add, np.multiply, np.maximum, lambda a, b: np.sin(a - b)]
        unary = [mix, push, np.mean, np.max, lambda a: a * Symbol(TOP, a, 4)]
        operations = [*binary, *(lambda a, b, apply=apply: apply(a) for apply in unary)]
        for operation, left, right in choices:
            values.append(operations[operation % len(operations)](values[-1 - left % 4], values[right % len(values)]))
        return mix(values[5]) / 2 + np.sin(sum(values[-6:])) / 4, np.cos(values[-2]), np.sin(values[-5])

    choices = np.random.default_rng(seed).integers(99, size=(16, 3))

    def rule(x, gradient, step, mix, first, second, *, k, push):
        return grown(choices, [step, 1 / (1 + k), first, second, gradient, x], mix, push)

    trial = Trial.of(bent, RING, rule)
    assert_replays(trial, interpreted(trial.rule), steps=6)


def still(out, x, agent, sample):
    for c in range(len(x)):
        out[c] = x[c]


def test_a_rules_draws():
    """After one step x is the draws, so R′ and U are sums of their squares."""

    def rule(x, gradient, step, mix, which=0, *, random):
        draws = [random.normal(True), random.normal(), centred(random.uniform(True)), centred(random.uniform())]
        return 0 * mix(x) + sum(float(which == index) * draw for index, draw in enumerate(draws))

    def centred(uniform):
        return 12**0.5 * (uniform - 0.5)

    def problem(network, rng):
        return dt.Instance(gradient=still, optimum=np.zeros(3), step=dt.Step(constant=0.1))

    # The mean of 3·5 squares has the variance (kurtosis − 1)/15 if each is drawn apart, or else (kurtosis − 1)/5.
    for which, variance in enumerate([2 / 15, 2 / 5, 0.8 / 15, 0.8 / 5]):
        curves = simulated(Trial.of(problem, RING, {"name": rule, "which": which}), 4, range(4000))
        squares = curves.decentralized[:, 1:] / 3
        assert stats.ttest_1samp(squares.ravel(), 1).pvalue > 1e-3
        assert stats.ttest_1samp((squares.ravel() - 1) ** 2, variance).pvalue > 1e-3
        assert stats.ttest_1samp(table_of(curves)[:, 1:, 0].ravel(), 3 / 5).pvalue > 1e-3
        assert stats.pearsonr(squares[:, 0], squares[:, 1]).pvalue > 1e-3


def test_no_number_is_compiled_in():
    def kernel(chosen, network=RING, **conditions):
        return Runs(Trial.of(bent, network, chosen, **conditions), range(8), np.zeros(1)).kernel.advance

    first = kernel("dsmt")
    assert kernel({"name": "dsmt", "inertia": 0}, metric="worst", step=dt.Step(constant=0.1)) is first
    assert kernel("dsmt", dt.network("star", 9), metric="objective", step=dt.Step(power=0.6)) is first
    assert len(first.signatures) == 1
    assert kernel("dsgt", batch=2) is kernel("dsgt", batch=99)
    shares = [{"name": "choco", "compressor": {"kind": "top_k", "share": share}} for share in (0.1, 1)]
    assert kernel(shares[0]) is kernel(shares[1])
