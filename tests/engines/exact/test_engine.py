"""Transient times against reference values and closed forms; statuses; limits."""

from functools import cache

import networkx as nx
import numpy as np
import pytest
from support import REFERENCE

import dsgd_transient as dt
from dsgd_transient.algorithms.algorithm import algorithm
from dsgd_transient.engines.exact import propagators
from dsgd_transient.engines.exact.engine import ENGINE
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.trial import Trial

ORDERED, SPREAD = dt.Quadratic(placement="ordered"), dt.Quadratic(placement="ordered", curvature_spread=0.5)

# From step-by-step recursions written apart from this package.
GENERAL_REFERENCE = [
    ("ring", "dsgd", ORDERED, {}, {8: 893, 16: 32123}),
    ("ring", "dsgd", SPREAD, {}, {8: 941, 16: 33848}),
    ("ring", "dsgd", SPREAD, {"metric": "average"}, {8: 74, 16: 3761}),
    ("ring", "edas", SPREAD, {}, {8: 23, 16: 144}),
    ("ring", "dsmt", ORDERED, {}, {8: 14, 16: 46, 32: 162, 48: 356}),
    ("ring", "edas", dt.Quadratic(), {}, {8: 26, 64: 2922}),
    ("ring", "dsgt", dt.Quadratic(), {}, {8: 37, 16: 216, 32: 1074, 64: 5045}),
    ("directed_ring", "dsgd", ORDERED, {}, {8: 219, 16: 1673, 64: 93722, 256: 5699675}),
    ("directed_exponential", "dsgd", ORDERED, {}, {8: 10, 16: 40}),
    ("one_peer_exponential", "dsgd", ORDERED, {}, {8: 48, 12: 192, 16: 192, 128: 5628}),
    ("chords", "sgp", ORDERED, {}, {8: 451, 16: 28846}),
    ("chords", "push_pull", ORDERED, {}, {8: 80, 16: 281}),
    ("ring", "dsgd", ORDERED, {"local_steps": 3}, {8: 9099}),
    ("ring", "dsgd", ORDERED, {"batch": 4}, {8: 3567}),
    ("ring", "dsgd", ORDERED, {"step": {"scale": 1, "offset": 6, "power": 0.75}}, {6: 267}),
]


def exact(problem, network, algorithm="dsgd", **settings):
    return dt.transient_time(problem, network, algorithm=algorithm, engine="exact", progress=False, **settings)


def named(topology, n):
    if topology != "chords":
        return dt.network(topology, n)
    graph = nx.cycle_graph(n, nx.DiGraph)
    graph.add_edges_from((agent, 0) for agent in range(1, n - 1, 3))
    return dt.network(graph, directed=True)


@pytest.mark.parametrize(("problem", "topology", "weights", "n", "gap", "expected"), REFERENCE)
def test_reference_values(problem, topology, weights, n, gap, expected):
    found = exact(problem, dt.network(topology, n, weights=weights))
    assert abs(found.value - expected) <= 1
    assert found.status == ("ok" if expected else "no_transient")


@pytest.mark.parametrize(("topology", "name", "problem", "settings", "expected"), GENERAL_REFERENCE)
def test_general_reference_values(topology, name, problem, settings, expected):
    assert {n: exact(problem, named(topology, n), name, **settings).value for n in expected} == expected


def test_unequal_curvatures_far_beyond_stepping():
    assert exact(SPREAD, dt.network("ring", 64)).value == pytest.approx(3.57662e7, rel=2e-6)


@pytest.mark.parametrize(
    ("topology", "name", "settings"),
    [
        ("ring", "dsgd", {}),
        ("ring", "extra", {}),
        ("ring", "dsgt", {"batch": 60_000}),
        ("ring", "dsgd", {"local_steps": 7}),
        ("directed_ring", "momentum", {}),
        ("ring", "dsgd", {"step": {"scale": 1, "offset": 6, "power": 0.8}}),
    ],
)
def test_the_two_layouts_agree(topology, name, settings):
    """A spread too small to matter moves the case from the modes to one block for all the agents."""
    network, barely = dt.network(topology, 24), dt.Quadratic(placement="ordered", curvature_spread=1e-14)
    by_mode, by_agent = (exact(problem, network, name, **settings).value for problem in (ORDERED, barely))
    assert by_agent == pytest.approx(by_mode, rel=1e-9)


