"""What a simulation will take, before it runs."""

import math

import numpy as np

from dsgd_transient.analysis.prediction import predicted
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.engines.measure import GLIMPSE
from dsgd_transient.engines.protocol import Cost, Workspace
from dsgd_transient.engines.simulation import LANES, limits
from dsgd_transient.engines.simulation.ensemble import Ensemble
from dsgd_transient.engines.simulation.stopping import OVERSHOOT, Stopping
from dsgd_transient.errors import InputError
from dsgd_transient.model.estimates import MAX_RUNS, Goal
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial

MIN_RUNS = 32
"""With fewer, the interval covers the truth less than nine times in ten."""
LOOK_AHEAD_SECONDS = 0.3
"""What a forecast may spend on finding out how long the transient is."""
ESTIMATE_SECONDS = 0.3


def simulation_cost(trial: Trial, goal: Goal) -> Cost:
    runs = expected_runs(trial, goal)
    if reason := limits.obstacle(trial, goal.runs):
        raise InputError(reason)
    steps = expected_steps(trial, goal)
    taken = max(min(steps, goal.max_steps), goal.horizon or 0)
    seconds = ESTIMATE_SECONDS + taken * LANES * math.ceil(runs / LANES) * limits.step_seconds(trial)
    size = 300e6 + 2 * limits.state_bytes(trial, runs) + 100_000 * runs
    return Cost(seconds, round(size / 1e6), steps, runs)


def expected_runs(trial: Trial, goal: Goal) -> int:
    """An interval's relative half-width is about 2.3/√(runs·coordinates), with at most some twenty that count."""
    for_precision = (2.3 / goal.precision) ** 2 / min(trial.rule.dim, 20) if goal.precision else 0
    return min(max(goal.runs, MIN_RUNS, LANES * math.ceil(for_precision / LANES)), MAX_RUNS)


def expected_steps(trial: Trial, goal: Goal) -> float:
    stopping = Stopping(trial, goal.threshold)
    if stopping.outlook.never:
        return min(GLIMPSE, goal.max_steps)
    if not isinstance(trial.schedule, Decaying):
        return 1.5 * stopping.earliest
    return max(1.15 * OVERSHOOT * expected_transient(trial, goal, stopping), stopping.earliest)


def expected_transient(trial: Trial, goal: Goal, stopping: Stopping) -> float:
    """From an exact engine if that is quick, from the closed form if it applies, or else from a short run."""
    for engine in (kind.load() for kind in ENGINES.values() if kind.exact):
        if not engine.obstacle(trial) and engine.cost(trial, goal).seconds <= LOOK_AHEAD_SECONDS:
            return float(np.nan_to_num(float(engine.measure(trial, goal, Workspace()).estimate.value)))
    if prediction := predicted(trial, goal.threshold):
        return prediction.total
    return extrapolated_transient(trial, goal.threshold, stopping.earliest)


def extrapolated_transient(trial: Trial, threshold: float, earliest: float) -> float:
    """Once the agents have drifted apart, the ratio's excess over 1 falls as the step does."""
    assert isinstance(trial.schedule, Decaying)
    affordable = LOOK_AHEAD_SECONDS / (MIN_RUNS * limits.step_seconds(trial))
    if affordable < earliest / 4:
        return trial.network.n / trial.network.gap**2
    ensemble = Ensemble(trial, int(affordable), Workspace())
    ensemble.select(range(MIN_RUNS))
    marks = ensemble.marks[(ensemble.marks >= min(earliest, affordable / 2)) & (ensemble.marks <= affordable)]
    for step in [*marks[::70], marks[-1]]:
        curves = ensemble.curves(int(step))
        if curves.diverged:
            return 0
        recent = curves.between(step / 3, step)
        with np.errstate(all="ignore"):
            ratios = recent.decentralized.mean(axis=0) / recent.centralized.mean(axis=0)
            crossings = recent.steps * (np.maximum(ratios - 1, 0) / (threshold - 1)) ** (1 / trial.schedule.power)
        transient = float(np.nan_to_num(np.median(crossings), posinf=0))
        if transient < step / 2:
            break
    return transient
