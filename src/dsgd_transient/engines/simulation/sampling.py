"""One agent's samples for one step. Each serves the agent and centralized SGD alike.

Both functions return the agent's gradient, and add those at the centre to `work.centre_slopes`.
"""

from typing import Any

import numpy as np

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.arguments import Factored, Setup, Work
from dsgd_transient.engines.simulation.memory import gather, prefetch
from dsgd_transient.engines.simulation.random import fill_normal, fill_uniform, next_index, peek_index
from dsgd_transient.engines.simulation.twins import twins
from dsgd_transient.engines.simulation.vectors import folded, only_lane, regrouped, view
from dsgd_transient.problems.instance import Sample

# Each specialisation replaces these, as in kernel.py.
WIDTH = GROUPS = DIM = NORMALS = TOGETHER = COLUMNS = FEATURES = SCORES = 0
BATCHED = False
over: Any = None
numbers_of: Any = None
problem_function: Any = None
"""The problem's `gradient`, or the `slopes` of a `ScoredGradient`."""


def any_gradient(work: Work, x: Any, agent: int, setup: Setup, stream: Any) -> Any:
    batch = setup.batch if BATCHED else 1
    for taken in range(batch):
        earlier = agent * batch + taken
        if NORMALS and earlier % TOGETHER == 0:
            fill_normal(work.normals, min(TOGETHER, len(setup.start) * batch - earlier) * NORMALS, stream)
        fill_uniform(work.uniform, stream)
        if COLUMNS:
            next_row(work, agent, setup, stream)
        normals = view(work.normals, earlier % TOGETHER * NORMALS, NORMALS)
        sample = Sample(work.uniform, normals, view(work.row, 0, COLUMNS))
        problem_function(twins(work.slope, work.central_slope), twins(x, work.centre), agent, sample, *setup.parameters)
        for c in range(DIM):
            work.centre_slopes[c] += work.central_slope[c]
        if BATCHED:
            for c in range(DIM):
                work.batch_slope[c] = (work.batch_slope[c] if taken else 0.0) + work.slope[c] * (1 / batch)
    return work.batch_slope if BATCHED else work.slope


def scored_gradient(work: Work, x: Any, agent: int, setup: Setup, stream: Any) -> Any:
    """For a `ScoredGradient`. Here `work.slope` holds the scores, and then the derivatives by them.

    Its loops take eight numbers at a time: one coordinate of eight runs, or eight coordinates of one run.
    """
    n, batch, (penalty,) = len(setup.start), setup.batch if BATCHED else 1, setup.parameters
    table, tail = numbers_of(setup.table), FEATURES - FEATURES % GROUPS
    if agent == 0:
        for c in range(DIM):
            work.centre_slopes[c] = n * batch * penalty * work.centre[c]
    if BATCHED:
        for c in range(DIM):
            work.batch_slope[c] = penalty * x[c]

    row = view(work.row, 0, COLUMNS)
    upcoming: Any = 0
    for taken in range(batch):
        row = next_row(work, agent, setup, stream)
        if WIDTH == 1:
            # A large table is read from main memory. The loops below each fetch half of the next row meanwhile.
            follower = agent if taken + 1 < batch else agent + 1 if agent + 1 < n else 0
            first, end = setup.shards[follower], setup.shards[follower + 1]
            upcoming = np.intp(only_lane(first + peek_index(stream, end - first))) * COLUMNS

        for j in range(SCORES):
            own = central = 0.0
            for f in range(0, tail, GROUPS):
                if WIDTH == 1:
                    prefetch(table, upcoming + f // 2)
                features = regrouped(view(row, f, GROUPS), LANES)[0]
                own += features * regrouped(view(x, j * FEATURES + f, GROUPS), LANES)[0]
                central += features * regrouped(view(work.centre, j * FEATURES + f, GROUPS), LANES)[0]
            work.slope[j], work.central_slope[j] = folded(own, x), folded(central, x)
            for f in range(tail, FEATURES):
                work.slope[j] += row[f] * x[j * FEATURES + f]
                work.central_slope[j] += row[f] * work.centre[j * FEATURES + f]
        problem_function(twins(work.slope, work.central_slope), row)

        for j in range(SCORES):
            slope = work.central_slope[j]
            for f in range(0, tail, GROUPS):
                if WIDTH == 1:
                    prefetch(table, upcoming + (COLUMNS + f) // 2)
                features = regrouped(view(row, f, GROUPS), LANES)[0]
                regrouped(view(work.centre_slopes, j * FEATURES + f, GROUPS), LANES)[0] += slope * features
            for f in range(tail, FEATURES):
                work.centre_slopes[j * FEATURES + f] += slope * row[f]
            if BATCHED:
                share = work.slope[j] / batch
                for f in range(FEATURES):
                    work.batch_slope[j * FEATURES + f] += share * row[f]
    return work.batch_slope if BATCHED else Factored(penalty, work.slope, row)


def next_row(work: Work, agent: int, setup: Setup, stream: Any) -> Any:
    """Draw one of the agent's rows. A single run reads it where it is; eight have theirs interleaved in `work.row`."""
    first, end = setup.shards[agent], setup.shards[agent + 1]
    begins = (first + next_index(stream, end - first)) * COLUMNS
    if WIDTH == 1:
        return view(over(setup.table), only_lane(begins), COLUMNS)
    for pair in range(len(work.row) // 2):
        work.row[2 * pair], work.row[2 * pair + 1] = gather(numbers_of(setup.table), begins, 2 * pair)
    return view(work.row, 0, COLUMNS)
