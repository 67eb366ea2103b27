"""Samples, schedules, batches and metrics; and the promises about threads, pauses and the cache."""

import os
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest
from engines.simulation import published
from engines.simulation.plain import assert_replays, bent, bent_gradient, simulated, table_of, twice

import dsgd_transient as dt
from dsgd_transient.engines.simulation.runs import Runs, require_compiles
from dsgd_transient.engines.simulation.sizes import size_obstacle, state_bytes
from dsgd_transient.problems.instance import MAX_DIM
from dsgd_transient.problems.least_squares import LeastSquares
from dsgd_transient.problems.softmax import Softmax
from dsgd_transient.trials.curves import log_grid
from dsgd_transient.trials.trial import Trial

RING = dt.network("ring", 5)


def table(features, classes):
    rng = np.random.default_rng(0)
    return rng.normal(size=(83, features)), rng.integers(classes, size=83)


def own_gradient(out, x, agent, sample):
    for c in range(len(x)):
        out[c] = x[c] - sample.row[c] * sample.row[-1] + sample.uniform[0]


def own_rows(network, rng):
    rows = np.array_split(table(5, 2)[0], network.n)
    return dt.Instance(gradient=own_gradient, rows=rows, uniforms=1, start=np.zeros(4), step=dt.Step(scale=2, offset=9))


def largest_miss(problem, network, name, steps, runs, **conditions):
    """Between the simulated and the exact U, V and R, in standard errors."""
    conditions["step"] = dt.Step(scale=4, offset=30)
    errors = table_of(simulated(Trial.of(problem, network, name, **conditions), steps, range(runs)))[:, 1:, :3]
    exact = dt.simulate(problem, network, steps, algorithm=name, engine="exact", **conditions).iloc[1:]
    misses = errors.mean(axis=0) - exact[["mean_error", "consensus_error", "sgd_error"]].to_numpy()
    return abs(misses / errors.std(axis=0) * runs**0.5).max()


@pytest.mark.usefixtures("bounds_checked")
@pytest.mark.parametrize(
    "conditions",
    [
        {"step": dt.Step(scale=0.5, offset=3, power=0.6), "batch": 2},
        {"step": dt.Step(constant=0.05), "batch": 5, "metric": "worst"},
        {"step": dt.Step(stages=[[0, 0.2], [7, 0.1], [33, 0.01]]), "metric": "objective"},
        {"local_steps": 3, "metric": "worst"},
        {"local_steps": 7, "metric": "objective"},
    ],
    ids=str,
)
def test_schedules_batches_and_metrics(conditions):
    assert_replays(Trial.of(bent, RING, "dsgt", **conditions), published.push_pull, steps=100)


@pytest.mark.usefixtures("bounds_checked")
@pytest.mark.parametrize(
    ("problem", "name", "network", "conditions", "width"),
    [
        (dt.Logistic(data=table(6, 2)), "dsgd", RING, {"batch": 3}, 8),
        (Softmax(data=table(5, 4)), "dsgt", RING, {}, 8),
        (own_rows, "dsgd", RING, {"batch": 2}, 8),
        (dt.Logistic(data=table(64, 2)), "dsgd", dt.network("random_matching", 7), {"metric": "objective"}, 4),
        (LeastSquares(data=table(65, 9)), "sgp", dt.network("directed_ring", 4), {"link_failure": 0.3}, 4),
        (Softmax(data=table(22, 3)), "dsgt", dt.network("erdos_renyi", 32, probability=0.6), {"batch": 2}, 4),
        (dt.Logistic(data=table(130, 2)), "dsgd", dt.network("complete", 6), {"batch": 3, "metric": "objective"}, 1),
        (dt.Logistic(data=table(130, 2)), "dsgd", dt.network("random_matching", 7), {"link_failure": 0.2}, 1),
        (LeastSquares(data=table(141, 9)), "sgp", dt.network("directed_ring", 4), {"link_failure": 0.3}, 1),
        (Softmax(data=table(50, 3)), "dsmt", dt.network("erdos_renyi", 32, probability=0.6), {"metric": "worst"}, 1),
    ],
    ids=[
        "short rows",
        "short classes",
        "own",
        "4 matched",
        "4 failing",
        "4 dense",
        "pooled",
        "matched",
        "failing",
        "dense",
    ],
)
def test_rows_of_data(problem, name, network, conditions, width):
    trial = Trial.of(problem, network, name, **conditions)
    assert Runs(trial, range(1), np.zeros(1)).layout.width == width
    assert_replays(trial, published.published(name, trial.network, trial.rule.dim)[1], steps=20)


