import math
import re

import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.algorithms.linear import linear_form_if_any
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.theory.asymptotics import asymptotic_ratio
from dsgd_transient.trials.trial import Trial

RING = dt.network("ring", 8)


def timid(x, gradient, step, mix, gain=0.1):
    return mix(x - gain * step * gradient)


def biased(x, gradient, step, mix):
    return mix(x - step * (gradient + 0.001 * x))


def heavy_ball(x, gradient, step, mix, m):
    m = 0.9 * m + gradient
    return mix(x - step * m), m


def textbook_edas(x, gradient, step, mix, last_x, last_move):
    sent = 2 * x - last_x - step * gradient + last_move
    return (sent + mix(sent)) / 2, x, step * gradient


def textbook_tracking(x, gradient, step, mix, y, last_gradient):
    y = mix(y) + gradient - last_gradient
    return mix(x - step * y), y, gradient


@pytest.mark.parametrize("n", [8, 10_000])
@pytest.mark.parametrize("rule", [*ALGORITHMS, textbook_edas, textbook_tracking])
def test_published_rules_move_as_sgd_does(rule, n):
    trial = Trial.of(dt.Ridge(), dt.network("ring", n), rule)
    found = asymptotic_ratio(trial, 2)
    assert (found.never, found.gain) == (None, 1) and found.settles == bool(linear_form_if_any(trial.rule))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("problem", "rule", "words"),
    [
        (dt.Quadratic(heterogeneity=0), timid, "0.1 times the step .* without bound"),
        (dt.Ridge(), biased, "biased: it adds 0.001 times x"),
        (dt.Quadratic(), heavy_ball, "10 times the step .* tends to 8.47"),
    ],
)
def test_every_engine_answers_never_with_the_cause(problem, rule, words, engine):
    found = dt.transient_time(problem, RING, algorithm=rule, engine=engine, runs=8)
    assert found.status == "never" and math.isnan(found.value)
    assert re.search(words, found.note)


@pytest.mark.parametrize(
    "rule",
    [
        lambda x, gradient, step, mix: mix(x - np.sqrt(step) / 10 * gradient),
        lambda x, gradient, step, mix: mix(x - step**2 * gradient),
        lambda x, gradient, step, mix: mix(x - 0.01 * gradient),
        lambda x, gradient, step, mix: mix(0.9999 * x - step * gradient),
        lambda x, gradient, step, mix: x + step * (mix(x) - x) - step * gradient,
    ],
)
def test_never_is_borne_out_by_the_exact_curves(rule):
    assert asymptotic_ratio(Trial.of(dt.Ridge(), RING, rule), 2).never
    curves = dt.simulate(dt.Ridge(), RING, 1e12, algorithm=rule, engine="exact")
    assert curves.dsgd_error.iloc[-1] > 1000 * curves.sgd_error.iloc[-1]


@pytest.mark.parametrize("seed", range(6))
def test_the_limit_is_that_of_the_exact_curves(seed):
    rng = np.random.default_rng(seed)
    problem, rule = (
        dt.Quadratic(curvatures=rng.uniform(1, 3, 3)),
        {"name": timid, "gain": round(rng.uniform(0.4, 4), 2)},
    )
    settings = {"metric": ["agents", "objective"][seed % 2], "step": {"theta": 3, "power": [1, 1, 0.75][seed % 3]}}
    last = dt.simulate(problem, RING, 1e24, algorithm=rule, engine="exact", **settings).iloc[-1]
    limit = asymptotic_ratio(Trial.of(problem, RING, rule, **settings), 2).limit
    assert limit == pytest.approx(last.dsgd_error / last.sgd_error, rel=1e-3)


def test_a_pull_towards_the_optimum_itself_is_no_bias():
    assert dt.transient_time(dt.Quadratic(), RING, algorithm=biased, engine="exact").status == "ok"


def test_a_step_that_is_too_short_for_the_law_is_noted():
    options = {"engine": "exact", "step": {"scale": 0.4, "offset": 6}}
    assert "scale·μ = 0.4" in dt.transient_time(dt.Quadratic(), RING, **options).note
    assert "scale·μ" not in dt.transient_time(dt.Quadratic(curvatures=[2]), RING, **options).note


def test_a_rule_is_held_only_to_the_pace_of_a_slow_sgd():
    def root(x, gradient, step, mix):
        return mix(x - 0.3 * step**0.5 * gradient)

    options = {"algorithm": root, "engine": "exact", "step": {"scale": 0.1, "offset": 5}}
    last = dt.simulate(dt.Quadratic(), RING, 1e12, **options).iloc[-1]
    assert last.dsgd_error < last.sgd_error
    assert dt.transient_time(dt.Quadratic(), RING, **options).status == "ok"


@pytest.mark.parametrize("power", [1, 0.5])
def test_a_pull_towards_the_optimum_does_not_hide_a_wrong_effective_step(power):
    def hasty(x, gradient, step, mix):
        return mix(x - 5 * step * (gradient + 0.5 * x))

    step = {"scale": 2, "offset": 400, "power": power}
    last = dt.simulate(dt.Quadratic(), RING, 1e24, algorithm=hasty, engine="exact", step=step).iloc[-1]
    found = asymptotic_ratio(Trial.of(dt.Quadratic(), RING, hasty, step=step), 2)
    assert found.never and found.limit == pytest.approx(last.dsgd_error / last.sgd_error, rel=1e-3)


def test_a_rule_that_changes_late_is_not_taken_for_sgd():
    def late(x, gradient, step, mix, *, k):
        return mix(x - step * gradient * np.where(k < 5000, 1, 10))

    assert asymptotic_ratio(Trial.of(dt.Quadratic(), RING, late), 2).may_drift
    assert not asymptotic_ratio(Trial.of(dt.Quadratic(), RING, "choco"), 2).may_drift
