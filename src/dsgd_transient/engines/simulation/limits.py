"""What a simulation can take, and what it costs. None of this needs Numba."""

import math

from dsgd_transient.algorithms.symbols import TOP
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.layout import Layout
from dsgd_transient.engines.simulation.program import Program
from dsgd_transient.engines.simulation.weights import DENSE_SHARE, STRIP
from dsgd_transient.model.estimates import MAX_RUNS
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.mixing import Failures, Matching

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


def step_seconds(trial: Trial) -> float:
    """One step of one run on one core, to within a factor of 2. The nanoseconds are fitted to the benchmark's rows."""
    rule, mixing, n = trial.rule, trial.network.mixing, trial.network.n
    layout = Layout.of(Program(rule), trial.oracle)
    sample = 0.5 + 0.4 * layout.dim + 0.4 * layout.uniforms + 1.0 * layout.normals
    if layout.columns:
        sample += 10 + 0.15 * layout.columns
    selections = sum(symbol.function == TOP for symbol in rule.symbols)
    update = 0.15 * (layout.sent * layout.stages + layout.kept + 3 * layout.held)
    update += 0.25 * selections * layout.dim * math.log2(2 * layout.dim)
    heard = neighbours(trial)
    exchange = 0.07 * layout.stages * layout.sent * heard
    if mixing.random:
        exchange += 0.5 * heard / mixing.gossip_rounds
    return 1e-9 * n * (trial.oracle.batch * sample + update + exchange)


def neighbours(trial: Trial) -> float:
    """The messages that an agent adds up in the average step, its own included."""
    mixing, n = trial.network.mixing, trial.network.n
    if isinstance(mixing.random, Matching):
        return 1 + 6 / mixing.local_steps
    degree = sum(each.graph.arrows for each in mixing.rounds) / (n * len(mixing.rounds))
    if mixing.random:
        heard = (1 + degree) * mixing.gossip_rounds
    elif degree == n - 1 and trial.network.weights != "given":
        heard = 3  # One sum serves all.
    else:
        heard = mixing.pull(mixing.local_steps - 1).nnz / n if mixing.gossip_rounds > 1 else 1 + degree
    if heard >= DENSE_SHARE * n and not mixing.random:
        heard = 0.75 * n  # A dense product is a little quicker by the entry.
    return 1 + (heard - 1) / mixing.local_steps
