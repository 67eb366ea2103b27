"""Pack tasks into jobs. Python takes a second or two to start, and most tasks take far less."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import get_args

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.pipeline.plan import Job, Stage, Task

JOBS_PER_STAGE = 6
SHORTEST, LONGEST = 4.0, 20.0
"""Bounds on the seconds of work that small tasks are packed to."""
SECONDS_PER_THREAD = 10
MAX_THREADS = 16


@dataclass(frozen=True)
class PlannedTask:
    task: Task
    files: frozenset[str]
    store: str = ""
    """Tasks with one store stay in one job, or each would simulate the same runs."""


def jobs_of(work: list[PlannedTask]) -> Iterator[Job]:
    for stage in get_args(Stage):
        # Exact cases should not wait in a job for the simulation of others.
        for waits in (False, True) if stage == "estimate" else (None,):
            chosen = [each for each in work if each.task.stage == stage and waits in (None, bool(each.task.needs))]
            for batch in batches(chosen):
                tasks = [each.task for each in batch]
                files = sorted(frozenset().union(*(each.files for each in batch)))
                yield Job(tasks, files, max(map(threads, tasks)))


def batches(work: list[PlannedTask]) -> Iterator[list[PlannedTask]]:
    """In the config's order, so that neighbours can share a network."""
    units: dict[str, list[PlannedTask]] = defaultdict(list)
    for each in work:
        units[each.store or each.task.key].append(each)
    limit = min(max(seconds(work) / JOBS_PER_STAGE, SHORTEST), LONGEST)
    small = []
    for unit in units.values():
        if seconds(unit) >= limit or unit[0].task.stage == "part":
            yield unit
        else:
            small.append(unit)
    yield from even_shares(small, limit)


def even_shares(units: list[list[PlannedTask]], limit: float) -> Iterable[list[PlannedTask]]:
    """Lay the units end to end, and cut that line into equal lengths. Each unit goes where its middle falls."""
    total = sum(map(seconds, units))
    count, before = math.ceil(total / limit), 0.0
    shares: dict[int, list[PlannedTask]] = defaultdict(list)
    for unit in units:
        shares[int(count * (before + seconds(unit) / 2) / total)] += unit
        before += seconds(unit)
    return shares.values()


def seconds(work: list[PlannedTask]) -> float:
    return sum(each.task.seconds for each in work)


def threads(task: Task) -> int:
    """At most one for each block of runs."""
    blocks = len(range(*task.runs)) // LANES if task.runs else 1
    return max(1, min(int(task.seconds / SECONDS_PER_THREAD), blocks, MAX_THREADS))
