"""One agent's samples for one step. Each serves the agent and centralized SGD alike.

Both functions return the agent's gradient, and add those at the centre to `work.centre_slopes`.
"""

from typing import Any

import numpy as np

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.kernel.arguments import Factored, Setup, Work
from dsgd_transient.engines.simulation.simd.lanes import inline, only_lane, sum_of_lanes
from dsgd_transient.engines.simulation.simd.random import fill_normal, fill_uniform, next_index, peek_index
from dsgd_transient.engines.simulation.simd.twins import twins
from dsgd_transient.engines.simulation.simd.vectors import as_item, gather, prefetch, regrouped, view
from dsgd_transient.problems.instance import Sample
from dsgd_transient.problems.objective import penalty_gradient

# Each specialisation replaces these, as in step.py.
WIDTH = GROUPS = DIM = NORMALS = TOGETHER = COLUMNS = FEATURES = SCORES = 0
BATCHED = NONCONVEX = False
over: Any = None
numbers_of: Any = None
compiled_penalty_gradient = inline(penalty_gradient)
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
            begins = pick_row(agent, setup, stream)
            for pair in range(len(work.row) // 2):
                work.row[2 * pair], work.row[2 * pair + 1] = gather(numbers_of(setup.table), begins, 2 * pair)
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
    """For a `ScoredGradient`. Here `work.slope` holds the scores, and then the derivatives by them."""
    n, batch, penalties = len(setup.start), setup.batch if BATCHED else 1, setup.parameters
    table, row = numbers_of(setup.table), view(work.row, 0, COLUMNS)
    if agent == 0:
        for c in range(DIM):
            work.centre_slopes[c] = penalty_slope(work.centre[c], penalties, n * batch)
    if BATCHED:
        for c in range(DIM):
            work.batch_slope[c] = penalty_slope(x[c], penalties, 1)

    for taken in range(batch):
        begins = pick_row(agent, setup, stream)
        if WIDTH == 1:
            # A large table is in main memory. So each of the two passes over a row fetches half of the next.
            row = view(over(setup.table), only_lane(begins), COLUMNS)
            follower = agent if taken + 1 < batch else agent + 1 if agent + 1 < n else 0
            first, end = setup.shards[follower], setup.shards[follower + 1]
            upcoming = np.intp(only_lane(first + peek_index(stream, end - first))) * COLUMNS
            score_one_run(work, x, row, table, upcoming)
        else:
            score_several_runs(work, x, table, begins)
        problem_function(twins(work.slope, work.central_slope), row)

        for j in range(SCORES):
            slope, tail = work.central_slope[j], FEATURES - FEATURES % GROUPS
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
    return work.batch_slope if BATCHED else Factored(penalties, work.slope, row)


def penalty_slope(x: Any, penalties: Any, samples: int) -> Any:
    """The penalty's gradient in one coordinate, summed over some samples."""
    if NONCONVEX:
        return samples * compiled_penalty_gradient(x, penalties[0], penalties[-1])
    return samples * penalties[0] * x


def pick_row(agent: int, setup: Setup, stream: Any) -> Any:
    """Where in the table each run's row begins."""
    first, end = setup.shards[agent], setup.shards[agent + 1]
    return (first + next_index(stream, end - first)) * COLUMNS


def score_several_runs(work: Work, x: Any, table: Any, begins: Any) -> None:
    """Interleave the runs' rows in `work.row`, and take their scores on the way."""
    for j in range(SCORES):
        work.slope[j] = work.central_slope[j] = 0.0
    for pair in range(FEATURES // 2):
        f = 2 * pair
        work.row[f], work.row[f + 1] = even, odd = gather(table, begins, f)
        for j in range(SCORES):
            c = j * FEATURES + f
            work.slope[j] += even * x[c] + odd * x[c + 1]
            work.central_slope[j] += even * work.centre[c] + odd * work.centre[c + 1]
    for pair in range(FEATURES // 2, len(work.row) // 2):
        work.row[2 * pair], work.row[2 * pair + 1] = gather(table, begins, 2 * pair)
    for j in range(SCORES * (FEATURES % 2)):
        work.slope[j] += work.row[FEATURES - 1] * x[(j + 1) * FEATURES - 1]
        work.central_slope[j] += work.row[FEATURES - 1] * work.centre[(j + 1) * FEATURES - 1]


def score_one_run(work: Work, x: Any, row: Any, table: Any, upcoming: Any) -> None:
    """Eight features at a time."""
    tail = FEATURES - FEATURES % LANES
    for j in range(SCORES):
        own = central = as_item(regrouped(x, LANES), 0.0)
        for f in range(0, tail, LANES):
            prefetch(table, upcoming + f // 2)
            features = regrouped(view(row, f, LANES), LANES)[0]
            own += features * regrouped(view(x, j * FEATURES + f, LANES), LANES)[0]
            central += features * regrouped(view(work.centre, j * FEATURES + f, LANES), LANES)[0]
        work.slope[j], work.central_slope[j] = sum_of_lanes(own), sum_of_lanes(central)
        for f in range(tail, FEATURES):
            work.slope[j] += row[f] * x[j * FEATURES + f]
            work.central_slope[j] += row[f] * work.centre[j * FEATURES + f]