@pytest.mark.parametrize("threshold", [4, 6, 9, 14, 25, 40])
def test_the_last_crossing_of_an_oscillating_ratio(threshold):
    """Against a plain loop of EDAS's two-step form. The ratio crosses each of these thresholds several times."""
    ring, steps = dt.network("ring", 64), 4000
    found = exact(dt.Quadratic(), ring, "edas", threshold=threshold)
    ratio = edas_ratio(64, steps)
    assert found.value == np.flatnonzero(ratio > threshold)[-1] + 1
    assert np.count_nonzero(np.diff(ratio[: int(found.value)] > threshold)) > 2


@cache
def edas_ratio(n, steps):
    """The state is (x, x⁻ − α⁻g⁻) on each eigenvector of the lazy ring. Only the slowest has a mean."""
    eigenvalues = 1 - np.sin(np.pi * np.arange(n) / n) ** 2
    mean, covariances, ratio = np.full(2, n**0.5), np.zeros((n, 2, 2)), np.full(steps, np.inf)
    for k in range(steps - 1):
        size = 3 / (k + 6)
        transition = np.stack([np.outer(eigenvalues, [2 - size, -1]), np.tile([1 - size, 0], (n, 1))], axis=1)
        gain = -size * np.column_stack([eigenvalues, np.ones(n)])
        mean = transition[1] @ mean - gain[1] * n**0.5
        covariances = transition @ covariances @ transition.mT + gain[:, :, None] * gain[:, None]
        ratio[k + 1] = (mean[0] ** 2 + covariances[:, 0, 0].sum()) / covariances[0, 0, 0]
    return ratio


def test_levels_that_do_not_fit_in_memory_are_built_again(monkeypatch):
    monkeypatch.setattr(propagators, "KEPT_BYTES", 0)
    assert exact(dt.Quadratic(), dt.network("ring", 64), "edas").value == 2922


def test_modes_that_an_exchange_erases():
    """With nothing but rounding errors in their tables, they must not count as inaccurate."""
    complete = dt.network("complete", 128, weights="metropolis")
    by_mode = exact(ORDERED, complete, local_steps=32).value
    # After j local steps V/n is α²(j² + j), and R is α²k/((2θ − 1)·n).
    assert by_mode == pytest.approx(5 * 128 * np.mean(np.arange(32) ** 2 + np.arange(32)), rel=0.01)


def test_a_problem_without_noise_at_the_optimum():
    """R never slows to 1/k, so only the last step establishes the result."""
    problem = dt.Ridge(noise_variance=0, penalty=0, placement="identical")
    assert exact(problem, dt.network("ring", 8)).status in ("ok", "no_transient")


def test_a_late_start_of_the_transient_is_not_missed():
    """While SGD is still far from the optimum, the ratio stays near 1."""
    found = exact(dt.Ridge(dim=1), dt.network("ring", 8), step={"scale": 2, "offset": 3000}, threshold=1.01)
    ratio = found.curves.dsgd_error / found.curves.sgd_error
    assert ratio[:100].max() < 1.01 and found.value > 3000
    assert ratio[ratio.index >= found.value].max() <= 1.01 < ratio[ratio.index < found.value].iloc[-1]


def test_the_constant_tends_to_two_theta_minus_one():
    ring = dt.network("ring", 2000)
    found = exact(dt.Quadratic(), ring, step={"theta": 4})
    assert found.value * ring.gap**2 / ring.n == pytest.approx(7, rel=1e-4)


def test_a_power_of_the_step_far_beyond_stepping():
    """V/n is (α·λ₂/gap)², and R is α/(2n). K_T is where they meet."""
    ring = dt.network("ring", 30)
    found = exact(dt.Quadratic(), ring, step={"scale": 1, "offset": 6, "power": 0.5})
    assert found.value**-0.5 == pytest.approx((ring.gap / (1 - ring.gap)) ** 2 / (2 * ring.n), rel=2e-3)


