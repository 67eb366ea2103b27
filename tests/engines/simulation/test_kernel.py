import os
import subprocess
import sys

import numpy as np
import pytest
from support import ALGORITHMS, errors_of, published_step

import dsgd_transient as dt
from dsgd_transient.algorithms.symbols import FUNCTIONS
from dsgd_transient.engines.simulation.runs import Runs
from dsgd_transient.model.curves import recorded_steps
from dsgd_transient.model.trial import Trial
from dsgd_transient.problems.instance import MAX_DIM

DIM = 7


def bent_gradient(out, x, agent, sample, targets):
    for c in range(len(x)):
        out[c] = x[c] - targets[agent, c] + np.tanh(x[c - 1]) / 4


def bent(network, rng):
    """No noise, so a plain loop must give the very same iterates."""
    targets, start = np.random.default_rng(0).normal(size=(2, network.n, DIM))
    parameters, step = (targets - targets.mean(axis=0),), dt.Step(scale=2, offset=7)
    return dt.Instance(gradient=bent_gradient, parameters=parameters, optimum=np.zeros(DIM), start=start, step=step)


def plain_loop(update, network, steps):
    instance = bent(network, None)
    x, centre, past, errors = instance.start, instance.start.mean(axis=0), None, []

    def gradients(x):
        return x - instance.parameters[0] + np.tanh(np.roll(x, 1, axis=-1)) / 4

    for k in range(steps + 1):
        errors.append(errors_of(x, centre, 0))
        x, past = update(x, gradients(x), 2 / (k + 7), past)
        centre = centre - 2 / (k + 7) * gradients(centre).mean(axis=0)
    return np.array(errors)


def largest_miss(problem, network, name, steps, runs):
    """Between the simulated and the exact U, V and R, in standard errors."""
    step = dt.Step(scale=4, offset=30)
    simulation = Runs(Trial.of(problem, network, name, step=step), range(runs), recorded_steps(steps))
    list(simulation.advance(steps))
    errors = simulation.curves(steps).errors[:, 1:]
    exact = dt.simulate(problem, network, steps, algorithm=name, step=step, engine="exact").iloc[1:]
    misses = errors.mean(axis=0) - exact[["mean_error", "consensus_error", "sgd_error"]].to_numpy()
    return abs(misses / errors.std(axis=0) * runs**0.5).max()


def assert_matches(curves, expected):
    columns = ["mean_error", "consensus_error", "sgd_error"]
    assert curves[columns].to_numpy() == pytest.approx(expected[curves.index], rel=1e-8, abs=1e-20)


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize(
    ("network", "rounds"),
    [
        (dt.network("path", 2), 1),
        (dt.network("grid", 9, weights="metropolis"), 1),
        (dt.network("star", 6), 3),
        (dt.network("complete", 11), 1),
        (dt.network("erdos_renyi", 263, probability=0.5), 1),
    ],
    ids=["two agents", "sparse", "gossip", "pooled", "dense"],
)
def test_kernel_is_the_published_update(name, network, rounds):
    w = np.linalg.matrix_power(network.matrix, rounds)
    curves = dt.simulate(bent, network, 151, runs=3, algorithm=name, gossip_rounds=rounds)
    assert_matches(curves, plain_loop(lambda *state: published_step(name, w, *state), network, 151))


def test_every_allowed_function_means_what_it_does_in_numpy():
    def rule(x, gradient, step, mix, memory):
        total, size = 0.0, abs(gradient) + 0.5
        for function in (getattr(np, name) for name in FUNCTIONS if name != "where"):
            total += function(*[size if function in (np.sqrt, np.log, np.power) else 3 * gradient, x][: function.nin])
        total -= np.where(x > 0.1, np.clip(x, -0.2, 0.3), 2**step)
        return mix(x - step * gradient) + step * np.sin(memory) / 10, np.sin(total)

    # Few steps, since this rule is chaotic.
    ring = dt.network("ring", 5)
    expected = plain_loop(
        lambda x, g, step, past: rule(x, g, step, ring.matrix.dot, 0 if past is None else past), ring, 5
    )
    assert_matches(dt.simulate(bent, ring, 5, runs=1, algorithm=rule), expected)


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize(
    "problem", [dt.Quadratic(curvatures=[1, 2, 3], placement="random"), dt.Ridge(dim=3, noise_variance=9)]
)
def test_sample_means_are_the_exact_expectations(problem, name):
    assert largest_miss(problem, dt.network("geometric", 70, radius=0.25), name, steps=200, runs=2000) < 4.5


def test_a_run_depends_on_no_other_run_thread_or_pause():
    trial, marks = Trial.of(dt.Ridge(), dt.network("ring", 7), "edas"), recorded_steps(500)
    whole, part = Runs(trial, range(29), marks, threads=2), Runs(trial, range(16, 27), marks)
    list(whole.advance(500))
    for step in (0, 1, 2, 5, 77, 78, 500):
        list(part.advance(step))
    assert np.array_equal(whole.curves(500).errors[16:27], part.curves(500).errors)
    assert len(np.unique(whole.curves(500).errors[:, -1, 0])) == 29


@pytest.mark.parametrize("problem", [dt.Quadratic(curvatures=[1] * MAX_DIM), dt.Ridge(dim=MAX_DIM, feature_range=0.01)])
def test_the_largest_dimension(problem):
    assert largest_miss(problem, dt.network("path", 3), "dsgt", steps=10, runs=400) < 4.5


def test_samples_are_shared():
    """With a shared Hessian and additive noise, the agents' average then moves exactly as SGD does."""
    curves = dt.simulate(dt.Quadratic(), dt.network("ring", 6), 300, runs=5).iloc[1:]
    assert curves.mean_error.to_numpy() == pytest.approx(curves.sgd_error.to_numpy())


PROGRAM = """
import dsgd_transient as dt
from dsgd_transient.engines.simulation.compiler import KERNELS

def pull(x):
    return {} * x

def gradient(out, x, agent, sample):
    out[0] = pull(x[0]) + sample.normal[0] + sample.uniform[0]

def problem(network, rng):
    return dt.Instance(gradient=gradient, normals=1, uniforms=1, optimum=[0], step=dt.Step(scale=3, offset=9))

error = dt.simulate(problem, dt.network("ring", 5), 100, runs=8).dsgd_error[100]
print(error, sum(len(kernel.advance.stats.cache_hits) for kernel in KERNELS.values()))
"""


def test_kernels_are_cached_by_content_and_run_on_any_processor(tmp_path):
    def run(constant, **environment):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | environment
        error, hits = subprocess.check_output([sys.executable, "-c", PROGRAM.format(constant)], env=environment).split()
        return float(error), int(hits)

    error, hits = run(1.0)
    assert hits == 0 and run(1.0) == (error, 1)
    edited, hits = run(2.0)
    assert hits == 0 and edited < 0.9 * error
    assert run(1.0, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="") == (pytest.approx(error, rel=1e-4), 0)
