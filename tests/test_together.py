"""Where a rule, a network, a step, a metric and a problem meet, every answer is right or declined."""

from dataclasses import replace

import numpy as np
import pytest
from dense_moments import dense_errors

import dsgd_transient as dt
from benchmarks import trials
from dsgd_transient.algorithms.catalogue import as_algorithm
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.trials.curves import log_grid
from dsgd_transient.trials.metrics import METRICS, Metric
from dsgd_transient.trials.trial import Trial

Q, N, T = dt.Quadratic, dt.network, dt.transient_time
DECLINED = ("not_reached", "out_of_range")


def weakly_mixing(x, gradient, step, mix):
    y = x - step * gradient
    return y + 0.001 * (mix(y) - y)


@pytest.mark.parametrize("seed", range(40))
def test_the_engines_agree_or_decline(seed):
    rng = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    problem = one_of(Q(), Q(placement="identical"), Q(curvature_spread=0.5), Q(noise_variance=1e-3), dt.Ridge(dim=1))
    network = N(one_of("ring", "path", "star", "complete", "directed_ring"), one_of(4, 7, 9))
    settings = {
        "algorithm": one_of("dsgd", "dgd", "edas", "dsgt", "momentum"),
        "metric": one_of("agents", "agents", "average", "objective"),
        "step": one_of(None, None, {"theta": 5}, {"power": 0.75}, {"constant": 0.02}),
    } | one_of({}, {}, {"local_steps": 2}, {"batch": 4}, {"threshold": 1.3})
    found = {}
    for engine, own in {"exact": {}, "approximate": {}, "simulation": {"max_steps": 50_000}}.items():
        try:
            found[engine] = T(problem, network, engine=engine, **settings, **own)
        except dt.InputError as refusal:
            assert "Use" in str(refusal)
    truth = found.pop("exact", None)
    for engine, answer in found.items() if truth else ():
        if answer.status in DECLINED or "never" in (answer.status, truth.status):
            assert answer.status in (*DECLINED, truth.status)
        else:
            # Twice a 95% interval is missed once in 10,000 cases.
            reach = 2 if engine == "simulation" else 1
            low, high = (answer.value + reach * (end - answer.value) for end in (answer.ci_low, answer.ci_high))
            assert low - 1 <= truth.value <= high + 1


def test_a_rule_that_mixes_more_slowly_than_its_network():
    case = {"problem": Q(curvature_spread=0.05), "network": N("ring", 8), "metric": "average"}
    assert T(**case, algorithm=weakly_mixing, engine="exact").value == 1_098_777
    for horizon in (None, 20_000):
        assert T(**case, algorithm=weakly_mixing, runs=32, max_steps=20_000, horizon=horizon).status == "not_reached"
    assert T(**case, algorithm={"name": "choco", "gamma": 0.001}, runs=32, max_steps=20_000).status == "not_reached"


@pytest.mark.parametrize("seed", range(3))
def test_no_interval_where_a_few_runs_carry_the_mean(seed):
    case = {"algorithm": "sgp", "max_steps": 50_000, "seed": seed}
    heavy, light = (T(Q(), N("directed_ring", 8), link_failure=rate, **case) for rate in (0.3, 0.1))
    assert (heavy.status, light.status) == ("not_reached", "ok")
    assert "carry the mean" in heavy.note


@pytest.mark.parametrize(("problem", "engine"), [(Q(), "simulation"), (Q(targets=[0.1] * 8), "exact")])
def test_a_ratio_of_two_rounding_errors_is_no_transient(problem, engine):
    assert T(problem, N("ring", 8), metric="average", engine=engine).status == "no_transient"


def test_the_approximate_engine_declines_a_cancelling_rule_on_unequal_hessians():
    case = Q(placement="identical", curvature_spread=0.9), N("path", 25)
    exact, approximate = (T(*case, algorithm="dsgt", step={"theta": 1.2}, engine=e) for e in ("exact", "approximate"))
    assert (exact.value, approximate.status) == (923, "out_of_range")


def test_awkward_cases_against_exact_recursions():
    errors = [(name, error) for seed in range(12) for name, error in (trials.errors_of(seed) or {}).items()]
    assert errors and all(abs(error) <= trials.PROMISES[name] for name, error in errors)


