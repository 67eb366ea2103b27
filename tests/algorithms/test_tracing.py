import math
import random
from functools import partial

import networkx as nx
import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.algorithms.catalogue import ALGORITHMS, AlgorithmChoice, as_algorithm
from dsgd_transient.algorithms.rule import Interpreter
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.trials.trial import Trial

RING = dt.network("ring", 5)
CHORDS = dt.network(nx.DiGraph([(0, 1), (1, 2), (2, 3), (3, 0), (1, 0)]), directed=True)
TOP = dt.TopK()
RNG = np.random.default_rng(0)


def traced(algorithm, dim=10):
    return trace(as_algorithm(algorithm), Surroundings(RING, dim))


def test_the_trace_computes_what_the_function_does():
    @dt.algorithm(starts={"last": "x", "weight": 2})
    def rule(x, gradient, step, mix, last, weight, limit=0.5, *, n, gap, k):
        clipped = gradient * np.minimum(1, limit / np.linalg.norm(gradient))
        extra = np.max(x) - np.min(last) + np.mean(gradient) + np.dot(x, last) + np.sum(x**2)
        return mix(mix(x) - step * clipped) + extra * math.sqrt(gap) / (n + k), x, weight / 2

    x, gradient = RNG.normal(size=(2, 5, 3))
    interpreter = Interpreter(traced(rule, 3), RING.matrix, RING.matrix)
    new, last, weight = interpreter.next_state(interpreter.first_state(x), gradient, 0.1, 4)
    clipped = gradient * np.minimum(1, 0.5 / np.linalg.norm(gradient, axis=1))[:, None]
    extra = np.ptp(x, axis=1) + gradient.mean(axis=1) + 2 * np.sum(x**2, axis=1)
    assert new == pytest.approx(RING.matrix @ (RING.matrix @ x - 0.1 * clipped) + extra[:, None] * RING.gap**0.5 / 9)
    assert np.array_equal(last, x) and (weight == 1).all()


def test_memory_may_have_the_name_of_a_keyword():
    def rule(x, gradient, step, mix, n, gap):
        return mix(x - step * n), gradient, gap

    assert len(traced(rule).state) == 3


def test_the_fingerprint_follows_the_computation_and_not_the_name():
    assert traced(lambda a, b, c, d: d(a - c * b)).fingerprint == traced("dsgd").fingerprint
    variants = [*ALGORITHMS, {"name": "momentum", "inertia": 0.5}, {"name": "choco", "gamma": 0.1}]
    assert len({traced(each).fingerprint for each in variants}) == len(variants)


def with_failures(x, gradient, step, mix):
    return x - step * gradient if np.random.rand() < 0.2 else mix(x - step * gradient)  # noqa: NPY002


@pytest.mark.parametrize(
    "rule",
    [
        with_failures,
        lambda x, gradient, step, mix: mix(x - step * gradient * (random.random() > 1e-9)),
        lambda x, gradient, step, mix: mix(x - step * gradient * (RNG.uniform() > 1e-9)),
        lambda x, gradient, step, mix: mix(x - step * gradient * np.random.default_rng(1).uniform()),
        lambda x, gradient, step, mix, draw=RNG.uniform: mix(x - step * gradient * float(draw() > 1e-9)),
    ],
)
def test_a_rules_own_generator_is_refused(rule):
    with pytest.raises(dt.InputError, match=r"frozen to one draw.*random\.uniform"):
        traced(rule)


def test_a_rule_with_hidden_state_is_refused():
    calls = []

    def rule(x, gradient, step, mix):
        calls.append(1)
        return mix(x - step * gradient / len(calls))

    with pytest.raises(dt.InputError, match="ask for k"):
        traced(rule)


@pytest.mark.parametrize(
    ("algorithm", "messages", "bits"),
    [
        ("dsgd", 1, 32 * 10),
        ("dsgt", 2, 2 * 32 * 10),
        ("dsmt", 2, 2 * 32 * 10),
        ("sgp", 1, 32 * 11),
        ({"name": "choco", "compressor": {"kind": "top_k", "share": 0.2}}, 1, 2 * (32 + 4)),
        ({"name": "choco", "compressor": {"kind": "random_k", "share": 0.3}}, 1, 3 * 32),
        ({"name": "cedas", "compressor": {"kind": "quantize", "levels": 3}}, 1, 32 + 10 * 3),
        (lambda x, gradient, step, mix, q=TOP: mix(x - step * q(gradient)), 1, 32 * 10),
        (lambda x, gradient, step, mix, q=TOP: mix(x) - step * mix(q(gradient)), 2, 32 * 10 + 36),
    ],
)
def test_communication_is_counted_from_the_trace(algorithm, messages, bits):
    assert (traced(algorithm).messages, traced(algorithm).bits) == (messages, bits)


def compressed(compressor, vector, unbiased=False):
    def rule(x, gradient, step, mix, q=compressor):
        return mix(q.unbiased(x) if unbiased else q(x))

    class Identity:
        def __matmul__(self, values):
            return values

    x = np.tile(vector, (20_000, 1))
    return Interpreter(traced(rule, len(vector)), Identity(), None, np.random.default_rng(1)).next_state([x], x, 1, 0)[
        0
    ]


