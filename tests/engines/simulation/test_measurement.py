import re

import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.engines.measure import gather, measure
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.engines.simulation import runs
from dsgd_transient.engines.simulation.engine import ENGINE
from dsgd_transient.engines.simulation.sizes import expected_steps
from dsgd_transient.engines.simulation.stopping import established, stays_low
from dsgd_transient.trials.curves import Curves, Errors, log_grid
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.metrics import METRICS
from dsgd_transient.trials.trial import Trial

RING = dt.network("ring", 8)
TRIAL = Trial.of(dt.Quadratic(), RING)


def curves_with(ratio, last):
    steps = log_grid(last)
    central = 1 / (steps + 1)
    return Curves(
        1,
        steps,
        Errors.of(
            np.tile(np.column_stack([central, (ratio(steps) - 1) * central, central]), (4, 1, 1)), METRICS["agents"], 1
        ),
    )


def test_a_crossing_is_established_only_well_past_it_and_on_a_ratio_that_does_not_climb():
    assert established(curves_with(lambda k: 1 + 5000 / (k + 1), 8000), 2)
    assert not established(curves_with(lambda k: 1 + 5000 / (k + 1), 6000), 2)
    assert not established(curves_with(lambda k: 1 + k / 10**5, 8000), 2)
    assert stays_low(curves_with(lambda k: 1.5 + 0 * k, 8000), 2)
    assert not stays_low(curves_with(lambda k: 0.3 * (k + 1) ** 0.15, 8000), 2)


@pytest.fixture
def work(monkeypatch):
    """Counts the steps that blocks of runs take."""
    taken, advance = [0], runs.Runs.advance

    def counting(self, step):
        before = sum(block.done for block in self.blocks)
        yield from advance(self, step)
        taken[0] += sum(block.done for block in self.blocks) - before

    def since_last_asked():
        count, taken[0] = taken[0], 0
        return count

    monkeypatch.setattr(runs.Runs, "advance", counting)
    return since_last_asked


def same(left, right):
    return left.estimate == right.estimate and np.array_equal(left.curves.errors, right.curves.errors)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Goal(max_steps=777), Goal()),
        (Goal(runs=41), Goal()),
        (Goal(), Goal(threshold=1.3)),
        (Goal(), Goal(precision=0.08)),
        (Goal(), Goal(horizon=9000)),
    ],
)
def test_a_larger_goal_builds_on_the_store_and_gives_a_fresh_runs_numbers(tmp_path, work, first, second):
    fresh, whole = measure(ENGINE, TRIAL, second, Workspace()), work()
    gather(ENGINE, TRIAL, first, Workspace(store=tmp_path))
    done = work()
    assert same(measure(ENGINE, TRIAL, second, Workspace(store=tmp_path)), fresh)
    assert whole - done <= work() < whole - 0.7 * done
    measure(ENGINE, TRIAL, first, Workspace(store=tmp_path))
    assert work() == 0


def test_parts_give_the_whole_and_a_damaged_one_is_made_again(tmp_path, work):
    goal, workspace = Goal(runs=100), Workspace(store=tmp_path)
    fresh = measure(ENGINE, TRIAL, goal, Workspace())
    for numbers in (range(48), range(48, 96), range(96, 100)):
        gather(ENGINE, TRIAL, goal, workspace, numbers)
    assert same(measure(ENGINE, TRIAL, goal, workspace), fresh)
    for damage in (lambda whole: whole[:5000], lambda whole: whole[:5000] + bytes(99) + whole[5099:], lambda _: b""):
        for path in tmp_path.iterdir():
            path.write_bytes(damage(path.read_bytes()))
        work()
        assert same(measure(ENGINE, TRIAL, goal, workspace), fresh) and work() > 0


def test_precision_narrows_the_interval_and_keeps_its_coverage():
    found = [dt.transient_time(dt.Quadratic(), RING, precision=0.1, seed=seed, threads=1) for seed in range(20)]
    assert all(0.9 * each.value <= each.ci_low and each.ci_high <= 1.1 * each.value for each in found)
    assert sum(each.ci_low <= 1360 <= each.ci_high for each in found) >= 16


