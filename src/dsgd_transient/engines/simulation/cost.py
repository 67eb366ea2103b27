"""How far a simulation will go, and how much arithmetic that is. Both are rough, and take no run."""

from dsgd_transient.analysis.prediction import predicted
from dsgd_transient.engines.measure import GLIMPSE
from dsgd_transient.engines.simulation.stopping import OVERSHOOT, Stopping
from dsgd_transient.model.estimates import MAX_RUNS, Goal
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial

MIN_RUNS = 32
"""With fewer, the interval covers the truth less than nine times in ten."""


def expected_runs(trial: Trial, goal: Goal) -> int:
    """An interval's relative half-width is about 2.3/√(runs·coordinates), with at most some twenty that count."""
    for_precision = (2.3 / goal.precision) ** 2 / min(trial.rule.dim, 20) if goal.precision else 0
    return min(max(goal.runs, MIN_RUNS, round(for_precision)), MAX_RUNS)


def expected_steps(trial: Trial, goal: Goal) -> float:
    """From the closed form, or else from the law n/gap². `max_steps` may allow fewer."""
    stopping = Stopping(trial, goal.threshold)
    if stopping.outlook.never:
        return min(GLIMPSE, goal.max_steps)
    if not isinstance(trial.schedule, Decaying):
        return stopping.earliest
    prediction = predicted(trial, goal.threshold)
    transient = prediction.total if prediction else trial.network.n / trial.network.gap**2
    return max(OVERSHOOT * transient, stopping.earliest)


def operations(trial: Trial, goal: Goal) -> float:
    """Steps × runs × agents × what an agent does in a step: draw its samples, and hear its neighbours."""
    steps = max(min(expected_steps(trial, goal), goal.max_steps), goal.horizon or 0)
    per_coordinate = trial.oracle.batch + trial.messages / 8
    return steps * expected_runs(trial, goal) * trial.network.n * (trial.rule.dim + 1) * per_coordinate