@pytest.mark.usefixtures("bounds_checked")
def test_a_rule_that_reads_a_gradient_on_data_twice():
    def normalised(x, gradient, step, mix):
        return mix(x - step * gradient / (1 + np.linalg.norm(gradient)))

    def method(x, draws):
        while True:
            g, step, w, _ = yield x
            x = w @ (x - step * g / (1 + np.linalg.norm(g, axis=1, keepdims=True)))

    assert_replays(Trial.of(Softmax(data=table(50, 3)), RING, normalised), method, steps=10)


def test_the_bounds_check_catches_an_index_past_the_end(bounds_checked):
    trial = Trial.of(bent, RING)
    too_few = replace(trial.instance, gradient=bent_gradient, uniforms=trial.instance.uniforms - 1)
    with pytest.raises(IndexError, match="outside"):
        simulated(replace(trial, oracle=replace(trial.oracle, instance=too_few)), 1, range(8))


@pytest.mark.parametrize(("name", "batch"), [("dsgd", 1), ("dsgd", 11), ("edas", 1)])
@pytest.mark.parametrize("problem", [dt.Quadratic(placement="random"), dt.Ridge(noise_variance=9)])
def test_sample_means_are_the_exact_expectations(problem, name, batch):
    assert largest_miss(problem, dt.network("geometric", 70, radius=0.25), name, 100, 1000, batch=batch) < 4.5


@pytest.mark.parametrize(
    ("problem", "released"),
    [
        (dt.Ridge(), [0.3402028904614826, 8.344662190144613, 0.34516864299888117]),
        (dt.Quadratic(), [0.0017657739469277005, 0.31490296372536125, 0.0017657739469277005]),
        (dt.Logistic(), [0.0036103048459336534, 0.03523127519678438, 0.003626618944244343]),
    ],
)
def test_the_samples_are_those_of_the_first_release(problem, released):
    """Its mean U, V and R at step 100. Normals are in single precision, which each processor rounds in its own way."""
    curves = simulated(Trial.of(problem, dt.network("ring", 9)), 100, range(8))
    assert table_of(curves)[:, -1, :3].mean(axis=0) == pytest.approx(released, rel=1e-5)


@pytest.mark.usefixtures("bounds_checked")
@pytest.mark.parametrize(
    ("problem", "name", "network", "conditions"),
    [
        (bent, "cedas", RING, {"batch": 2, "metric": "objective", "local_steps": 3}),
        (dt.Ridge(), "dsgd", RING, {"metric": "objective", "local_steps": 3}),
        (bent, twice, RING, {"link_failure": 0.2, "metric": "worst"}),
        (dt.Logistic(data=table(130, 2)), "dsgd", dt.network("random_matching", 7), {"metric": "objective"}),
        (dt.Logistic(data=table(64, 2)), "dsgd", dt.network("random_matching", 7), {"metric": "objective"}),
    ],
    ids=["draws", "objective", "links", "single runs", "four runs"],
)
def test_a_run_depends_on_no_other_run_thread_pause_or_restart(problem, name, network, conditions):
    trial = Trial.of(problem, network, name, **conditions)
    whole = simulated(trial, 300, range(29), threads=2)
    early = Runs(trial, range(16, 27), whole.steps[:40])
    for step in early.recorded_steps[[0, 1, 2, 5, 38, 39]]:
        list(early.advance(int(step)))

    later = Runs(trial, range(16, 27), whole.steps)
    fresh, saved = later.blocks[1], early.blocks[1]  # The other block starts again from step 0.
    fresh.done = saved.done
    for field in fields(saved)[1:]:
        array = getattr(saved, field.name)
        getattr(fresh, field.name)[: len(array)] = array
    list(later.advance(300))
    assert np.array_equal(table_of(whole)[16:27, :, :3], table_of(later.curves(300))[..., :3])
    assert len(np.unique(table_of(whole)[:, -1, 0])) == 29


