"""The one simulation kernel. `compiler.py` specialises it to a problem and a rule; docs/kernel.md explains it."""

from typing import Any

import numpy as np

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.arguments import Scratch, Setup, State, Stretch, Visit
from dsgd_transient.engines.simulation.exchange import (
    average_pairs,
    draw_failures,
    drop_links,
    hear,
    multiply,
    pool,
    shuffle,
)
from dsgd_transient.engines.simulation.lanes import inline
from dsgd_transient.engines.simulation.memory import gather, only_lane
from dsgd_transient.engines.simulation.random import ALL_WORDS, WORDS, fill_normal, fill_uniform, next_index
from dsgd_transient.engines.simulation.vectors import as_item, copy, fill, local, regrouped, view
from dsgd_transient.engines.simulation.weights import DENSE, MATCHED, POOLED, Weights
from dsgd_transient.problems.instance import Sample

# Each specialisation replaces the names below. These are the fields and properties of its `Layout`:
WIDTH = GROUPS = DIM = STAGES = PULLED = PUSHED = SENT = KEPT = NORMALS = TOGETHER = COLUMNS = 0
# Code for a kind of mixing is compiled only if the network needs it.
ANY_DENSE = FAILING = MATCHING = False
over: Any = None  # From memory.py.
working: Any = None
gradient: Any = None  # The problem's.
begin: Any = None  # The rule's, from source.py.
send: Any = None
relay: Any = None
receive: Any = None