def test_top_k_keeps_the_largest():
    assert compressed(dt.TopK(share=0.5), np.array([1.0, -4, 3, 2]))[0].tolist() == [0, -4, 3, 0]


@pytest.mark.parametrize("compressor", [dt.RandomK(share=0.25), dt.Quantize(levels=1), dt.Quantize(levels=5)])
def test_the_unbiased_forms_have_the_right_mean_and_variance(compressor):
    vector = np.array([1.0, -4, 3, 2, 0, 0.1, -1, 1])
    errors = compressed(compressor, vector, unbiased=True) - vector
    assert (abs(errors.mean(axis=0)) <= 4.5 * errors.std(axis=0) / len(errors) ** 0.5).all()
    assert np.mean(errors**2) <= 1.02 * (1 / compressor.retained(8) - 1) * np.mean(vector**2)
    assert not compressed(compressor, np.zeros(8)).any()


@pytest.mark.parametrize(
    ("algorithm", "words"),
    [
        ({"name": "momentum", "inerta": 0.5}, "no constant inerta. Use inertia"),
        ({"name": "momentum", "inertia": 1.5}, "less than 1"),
        ({"name": "momentum", "inertia": True}, "must be a number"),
        ({"name": "dsgd", "inertia": 0.5}, "It has none"),
        ({"name": "choco", "compressor": {"kind": "top_k", "share": 2}}, "compressor.share"),
        ({"name": "choco", "compressor": "top_k"}, "kind: top_k"),
        ({"name": "cedas", "compressor": {"kind": "top_k"}}, "top_k is biased"),
        (dt.algorithm(starts={"m": 1})(lambda x, gradient, step, mix: mix(x)), "its memory is empty"),
        (lambda x, gradient, step, mix, *, agents: mix(x), "it can ask for n, gap"),
    ],
)
def test_a_bad_constant_or_request_is_named(algorithm, words):
    with pytest.raises(dt.InputError, match=words):
        traced(algorithm)


def test_every_way_to_set_a_constant_gives_one_rule(tmp_path):
    (tmp_path / "mine.py").write_text(
        "def momentum(x, gradient, step, mix, velocity, inertia=0.1):\n"
        "    velocity = inertia * velocity + (1 - inertia) * gradient\n"
        "    return mix(x - step * velocity), velocity\n"
    )
    function = ALGORITHMS["momentum"].function
    ways = [
        {"name": "momentum", "inertia": "5e-1"},
        {"name": function, "inertia": 0.5},
        partial(function, inertia=0.5),
        {"file": tmp_path / "mine.py", "name": "momentum", "inertia": 0.5},
    ]
    assert len({traced(way).fingerprint for way in ways}) == 1
    assert AlgorithmChoice(name="momentum", inertia=0.5, label="Heavy ball").title == "Heavy ball"


def clipped_push_sum(x, gradient, step, mix, weight, *, push):
    mass, weight = push(weight * x - step * np.clip(gradient, -5, 5)), push(weight)
    return mass / weight, weight


@pytest.mark.parametrize("name", ALGORITHMS)
def test_only_the_push_rules_take_weights_that_are_not_doubly_stochastic(name):
    if name in ("sgp", "push_pull"):
        assert Trial.of(dt.Quadratic(placement="ordered"), CHORDS, name).rule.name == name
    else:
        with pytest.raises(dt.InputError, match="Use sgp or push_pull"):
            Trial.of(dt.Quadratic(placement="ordered"), CHORDS, name)


def test_a_users_rule_is_judged_by_what_it_does():
    problem = dt.Quadratic(placement="ordered")
    assert Trial.of(problem, CHORDS, dt.algorithm(starts={"weight": 1})(clipped_push_sum))
    with pytest.raises(dt.InputError, match="wrong point"):
        Trial.of(problem, CHORDS, lambda x, gradient, step, mix, *, push: push(x - step * gradient))
    with pytest.raises(dt.InputError, match=r"only the rows .* Use push_pull"):
        Trial.of(problem, dt.network([[0.9, 0.1], [0.5, 0.5]]), "sgp")
    with pytest.raises(dt.InputError, match="negative eigenvalue"):
        Trial.of(problem, dt.network("ring", 6, weights="metropolis"), "dsmt")


@pytest.mark.parametrize("name", ["choco", "cedas"])
@pytest.mark.parametrize("compressor", [dt.RandomK(share=0.1), dt.RandomK(share=0.5), dt.Quantize(levels=1)], ids=str)
def test_the_default_constants_are_stable_under_any_compression(name, compressor):
    """Without gradients, on weights with an eigenvalue of −⅓, the agents' disagreement must not grow."""
    w, x = dt.network("ring", 6, weights="metropolis").matrix, RNG.normal(size=(6, 100))
    interpreter = Interpreter(traced({"name": name, "compressor": compressor}, 100), w, w, np.random.default_rng(0))
    state = interpreter.first_state(x)
    for k in range(3000):
        state = interpreter.next_state(state, 0 * x, 0.0, k)
    assert state[0].var(axis=0).sum() < x.var(axis=0).sum()