def test_the_largest_dimension():
    problem = dt.Ridge(dim=MAX_DIM, feature_range=0.01)
    assert largest_miss(problem, dt.network("path", 3), "dsgt", steps=10, runs=200) < 4.5


def own_problem(gradient, *parameters):
    step = dt.Step(scale=2, offset=20)
    return lambda network, rng: dt.Instance(
        gradient=gradient, parameters=parameters, normals=2, optimum=[0, 0], step=step
    )


@pytest.mark.filterwarnings("ignore::numba.NumbaPendingDeprecationWarning")
def test_a_gradient_may_take_a_list_and_make_an_array():
    def roundabout(out, x, agent, sample, curvatures):
        doubled = 2 * np.array(curvatures)
        for c in range(len(x)):
            out[c] = doubled[c] * x[c] + sample.normal[c]

    trial = Trial.of(own_problem(roundabout, [0.5, 1.0]), RING)
    same = dt.Quadratic(curvatures=[1, 2], noise_variance=2, placement="identical")
    expected = simulated(Trial.of(same, RING, step=trial.instance.step), 30, range(8))
    assert table_of(simulated(trial, 30, range(8)))[..., :3] == pytest.approx(table_of(expected)[..., :3])


def test_a_gradient_that_cannot_compile_is_refused_with_its_line():
    def sliced(out, x, agent, sample):
        out[:] = x + sample.normal

    with pytest.raises(dt.InputError, match=r"(?s)without slices.*out\[:\] = x \+ sample.normal"):
        require_compiles(Trial.of(own_problem(sliced), RING))


def test_samples_are_shared():
    """With a shared Hessian and additive noise, the agents' average then moves exactly as SGD does."""
    errors = table_of(simulated(Trial.of(dt.Quadratic(), dt.network("ring", 6), batch=3), 300, range(5)))[:, 1:, :3]
    assert errors[..., 0] == pytest.approx(errors[..., 2])


def test_limits():
    trial = Trial.of(dt.Ridge(), dt.network("ring", 300), "edas")
    simulation = Runs(trial, range(100), log_grid(1))
    arrays = [*simulation.rooms[0][0], *(part for block in simulation.blocks for part in (block.kept, block.sent))]
    assert state_bytes(trial, 100) == pytest.approx(sum(array.nbytes for array in arrays), rel=0.02)
    assert size_obstacle(trial, 100) is None
    assert "Use fewer runs" in size_obstacle(Trial.of(dt.Ridge(dim=MAX_DIM), trial.network), 1000)
    with pytest.raises(dt.InputError, match="from 1 to 20,000"):
        Runs(trial, range(20_001), log_grid(1))
    no_objective = Trial.of(lambda *given: replace(bent(*given), objective=None), RING, metric="objective")
    assert "an `objective`" in size_obstacle(no_objective, 8)


PROGRAM = """
import dsgd_transient as dt
from dsgd_transient.engines.simulation.kernel.compiler import KERNELS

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
    # Numba finds no folder to write to, and the processor has no AVX.
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file/cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    assert run(1.0, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="", **nowhere) == (pytest.approx(error, rel=1e-4), 0)
