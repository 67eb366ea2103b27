"""The simulation: add runs and steps until K_T is known. docs/simulation.md is the guide to this folder.

`ensemble.py` keeps the runs and resumes them, `runs.py` advances them by the compiled `kernel/`, `stopping.py` says
when they have gone far enough, and `estimator.py` turns their curves into K_T and its interval.
"""

import math
from collections.abc import Iterator

import numpy as np

from dsgd_transient.engines.protocol import Engine, Workspace
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.ensemble import WATCHED_STAGES, Ensemble, recordable_steps
from dsgd_transient.engines.simulation.estimator import estimate
from dsgd_transient.engines.simulation.sizes import MIN_RUNS, operations, size_obstacle
from dsgd_transient.engines.simulation.stopping import StoppingRule, outlier, rises_again
from dsgd_transient.trials.curves import Curves, log_grid
from dsgd_transient.trials.estimates import MAX_RUNS, Estimate, Goal, Measurement
from dsgd_transient.trials.trial import Trial

CHECK_EVERY = 4
"""Recorded steps between two stopping checks of the curves: every 9%."""
HEAVY_TAILS = (
    "A few runs carry the mean: one had {:,.0f} times the others' error. With such heavy tails the runs support no "
    "interval, and the mean may even be infinite."
)


class Simulation(Engine):
    def obstacle(self, trial: Trial) -> str | None:
        return size_obstacle(trial, 1)

    def operations(self, trial: Trial, goal: Goal) -> float:
        return operations(trial, goal)

    def curves(self, trial: Trial, steps: np.ndarray, runs: int, workspace: Workspace) -> Curves:
        from dsgd_transient.engines.simulation.runs import Runs

        simulation = Runs(trial, range(runs), steps, workspace.threads)
        for _ in simulation.advance(int(steps[-1])):
            workspace.progress(simulation.done)
        return simulation.curves(int(steps[-1]))

    def gather(self, trial: Trial, goal: Goal, workspace: Workspace, numbers: range | None = None) -> None:
        if numbers is None:
            self.measure(trial, goal, workspace)
        else:
            follow(Ensemble(trial, last_step(goal), workspace), numbers, StoppingRule(trial, goal.threshold), goal)

    def measure(self, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
        ensemble, stopping = Ensemble(trial, last_step(goal), workspace), StoppingRule(trial, goal.threshold)
        runs = max(goal.runs, MIN_RUNS)
        found = follow(ensemble, range(runs), stopping, goal)
        while (more := runs_for_precision(trial, found.estimate, runs, goal.precision)) > runs:
            runs = more
            found = follow(ensemble, range(runs), stopping, goal)
        curves = found.curves
        if goal.horizon and goal.horizon > curves.steps[-1] and found.estimate.status != "diverged":
            curves = ensemble.curves(last_recordable(goal.horizon, ensemble.period))
            ensemble.save()
            if not math.isnan(found.estimate.value) and rises_again(curves, goal.threshold, found.curves.steps[-1]):
                longer = goal.model_copy(update={"max_steps": last_step(goal)})
                found = follow(ensemble, range(runs), stopping, longer, not_before=curves.steps[-1])
                curves = found.curves
        return Measurement(found.estimate.noting(*caveats(found, stopping, goal)), curves)


def follow(
    ensemble: Ensemble, numbers: range, stopping: StoppingRule, goal: Goal, not_before: float = 0
) -> Measurement:
    """Check the curves at fixed steps, and stop at the first check that settles the matter.

    Runs that are already further on are cut back to that step. So the result does not depend on how far they came
    for another goal, or in an interrupted or separate job.
    """
    ensemble.select(numbers)
    for step in stopping_checks(goal.max_steps, ensemble.period, stopping.earliest):
        if step < not_before:
            continue
        curves = ensemble.curves(step)
        if result := conclusion(curves, stopping, ensemble.period):
            break
    ensemble.save()
    return Measurement(result or Estimate("not_reached"), curves)


def conclusion(curves: Curves, stopping: StoppingRule, period: int) -> Estimate | None:
    if curves.diverged:
        return Estimate("diverged")
    if max(curves.decentralized[:, -1].mean(), curves.centralized[:, -1].mean()) < curves.floor[-1]:
        return Estimate.lost_in_rounding(curves, curves.floor)
    if settled := stopping.limit_above(curves):
        if curves.centralized[:, -1].mean() < curves.floor[-1]:
            return Estimate("never", note="With this constant step SGD's error vanishes, and the algorithm's does not.")
        limit, error = settled
        return Estimate("never", note=f"With this constant step the ratio settles at {limit:.3g} ± {2 * error:.2g}.")
    if stopping.below_for_good(curves):
        found = estimate(curves, stopping.threshold, period)
        if found.status == "not_reached":
            return None
        if excess := outlier(curves, stopping.threshold, found.low / 8):
            return Estimate("not_reached", note=HEAVY_TAILS.format(excess))
        return found
    return None


def stopping_checks(max_steps: int, period: int, earliest: float) -> Iterator[int]:
    """Before the earliest stop only a blow-up matters, so checks are rarer there."""
    last = last_recordable(max_steps, period)
    for index, step in enumerate(log_grid(last, period)[:-1:CHECK_EVERY]):
        if step >= earliest or (step >= 256 and index % 8 == 0):
            yield int(step)
    yield last


def last_recordable(step: int, period: int) -> int:
    recorded_steps = recordable_steps(period)
    return int(recorded_steps[max(1, int(recorded_steps.searchsorted(step, side="right")) - 1)])


def last_step(goal: Goal) -> int:
    return max(goal.max_steps, goal.horizon or 0)


def excess_width(found: Estimate, precision: float) -> float:
    """The longer side of the interval, in units of what `precision` allows. One step is always allowed."""
    return max(found.value - found.low, found.high - found.value) / max(precision * found.value, 1)


def runs_for_precision(trial: Trial, found: Estimate, runs: int, precision: float | None) -> int:
    """How many runs should reach the precision, since a width falls as 1/√runs; as far as the limits allow."""
    if precision is None or math.isnan(found.value) or (excess := excess_width(found, precision)) <= 1:
        return runs
    # A width from few runs is itself uncertain, so a large increase is made in two stages.
    factor = np.clip(1.05 * excess**2, 1.1, 4)
    wanted = min(LANES * math.ceil(runs * factor / LANES), MAX_RUNS)
    return runs if size_obstacle(trial, wanted) else wanted


def caveats(found: Measurement, stopping: StoppingRule, goal: Goal) -> Iterator[str]:
    result, last, runs = found.estimate, int(found.curves.steps[-1]), found.curves.runs
    if result.status == "not_reached" and not result.note:
        if last < stopping.earliest:
            yield f"With this step and network, nothing can be told before step {stopping.earliest:,.0f}."
        yield f"By step {last:,} the ratio had not been shown to stay below the threshold. Raise max_steps."
    if math.isnan(result.value):
        return
    if goal.precision and excess_width(result, goal.precision) > 1:
        yield f"The precision was not reached with {runs:,} runs, which is the limit."
    elif goal.runs < runs == MIN_RUNS:
        yield f"It rests on {MIN_RUNS} runs, since the interval cannot be trusted with fewer."
    if (jump := max(stopping.trial.schedule.breakpoints[:-WATCHED_STAGES], default=0)) > result.high:
        yield f"Errors are recorded 2% apart, so a briefer rise where a stage starts, as at step {jump:,}, is not seen."
    if stopping.asymptotic_ratio.may_drift:
        yield f"Where this rule is heading cannot be read off it, so a rise after step {last:,} is not ruled out."


ENGINE = Simulation()