def advance(
    stretch: Stretch,
    state: State,
    group: int,
    errors: np.ndarray,
    points: np.ndarray,
    scratch: Scratch,
    setup: Setup,
    weights: Weights,
) -> None:
    """Take a stretch of steps for one group of a block's runs, and add its errors to the block's.

    The state between steps is what each agent sent and kept. So step k first finishes the exchanges of step k − 1.
    An agent then receives, takes its gradient and sends in one visit, and its vectors never leave the cache.
    """
    n, batch, numbers, period = len(setup.start), setup.batch, setup.numbers, len(weights.phases)
    heap, all_kept, old, new = over(scratch.heap), over(state.kept), over(state.sent), over(scratch.spare)
    live, down, order = over(scratch.live), over(scratch.down), over(scratch.order)
    values = live if FAILING else weights.values
    table = regrouped(over(setup.table), None)

    streams = local(over(state.streams), ALL_WORDS)
    copy(streams, over(state.streams))
    stream, link_stream = view(streams, 0, WORDS), view(streams, 2 * WORDS, WORDS)
    centre, centre_slopes, mean = working(heap, "centre"), working(heap, "centre_slopes"), working(heap, "mean")
    copy(centre, over(state.centre))
    inbox, slope, earlier_slopes = working(heap, "inbox"), working(heap, "slope"), working(heap, "earlier_slopes")
    uniform, normals, row = working(heap, "uniform"), working(heap, "normals"), working(heap, "row")
    x = view(inbox, 0, DIM)  # Each coordinate is received in place, which saves a pass over long vectors.
    own = Visit(x, working(heap, "memory"), slope, inbox, working(heap, "held"), view(streams, WORDS, WORDS))
    pulled, pushed = view(inbox, 0, PULLED), view(inbox, PULLED, PUSHED)
    records = 0

    for k in range(stretch.first, stretch.last):
        last_step, step = stretch.sizes[k - stretch.first], stretch.sizes[k - stretch.first + 1]
        phase = weights.phases[(k - 1) % period]
        recording = records < len(stretch.recorded) and stretch.recorded[records, 0] == k

        # Step k − 1: its links, and all its exchanges up to the last hearing.
        if FAILING and k > 0:
            draw_failures(down, phase.links, weights.failure, link_stream)
            drop_links(live, down, phase, n, weights)
        if MATCHING and k > 0 and phase.form == MATCHED:
            shuffle(order, WIDTH, link_stream)
            draw_failures(down, n // 2, weights.failure, link_stream)
        hearings = STAGES * weights.rounds if k > 0 else 0
        for hearing in range(1, hearings + 1):
            if phase.form == POOLED:
                pool(regrouped(old, LANES), n, SENT // GROUPS)
            if MATCHING and phase.form == MATCHED:
                average_pairs(old, order, down, SENT, WIDTH)
            if ANY_DENSE and phase.form == DENSE:
                mixed, messages, stride = regrouped(new, LANES), regrouped(old, LANES), SENT // GROUPS
                multiply(mixed, weights.dense[phase.dense_pull], messages, 0, PULLED // GROUPS, stride)
                multiply(mixed, weights.dense[phase.dense_push], messages, PULLED // GROUPS, PUSHED // GROUPS, stride)
                old, new = new, old
            if (FAILING or STAGES > 1) and hearing < hearings:
                for agent in range(n):
                    kept, outbox = view(all_kept, agent * KEPT, KEPT), view(new, agent * SENT, SENT)
                    if PULLED:
                        hear(pulled, old, 0, SENT, phase.pull + agent, weights, values)
                    if PUSHED:
                        hear(pushed, old, PULLED, SENT, phase.push + agent, weights, values)
                    if FAILING and hearing % weights.rounds:
                        copy(outbox, inbox)
                    else:
                        relay(hearing // weights.rounds, own, kept, outbox, numbers, last_step, k - 1)
                old, new = new, old

        fill(centre_slopes, 0.0)
        spread = worst = as_item(x, 0.0)
        for agent in range(n):
            kept, outbox = view(all_kept, agent * KEPT, KEPT), view(new, agent * SENT, SENT)
            if k == 0:
                for c in range(DIM):
                    x[c] = setup.start[agent, c]
                begin(own, kept, outbox, numbers, step, k)
            else:
                if PULLED:
                    hear(pulled, old, 0, SENT, phase.pull + agent, weights, values)
                if PUSHED:
                    hear(pushed, old, PULLED, SENT, phase.push + agent, weights, values)
                receive(own, kept, outbox, numbers, last_step, k - 1)
            if recording:
                spread += welford(mean, x, agent)
                if setup.worst:
                    worst = np.maximum(worst, distance(x, setup.optimum))

            # Step k: each sample serves centralized SGD and the agent.
            for taken in range(batch):
                count = agent * batch + taken
                if NORMALS and count % TOGETHER == 0:
                    fill_normal(normals, min(TOGETHER, n * batch - count) * NORMALS, stream)
                fill_uniform(uniform, stream)
                if COLUMNS:
                    shard = setup.shards[agent]
                    begins = (shard + next_index(stream, setup.shards[agent + 1] - shard)) * COLUMNS
                    if WIDTH == 1:
                        row = view(over(setup.table), only_lane(begins), COLUMNS)
                    else:
                        for c in range(COLUMNS):
                            row[c] = gather(table, begins, c)
                sample = Sample(uniform, view(normals, count % TOGETHER * NORMALS, NORMALS), row)
                gradient(slope, centre, agent, sample, *setup.parameters)
                for c in range(DIM):
                    centre_slopes[c] += slope[c]
                gradient(slope, x, agent, sample, *setup.parameters)
                if batch > 1:
                    average_batch(slope, earlier_slopes, taken, batch)
            send(own, kept, outbox, numbers, step, k)

        if recording:
            _, mark, point = stretch.recorded[records]
            central_error = distance(centre, setup.optimum)
            found = distance(mean, setup.optimum), spread, central_error, worst, central_error
            for column in range(5 if setup.worst else 3):
                over(errors)[(mark * errors.shape[1] + column) * GROUPS + group] += found[column] / period
            if point >= 0:
                for c in range(DIM):
                    over(points)[((group * points.shape[1] + point) * 2) * DIM + c] = mean[c]
                    over(points)[((group * points.shape[1] + point) * 2 + 1) * DIM + c] = centre[c]
            records += 1
        for c in range(DIM):
            centre[c] -= step / (n * batch) * centre_slopes[c]
        old, new = new, old

    copy(over(state.sent), old)
    copy(over(state.centre), centre)
    copy(over(state.streams), streams)


@inline
def average_batch(slope: Any, earlier: Any, taken: int, batch: int) -> None:
    """Add a sample's gradient to the `taken` earlier ones. After the last, `slope` is their mean."""
    if taken == 0:
        copy(earlier, slope)
    elif taken < batch - 1:
        for c in range(len(slope)):
            earlier[c] += slope[c]
    else:
        for c in range(len(slope)):
            slope[c] = (earlier[c] + slope[c]) * (1 / batch)


@inline
def welford(mean: Any, x: Any, seen: int) -> Any:
    """Take x into the mean of `seen` iterates, and return what it adds to their squared deviations."""
    if seen == 0:
        fill(mean, 0.0)
    share, added = 1 / (seen + 1), 0.0
    for c in range(len(x)):
        deviation = x[c] - mean[c]
        mean[c] += share * deviation
        added += deviation * deviation
    return (1 - share) * added


@inline
def distance(x: Any, optimum: np.ndarray) -> Any:
    total = 0.0
    for c in range(len(x)):
        total += np.square(x[c] - optimum[c])
    return total
