"""Roughly what a case will cost, before it runs."""

import math
from dataclasses import dataclass

from dsgd_transient.analysis.crossing import OVERSHOOT, earliest_stop
from dsgd_transient.analysis.prediction import predicted_parts
from dsgd_transient.engines.exact.engine import matrix_entries, oscillates
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.limits import state_bytes
from dsgd_transient.model.trial import Trial
from dsgd_transient.pipeline.case import Case

JOB_SECONDS = 600
"""A case that costs more is split by runs, unless `runs_per_job` says otherwise."""
MIN_RUNS_PER_JOB = 48
"""With fewer, a part's own interval is so wide that it runs on long after the whole case could stop."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    """On one core."""
    megabytes: int
    steps: float = 0
    """What a simulation needs, whether or not `max_steps` allows it."""


def cost(case: Case, trial: Trial) -> Cost:
    """The rates are round figures for one x86 core with AVX2."""
    network, instance, n = trial.network, trial.instance, trial.network.n
    dense = 0 if network.graph.cycles else n
    data = sum(rows.nbytes for rows in instance.rows)
    seconds, size = 0.7 + 3e-10 * dense**3, 500e6 + 40 * dense**2 + 100 * len(network.graph.links) + 5 * data
    if case.engine == "exact":
        numbers = matrix_entries(trial)
        spans = 80 + (10 / network.gap**0.5 if oscillates(trial) else 0)
        return Cost(seconds + 3e-6 * numbers * spans, round((size + 6000 * numbers) / 1e6))
    steps = max(1.1 * OVERSHOOT * expected_transient(case, trial), earliest_stop(network.gap, trial.schedule.offset))
    per_coordinate = 0.7 + 0.12 * (min(network.messages, n / 3) + 1) * len(trial.rule.exchanges) + (data > 0)
    nanoseconds = min(steps, case.max_steps) * case.runs * n * (1 + len(instance.optimum) * per_coordinate)
    size += 2 * state_bytes(trial, case.runs) + 100_000 * case.runs
    return Cost(seconds + 1e-9 * nanoseconds, round(size / 1e6), steps)


def expected_transient(case: Case, trial: Trial) -> float:
    """The closed form, without its first term for rules with memory, which exist to cancel the heterogeneity."""
    network, corrects = trial.network, len(trial.rule.state) > 1
    if trial.instance.at_optimum:
        from_heterogeneity, from_noise = predicted_parts(trial, trial.instance.at_optimum(), case.threshold)
        if not math.isnan(from_noise):
            return 2 * from_noise if corrects else from_heterogeneity + from_noise
    return network.n / network.gap ** (1 if corrects else 2)


def split(runs: int, seconds: float, runs_per_job: int | None) -> list[tuple[int, int]]:
    """The ranges of runs that get a job each, in whole blocks; none if the case needs no split."""
    if runs_per_job is None:
        jobs = max(1, min(math.ceil(seconds / JOB_SECONDS), runs // MIN_RUNS_PER_JOB))
        runs_per_job = math.ceil(runs / jobs)
    size = LANES * math.ceil(runs_per_job / LANES)
    return [(first, min(first + size, runs)) for first in range(0, runs, size)] if size < runs else []
