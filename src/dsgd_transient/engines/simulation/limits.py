"""What a simulation can take. None of this needs Numba."""

import math

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.layout import Layout
from dsgd_transient.engines.simulation.program import Program
from dsgd_transient.engines.simulation.weights import STRIP
from dsgd_transient.model.estimates import MAX_RUNS
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.mixing import Failures

MAX_STATE_BYTES = 8 * 2**30
BYTES_PER_FAILING_ENTRY = 256
"""Its weight in each lane, whether it is down, and where its weight then goes; for both R and C."""


def obstacle(trial: Trial, runs: int) -> str | None:
    """Why these runs cannot be simulated, with a remedy; or None."""
    if not 1 <= runs <= MAX_RUNS:
        return f"runs must be from 1 to {MAX_RUNS:,}, not {runs:,}"
    if trial.metric == "objective" and trial.instance.excess is None:
        return "this metric needs the problem's f. Give its Instance an `objective`, or use another metric"
    if (size := state_bytes(trial, runs)) > MAX_STATE_BYTES:
        return (
            f"these runs need {size / 2**30:.0f} GB, and the limit is {MAX_STATE_BYTES // 2**30} GB. "
            "Use fewer runs, agents or dimensions"
        )
    return None


def state_bytes(trial: Trial, runs: int) -> int:
    """What the agents send and keep over all the runs, and one thread's room to work in."""
    layout, n = Layout.of(Program(trial.rule), trial.oracle), trial.network.n
    messages = (n + STRIP) * layout.sent
    state = LANES * math.ceil(runs / LANES) * (messages + n * layout.kept + layout.dim)
    failing = isinstance(trial.network.mixing.random, Failures)
    entries = sum(n + each.graph.arrows for each in trial.network.mixing.rounds) if failing else 0
    return 8 * (state + layout.width * (messages + layout.starts[-1])) + BYTES_PER_FAILING_ENTRY * entries