def test_few_runs_keep_their_coverage():
    """At 95% coverage, eight misses in 50 have a chance of 0.3%."""
    found = [dt.transient_time(dt.Quadratic(), RING, runs=2, seed=seed, threads=1) for seed in range(50)]
    assert sum(each.ci_low <= 1360 <= each.ci_high for each in found) >= 43 and "32 runs" in found[0].note


def test_smoothing_does_not_erase_a_short_excursion():
    problem, ring = dt.Quadratic(curvatures=[0.1, 1]), dt.network("ring", 4)
    options = {"algorithm": "dsgt", "step": {"scale": 20, "offset": 1}}
    found = dt.transient_time(problem, ring, runs=5000, **options)
    assert dt.transient_time(problem, ring, engine="exact", **options).value == 20
    assert found.ci_low <= 20 <= found.ci_high <= 24


def test_a_nonlinear_rule_whose_ratio_climbs_is_not_called_free_of_a_transient():
    def timid(x, gradient, step, mix):
        return mix(x - 0.1 * step * np.clip(gradient, -50, 50))

    found = dt.transient_time(dt.Quadratic(heterogeneity=0), RING, algorithm=timid, max_steps=20_000)
    assert found.status == "not_reached"


@pytest.mark.parametrize("step", [{"constant": 0.05}, {"stages": [[0, 0.1], [300, 0.02]]}])
def test_a_constant_step_gives_the_ratios_limit(step):
    found = dt.transient_time(dt.Quadratic(), RING, step=step, engine="simulation")
    last = dt.simulate(dt.Quadratic(), RING, 10**6, step=step, engine="exact").iloc[-1]
    limit, margin = map(float, re.search(r"settles at (\S+) ± (\S+)\.$", found.note).groups())
    assert found.status == "never" and abs(limit - last.dsgd_error / last.sgd_error) < 2 * margin < 0.2 * limit


@pytest.mark.parametrize(
    "step", [{"constant": 0.001}, {"stages": [[0, 0.1], [500, 0.001]]}, {"scale": 1, "offset": 6, "power": 0.75}]
)
def test_other_schedules_agree_with_the_exact_engine(step):
    ring = dt.network("ring", 6)
    found, exact = (dt.transient_time(dt.Quadratic(), ring, step=step, engine=name) for name in ("simulation", "exact"))
    assert found.status == exact.status == "ok" and abs(found.value - exact.value) <= found.ci_high - found.ci_low


@pytest.mark.parametrize(
    ("problem", "n", "options"),
    [
        (dt.Quadratic(), 12, {}),
        (dt.Quadratic(), 24, {"algorithm": "edas"}),
        (dt.Quadratic(), 12, {"algorithm": {"name": "momentum", "inertia": 0.5}}),
        (dt.Quadratic(), 10, {"link_failure": 0.3}),
        (dt.Quadratic(), 8, {"step": {"constant": 0.01}}),
    ],
)
def test_the_expected_steps_have_the_right_order_of_magnitude(problem, n, options):
    goal = Goal(runs=options.get("runs", 200))
    trial = Trial.of(problem, dt.network("ring", n), **{key: options[key] for key in options.keys() - {"runs"}})
    assert 0.1 < expected_steps(trial, goal) / measure(ENGINE, trial, goal, Workspace()).curves.steps[-1] < 10


@pytest.mark.parametrize("start", [2020, 5003])
def test_a_brief_rise_at_a_stages_start_is_seen(start):
    options = {"step": {"stages": [[0, 0.001], [start, 0.05], [start + 2, 0.001]]}, "threshold": 5}
    exact, found = (dt.transient_time(dt.Quadratic(), RING, engine=name, **options) for name in ("exact", "simulation"))
    assert start < exact.value < 1.02 * start and abs(found.value - exact.value) <= found.ci_high - found.ci_low + 1
