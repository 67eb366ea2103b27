"""How much a simulation may hold."""

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.errors import InputError
from dsgd_transient.model.trial import Trial

MAX_RUNS = 20_000
MAX_STEPS = 10**15
MAX_STATE_BYTES = 8 * 2**30


def state_bytes(trial: Trial, runs: int) -> int:
    """Roughly what the agents send and keep, over all the runs."""
    numbers = len(trial.rule.exchanges) + 2 * (len(trial.rule.state) - 1)
    return 8 * (runs + 2 * LANES) * trial.network.n * len(trial.instance.optimum) * numbers


def require_room(trial: Trial, runs: int) -> None:
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"runs must be from 1 to {MAX_RUNS:,}, not {runs:,}")
    if (size := state_bytes(trial, runs)) > MAX_STATE_BYTES:
        raise InputError(
            f"these runs need {size / 2**30:.0f} GB, and the limit is {MAX_STATE_BYTES // 2**30} GB. "
            "Use fewer runs, agents or dimensions"
        )
