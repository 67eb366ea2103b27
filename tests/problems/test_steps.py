"""Default steps are checked on SGD's own error, from a plain recursion or a plain loop."""

import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.problems.instance import Sample
from dsgd_transient.steps import Decaying
from dsgd_transient.trials.trial import Trial

PAIR = dt.network("complete", 2)


@pytest.mark.parametrize("n", [2, 10, 359])
@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (dt.Quadratic(), Decaying(3, 6)),
        (dt.Quadratic(placement="ordered", curvature_spread=0.5), Decaying(3, 6)),
        (dt.Quadratic(curvatures=[0.1, 1]), Decaying(30, 600)),
        (dt.Ridge(), Decaying(20, 20)),
        (dt.Logistic(), Decaying(6, 20)),
        (dt.Logistic(split="by_label"), Decaying(6, 20)),
    ],
)
def test_the_replications_steps(problem, expected, n):
    assert Trial.of(problem, dt.network("star", n)).schedule == expected


@pytest.mark.parametrize(
    "problem",
    [
        *(dt.Ridge(penalty=penalty) for penalty in (0, 1e-3, 3, 100)),
        *(dt.Ridge(feature_range=reach, penalty=penalty) for reach in (0.01, 1.6, 100) for penalty in (0, 1)),
        dt.Ridge(dim=5000),
        dt.Ridge(dim=1, penalty=0, noise_variance=1e-8),
        dt.Quadratic(curvatures=[0.01, 1], targets=[1, 2]),
    ],
    ids=str,
)
def test_one_agents_exact_error_stays_small_and_soon_falls_as_one_over_k(problem):
    trial = Trial.of(problem, PAIR)
    linear, offset = trial.oracle.linear, int(trial.schedule.offset)
    curvature, noise = linear.curvatures[0], trial.oracle.model.noise[0, 0]
    errors = [max(1.0, noise * trial.schedule.at(0).item() / curvature)]
    for step in trial.schedule.at(np.arange(100 * offset)).tolist():
        errors.append(((1 - step * curvature) ** 2 + step**2 * linear.coupling) * errors[-1] + step**2 * noise)
    assert max(errors) < 30 * errors[0]
    assert errors[-1] / errors[50 * offset] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    "problem",
    [
        (dt.Logistic, {"penalty": 1e-6}),
        (dt.Logistic, {"penalty": 100}),
        (dt.LeastSquares, {"penalty": 1e-3}),
        (dt.LeastSquares, {"penalty": 100, "scale": False}),
        (dt.Softmax, {"penalty": 0.1}),
        (dt.Softmax, {"penalty": 10, "scale": False}),
    ],
    ids=str,
)
def test_sgd_on_data_reaches_its_asymptote(problem):
    kind, settings = problem
    rng = np.random.default_rng(0)
    features = 10 * rng.normal(size=(200, 2))
    labels = (features.sum(axis=1) + 20 * rng.normal(size=200) > 0).astype(int)
    trial = Trial.of(kind(data=(features, labels), **settings), PAIR)
    instance, model, schedule = trial.instance, trial.oracle.model, trial.schedule
    rows, steps, runs = np.concatenate(instance.rows), int(100 * schedule.offset), 500
    assert schedule.offset < 500

    x, gradient = np.zeros((2, len(instance.optimum), runs))
    for step in schedule.at(np.arange(steps)):
        instance.gradient(gradient, x, 0, Sample((), (), rng.choice(rows, runs).T), *instance.parameters)
        x -= step * gradient
    noise = model.noise.mean(axis=0) + np.mean((model.basis.project(model.gradients)) ** 2, axis=0)
    asymptote = schedule.scale**2 * np.sum(noise / (2 * schedule.scale * model.curvatures - 1))
    error = np.mean(np.sum((x.T - instance.optimum) ** 2, axis=1))
    assert error * (steps + schedule.offset) == pytest.approx(asymptote, rel=0.25)