@pytest.mark.parametrize("topology", ["ring", "directed_ring", "path"])
def test_the_average_has_no_transient_with_a_shared_hessian(topology):
    assert exact(ORDERED, dt.network(topology, 12), metric="average").status == "no_transient"


@pytest.mark.parametrize("size", [0.1, 1e-3, 1e-7])
def test_a_constant_step_gives_a_transient_time_or_the_limit(size):
    """With identical agents, each mode's variance settles at λ²α²/(1 − λ²(1 − α)²)."""
    ring = dt.network("ring", 40)
    squares = (1 - ring.laplacian_eigenvalues) ** 2
    variances = squares / (1 - squares * (1 - size) ** 2)
    limit = variances.sum() / variances[0]
    found = exact(dt.Quadratic(placement="identical"), ring, step={"constant": size})
    assert found.curves.dsgd_error.iloc[-1] / found.curves.sgd_error.iloc[-1] == pytest.approx(limit, rel=1e-6)
    assert found.status == ("never" if limit > 2 else "ok")
    assert (f"{limit:.4g}" in found.note) == (limit > 2)


@pytest.mark.parametrize("problem", [ORDERED, dt.Ridge()], ids=["quadratic", "ridge"])
def test_a_late_stage_decides(problem):
    ring = dt.network("ring", 8)
    assert exact(problem, ring, step={"stages": [[0, 1e-5], [10**9, 0.1]]}).status == "never"
    assert 10**9 < exact(problem, ring, step={"stages": [[0, 0.1], [10**9, 1e-5]]}).value < 1.01e9


def test_a_ratio_that_keeps_growing_is_never():
    """Mixing that fades with the step leaves the agents apart for good."""

    def fading(x, gradient, step, mix):
        return x + step * (mix(x) - x) - step * gradient

    found = exact(ORDERED, dt.network("directed_ring", 6), fading)
    assert found.status == "never" and np.isnan(found.value)


def test_weak_mixing_is_not_taken_for_none():
    def timid(x, gradient, step, mix, velocity):
        velocity = (velocity + gradient) / 2
        return x + 1e-5 * (mix(x) - x) - step * velocity, velocity

    found = exact(ORDERED, dt.network("directed_ring", 6), timid)
    assert found.status == "ok" and found.value > 1e10


@pytest.mark.parametrize("problem", [ORDERED, SPREAD, dt.Ridge()], ids=["modes", "agents", "ridge"])
@pytest.mark.parametrize("step", [{"constant": 3}, {"scale": 200, "offset": 1}])
def test_a_blow_up_is_diverged(problem, step):
    assert exact(problem, dt.network("ring", 6), step=step).status == "diverged"


@pytest.mark.parametrize(("horizon", "local_steps", "last"), [(10**6, 1, 10**6), (10**6, 3, 999_999), (10, 1, None)])
def test_the_horizon_lengthens_the_curves_only(horizon, local_steps, last):
    ring = dt.network("ring", 8)
    plain, long = (exact(ORDERED, ring, local_steps=local_steps, horizon=each) for each in (None, horizon))
    assert plain == long
    assert long.curves.index[-1] == (last or plain.curves.index[-1])


@pytest.mark.parametrize(
    "rule",
    [
        lambda x, gradient, step, mix: mix(x - step * np.clip(gradient, -1e9, 1e9)),
        lambda x, gradient, step, mix: mix(x - step * gradient * gradient),
        lambda x, gradient, step, mix: mix(x - step * gradient / (1 + x)),
        lambda x, gradient, step, mix: mix(x - step * gradient) + step,
    ],
)
def test_nonlinear_rules_are_refused(rule):
    with pytest.raises(dt.InputError, match="linear algorithm"):
        exact(dt.Quadratic(), dt.network("ring", 5), rule)