@pytest.mark.parametrize(
    ("problem", "n", "settings"),
    [
        (Q(), 1000, {"algorithm": "dsgt"}),
        (Q(curvature_spread=0.5), 64, {"algorithm": "dsgt", "metric": "average"}),
        (Q(curvature_spread=0.5), 16, {"step": {"theta": 1.001}}),
    ],
)
def test_predict_refuses_where_it_is_only_a_guide(problem, n, settings):
    with pytest.raises(dt.InputError, match='engine="exact"'):
        dt.predict(problem, N("ring", n), **settings)


@pytest.mark.parametrize(
    ("algorithm", "network"),
    [
        *((name, N("ring", 16)) for name in ("dgd", "extra", "dsmt")),
        ("dgd", N("torus", 16, weights="metropolis")),
        ("dsgt", N("directed_ring", 32)),
        ("dsgt", N("directed_ring", 48)),
    ],
)
def test_default_steps_are_stable(algorithm, network):
    problem = Q() if network.directed else dt.Ridge()
    own, plain = (
        dense_errors(Trial.of(problem, network, name), as_algorithm(name), problem, 1500)[0]
        for name in (algorithm, "dsgd")
    )
    assert own.max() < 10 * plain.max()


@pytest.mark.parametrize("algorithm", ["edas", "extra", "cedas"])
def test_a_rule_that_is_unstable_on_one_way_links_is_refused(algorithm):
    with pytest.raises(dt.InputError, match="unstable on the one-way links"):
        T(Q(), N("directed_ring", 8), algorithm=algorithm, metric="average", step={"power": 0.5})


def test_a_sweep_keeps_a_problems_subclass():
    class Doubled(Q):
        def placed(self, network, rng):
            return 2 * super().placed(network, rng)

    experiment = {"name": "a", "problem": Doubled(), "networks": [{"topology": "ring", "sizes": [8]}]}
    swept = dt.sweep({"experiments": [experiment | {"engines": ["exact"]}]})
    assert swept.cases.transient_time.tolist() == [T(Q(heterogeneity=2), N("ring", 8), engine="exact").value]


def test_an_existing_network_takes_other_weights():
    assert np.allclose(N(N("ring", 5), weights="metropolis").matrix[0], [1 / 3, 1 / 3, 0, 0, 1 / 3])


@pytest.mark.parametrize("engine", ["exact", "simulation"])
def test_divergence_does_not_depend_on_the_units(engine):
    small, large = (T(Q(noise_variance=unit**2, heterogeneity=unit), N("ring", 6), engine=engine) for unit in (1, 1e11))
    assert large.status == "ok" and large.value == pytest.approx(small.value, abs=1)
    assert T(Q(noise_variance=1e22), N("ring", 6), engine=engine).status != "diverged"


def test_edges_of_the_settings_end_with_a_status():
    assert T(Q(), N("ring", 8), local_steps=8, max_steps=3).status == "not_reached"
    assert T(Q(noise_variance=1e-30), N("ring", 8), algorithm="edas", engine="exact").status == "not_reached"
    halved = T(dt.Ridge(), N("complete", 2), algorithm="momentum", step={"theta": 0.5}, engine="exact")
    assert "not above ½" in halved.note


ENERGY = Metric("energy", "a quadratic form alone", axis_weights=lambda curvatures: curvatures, disagreement_weight=1)


@pytest.mark.parametrize(
    "metric", [each for each in (*METRICS.values(), ENERGY) if each.axis_weights], ids=lambda each: each.name
)
def test_a_metrics_record_means_the_same_to_every_engine(metric):
    trial = replace(Trial.of(Q(curvatures=[1, 4], curvature_spread=0.3), N("ring", 6)), metric=metric)
    steps = log_grid(20_000)
    exact, *others = (
        ENGINES[name].load().curves(trial, steps, 800, Workspace()).frame().iloc[-1]
        for name in ("exact", "approximate", "simulation")
    )
    for other in others:
        assert other.to_numpy() == pytest.approx(exact.to_numpy(), rel=0.15)
