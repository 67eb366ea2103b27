"""What a simulation can take, how far it will go, and how much arithmetic that is. None of this needs Numba."""

import math

from dsgd_transient.engines.measure import GLIMPSE
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.kernel.program import Layout, Program
from dsgd_transient.engines.simulation.kernel.weights import STRIP
from dsgd_transient.engines.simulation.stopping import OVERSHOOT, StoppingRule
from dsgd_transient.networks.mixing import Failures
from dsgd_transient.problems.instance import MAX_DIM
from dsgd_transient.readers.labelled import MAX_CELLS
from dsgd_transient.steps import Decaying
from dsgd_transient.theory.closed_form import predicted
from dsgd_transient.trials.estimates import MAX_RUNS, Goal
from dsgd_transient.trials.trial import Trial

MAX_STATE_BYTES = 8 * 2**30
BYTES_PER_FAILING_ENTRY = 256
"""Its weight in each lane, whether it is down, and where its weight then goes; for both R and C."""

MIN_RUNS = 32
"""With fewer, the interval covers the truth less than nine times in ten."""


def size_obstacle(trial: Trial, runs: int) -> str | None:
    """Why these runs cannot be simulated, with a remedy; or None."""
    if not 1 <= runs <= MAX_RUNS:
        return f"runs must be from 1 to {MAX_RUNS:,}, not {runs:,}"
    if trial.rule.dim > MAX_DIM or sum(trial.instance.row_counts) * row_width(trial) > 1.01 * MAX_CELLS:
        return (
            f"the simulation takes at most {MAX_DIM:,} coordinates, not {trial.rule.dim:,}, and holds at most "
            f"{MAX_CELLS:,} values of data, zeros included. Use the approximate engine, or keep fewer features"
        )
    if not trial.metric.is_distance and trial.metric.error_of(trial.instance) is None:
        return f"this metric needs {trial.metric.needs}, or use another metric"
    if (size := state_bytes(trial, runs)) > MAX_STATE_BYTES:
        return (
            f"these runs need {size / 2**30:.0f} GB, and the limit is {MAX_STATE_BYTES // 2**30} GB. "
            "Use fewer runs, agents or dimensions"
        )
    return None


def row_width(trial: Trial) -> int:
    return trial.instance.rows[0].shape[1] if trial.instance.rows else 0


def state_bytes(trial: Trial, runs: int) -> int:
    """What the agents send and keep over all the runs, and one thread's room to work in."""
    layout, n = Layout.of(Program(trial.rule), trial.oracle), trial.network.n
    messages = (n + STRIP) * layout.sent
    state = LANES * math.ceil(runs / LANES) * (messages + n * layout.kept + layout.dim)
    failing = isinstance(trial.network.mixing.random, Failures)
    entries = sum(n + each.graph.arrows for each in trial.network.mixing.rounds) if failing else 0
    return 8 * (state + layout.width * (messages + layout.starts[-1])) + BYTES_PER_FAILING_ENTRY * entries


def expected_runs(trial: Trial, goal: Goal) -> int:
    """An interval's relative half-width is about 2.3/√(runs·coordinates), with at most some twenty that count."""
    for_precision = (2.3 / goal.precision) ** 2 / min(trial.rule.dim, 20) if goal.precision else 0
    return min(max(goal.runs, MIN_RUNS, round(for_precision)), MAX_RUNS)


def expected_steps(trial: Trial, goal: Goal) -> float:
    """From the closed form, or else from the law n/gap². `max_steps` may allow fewer."""
    stopping = StoppingRule(trial, goal.threshold)
    if stopping.asymptotic_ratio.never:
        return min(GLIMPSE, goal.max_steps)
    if not isinstance(trial.schedule, Decaying):
        return stopping.earliest
    prediction = predicted(trial, goal.threshold)
    transient = prediction.total if prediction else trial.network.n / trial.network.gap**2
    return max(OVERSHOOT * transient, stopping.earliest)


def operations(trial: Trial, goal: Goal) -> float:
    """Steps × runs × the operations of one step."""
    steps = max(min(expected_steps(trial, goal), goal.max_steps), goal.horizon or 0)
    return steps * expected_runs(trial, goal) * step_operations(trial)


def step_operations(trial: Trial) -> float:
    """Of one step of one run: each agent draws its samples, and mixes its neighbours' messages."""
    return trial.network.n * (trial.rule.dim + 1) * (trial.oracle.batch + trial.messages / 8)
