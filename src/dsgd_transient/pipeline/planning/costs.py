"""What tasks will take on one core, beyond what the engines say. The rates are round figures for x86 with AVX2."""

import math

from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.engines.protocol import Cost
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.catalogue import FAMILIES
from dsgd_transient.networks.graphs import MAX_AGENTS
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.peers import AFFORDABLE_SECONDS
from dsgd_transient.progress import duration

FIGURE_SECONDS = 0.6
TABLE_SECONDS = 0.5
SECONDS_PER_ROW = 0.003
"""What each case adds to a figure or to the tables."""
ESTIMATE_SECONDS = 0.15
"""From 200 stored runs."""
PROCESS_MEGABYTES = 500

JOB_SECONDS = 600
"""A case that costs more is split by runs, unless `runs_per_job` says otherwise."""
MIN_RUNS_PER_JOB = 48
"""With fewer, a part's own interval is so wide that it runs on long after the whole case could stop."""


def spectrum_seconds(n: int) -> float:
    return 1.2e-10 * n**3 + 1e-7 * n**2


def building(trial: Trial) -> Cost:
    """Of the network's spectrum, the problem's optimum, and the closed form."""
    network = trial.network
    dense = 0 if network.mixing.circulant else network.n
    numbers = sum(rows.size for rows in trial.instance.rows)
    dim = min(trial.rule.dim, 2048)
    seconds = 0.01 + spectrum_seconds(dense) + 1e-6 * len(network.graph.links) + numbers * (2e-7 + 5e-10 * dim)
    size = 40 * dense**2 + 100 * len(network.graph.links) + 40 * numbers
    return Cost(seconds, PROCESS_MEGABYTES + round(size / 1e6))


def comparison_seconds(case: Case, trial: Trial, families: list[str], members: int) -> float:
    """A peer mostly mixes faster than the user's own network, and is taken to cost half as much."""
    usable = (kind.load() for kind in ENGINES.values() if not kind.sampled and not kind.load().obstacle(trial))
    costs = (engine.cost(trial, case.goal).seconds for engine in usable)
    each = next((seconds for seconds in costs if seconds <= AFFORDABLE_SECONDS), 0)
    data = sum(rows.size for rows in trial.instance.rows) and building(trial).seconds
    dense = sum(FAMILIES[name].largest <= MAX_AGENTS for name in families)
    forms = 2 if case.problem.follows_network else 1
    return dense * spectrum_seconds(trial.network.n) + forms * (len(families) + members - 1) * (0.01 + each / 2 + data)


def shortfall(case: Case, trial: Trial, cost: Cost) -> str:
    """A warning, if `max_steps` is likely to cut the simulation short."""
    if not case.kind.sampled or cost.steps <= case.max_steps:
        return ""
    others = [name for name, kind in ENGINES.items() if not (kind.sampled or kind.load().obstacle(trial))]
    whole = duration(cost.seconds * cost.steps / max(case.max_steps, case.horizon or 0))
    remedy = f"Use engines: [{others[0]}]" if others else "Use fewer agents"
    return (
        f"needs about {cost.steps:.1e} steps, so it is unlikely to finish within max_steps = {case.max_steps:,}. "
        f"{remedy}, or raise max_steps (about {whole})"
    )


def split(runs: int, seconds: float, runs_per_job: int | None) -> list[tuple[int, int]]:
    """The ranges of runs that get a job each, in whole blocks; none if the case needs no split.

    >>> split(50, seconds=1, runs_per_job=20)
    [(0, 24), (24, 48), (48, 50)]
    """
    if runs_per_job is None:
        jobs = max(1, min(math.ceil(seconds / JOB_SECONDS), runs // MIN_RUNS_PER_JOB))
        runs_per_job = math.ceil(runs / jobs)
    size = LANES * math.ceil(runs_per_job / LANES)
    return [(first, min(first + size, runs)) for first in range(0, runs, size)] if size < runs else []