@pytest.mark.parametrize(
    ("problem", "topology", "n", "name", "settings", "words"),
    [
        (dt.Logistic(), "ring", 4, "dsgd", {}, "quadratic or ridge"),
        (ORDERED, "ring", 4, "dsgd", {"metric": "worst"}, "worst"),
        (ORDERED, "ring", 4, "dsgd", {"link_failure": 0.1}, "not random"),
        (ORDERED, "random_matching", 4, "dsgd", {}, "not random"),
        (dt.Ridge(), "directed_ring", 4, "dsgd", {}, "fixed symmetric"),
        (dt.Ridge(), "path", 2000, "dsgd", {}, "at most 1,053 agents"),
        (dt.Ridge(), "ring", 10_000, "edas", {"step": {"theta": 2}}, "oscillates"),
        (ORDERED, "chords", 100, "sgp", {}, "below 10⁻⁴"),
        (SPREAD, "ring", 1301, "dsgd", {}, "at most 1,300 agents"),
        (SPREAD, "ring", 700, "edas", {}, "at most 650 agents"),
        (SPREAD, "ring", 1000, "dsgd", {"local_steps": 1000}, "period"),
        (ORDERED, "ring", 50_000, "dsmt", {}, "at most 40,000"),
    ],
)
def test_what_is_out_of_reach_is_refused(problem, topology, n, name, settings, words):
    assert words in ENGINE.obstacle(Trial.of(problem, named(topology, n), name, **settings))


def test_an_eigendecomposition_is_counted_without_doing_it(monkeypatch):
    ring, path = (Trial.of(ORDERED, dt.network(topology, 4096)) for topology in ("ring", "path"))
    monkeypatch.delattr(np.linalg, "eigh")
    assert ENGINE.obstacle(path) is None
    assert ENGINE.operations(path, Goal()) > 10 * ENGINE.operations(ring, Goal())


def textbook_edas(x, gradient, step, mix, last_x, last_move):
    """Its memory holds x itself, not a difference. From a start at 0 it is EDAS."""
    sent = 2 * x - last_x - step * gradient + last_move
    return mix(sent), x, step * gradient


def diffusion(x, gradient, step, mix, correction):
    sent = x - step * gradient + correction
    new = 0.5 * mix(sent) + 0.5 * mix(sent)
    return new, new - x + step * gradient


def textbook_tracking(x, gradient, step, mix, tracker, last_gradient):
    tracker = mix(tracker) + gradient - last_gradient
    return mix(x - step * tracker), tracker, gradient


def heavy_ball(x, gradient, step, mix, last_x):
    return mix(x - step * gradient + (x - last_x) / 2), x


@algorithm(starts={"mass": "x", "weight": 1})
def textbook_push_sum(x, gradient, step, mix, mass, weight, *, push):
    mass, weight = push(mass - step * gradient), push(weight)
    return mass / weight, mass, weight


@pytest.mark.parametrize(
    ("rule", "gain", "topology", "problem"),
    [
        *((rule, 1, "ring", ORDERED) for rule in ("edas", "dsmt", textbook_edas, textbook_tracking)),
        *((rule, 1, "ring", SPREAD) for rule in ("edas", "dsmt", textbook_edas, textbook_tracking)),
        *((rule, 1, "chords", SPREAD) for rule in ("sgp", "push_pull", textbook_push_sum)),
        (heavy_ball, 2, "ring", ORDERED),
        (heavy_ball, 2, "one_peer_exponential", SPREAD),
    ],
)
def test_rounding_does_not_build_up_in_a_rules_memory(rule, gain, topology, problem):
    """Momentum ½ doubles the effective step. In the limit, n·k·U = θ²/(2θ − 1) for the effective θ."""
    curves = dt.simulate(problem, named(topology, 6), 1e20, algorithm=rule, engine="exact")
    assert 6e20 * curves.mean_error.iloc[-1] == pytest.approx((3 * gain) ** 2 / (6 * gain - 1))


@pytest.mark.parametrize(("rule", "name"), [(textbook_edas, "edas"), (diffusion, "edas"), (textbook_tracking, "dsgt")])
@pytest.mark.parametrize("topology", ["ring", "grid"])
def test_a_users_form_of_a_published_rule_gives_its_result(rule, name, topology):
    own, published = (exact(dt.Ridge(), dt.network(topology, 9), each) for each in (rule, name))
    assert own == published and own.status == "ok"
    assert own.curves.index[-1] < 1e5
