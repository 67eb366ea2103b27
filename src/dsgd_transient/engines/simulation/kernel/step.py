"""The one simulation kernel. `compiler.py` specialises it to a problem and a rule; docs/kernel.md explains it."""

from typing import Any

import numpy as np

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.kernel.arguments import Log, Scratch, Setup, State, Stretch, Visit, Work
from dsgd_transient.engines.simulation.kernel.exchange import (
    average_pairs,
    draw_failures,
    drop_links,
    multiply,
    pool,
    shuffle,
    sparse_product,
)
from dsgd_transient.engines.simulation.kernel.weights import DENSE, MATCHED, POOLED, Weights
from dsgd_transient.engines.simulation.simd.lanes import inline
from dsgd_transient.engines.simulation.simd.random import ALL_WORDS, WORDS
from dsgd_transient.engines.simulation.simd.vectors import as_item, copy, fill, local, regrouped, view

# Each specialisation replaces the names below. These are fields and properties of its `Layout`.
WIDTH = GROUPS = DIM = STAGES = PULLED = PUSHED = SENT = KEPT = FEATURES = 0
# Code for a kind of mixing is compiled only if the network needs it.
ANY_DENSE = FAILING = MATCHING = False
# From memory.py, sampling.py and, for the rule, source.py.
over: Any = None
working: Any = None
take_gradient: Any = None
begin: Any = None
send: Any = None
relay: Any = None
receive: Any = None


def advance(stretch: Stretch, state: State, log: Log, scratch: Scratch, setup: Setup, weights: Weights) -> None:
    """Take a stretch of steps for one group of runs, and add their errors to the log.

    The state between steps is what each agent sent and kept, so step k first finishes the exchanges of step k − 1.
    An agent then receives, takes its gradient and sends in one visit, and its vectors never leave the cache.
    """
    n, numbers, period = len(setup.start), setup.numbers, len(weights.phases)
    work, all_kept = working(over(scratch.heap)), over(state.kept)
    old, new = over(state.sent), over(scratch.spare)
    down, order = over(scratch.down), over(scratch.order)
    values = over(scratch.live) if FAILING else weights.values
    streams = local(over(state.streams), ALL_WORDS)
    sample_stream, link_stream = view(streams, 0, WORDS), view(streams, 2 * WORDS, WORDS)
    x = view(work.inbox, 0, DIM)  # Each coordinate is received in place, which saves a pass over long vectors.
    own = Visit(x, work.memory, work.inbox, work.held, view(streams, WORDS, WORDS))
    copy(streams, over(state.streams))
    copy(work.centre, over(state.centre))
    records = 0

    for k in range(stretch.first, stretch.last):
        last_step, step = stretch.sizes[k - stretch.first], stretch.sizes[k - stretch.first + 1]
        phase = weights.phases[(k - 1) % period]
        recording = records < len(stretch.recorded) and stretch.recorded[records, 0] == k

        # Draw the links of step k − 1.
        if FAILING and k > 0:
            draw_failures(down, phase.links, weights.failure, link_stream)
            drop_links(values, down, phase, n, weights)
        if MATCHING and k > 0 and phase.form == MATCHED:
            shuffle(order, WIDTH, link_stream)
            draw_failures(down, n // 2, weights.failure, link_stream)

        # Take its exchanges, up to where the agents hear the last.
        products = STAGES * weights.rounds if k > 0 else 0
        for product in range(1, products + 1):
            if phase.form == POOLED:
                pool(regrouped(old, LANES), n, SENT // GROUPS)
            if MATCHING and phase.form == MATCHED:
                average_pairs(old, order, down, SENT, WIDTH)
            if ANY_DENSE and phase.form == DENSE:
                multiply_all(regrouped(new, LANES), regrouped(old, LANES), phase, weights)
                old, new = new, old
            if (FAILING or STAGES > 1) and product < products:
                for agent in range(n):
                    kept, outbox = view(all_kept, agent * KEPT, KEPT), view(new, agent * SENT, SENT)
                    mix_inbox(work.inbox, regrouped(old, LANES), agent, phase, weights, values)
                    if FAILING and product % weights.rounds:
                        copy(outbox, work.inbox)
                    else:
                        relay(product // weights.rounds, own, kept, outbox, numbers, last_step, k - 1)
                old, new = new, old

        # Visit each agent: X(k) arrives, and the first message of step k leaves.
        if not FEATURES:
            fill(work.centre_slopes, 0.0)
        spread = worst = as_item(x, 0.0)
        for agent in range(n):
            kept, outbox = view(all_kept, agent * KEPT, KEPT), view(new, agent * SENT, SENT)
            if k == 0:
                for c in range(DIM):
                    x[c] = setup.start[agent, c]
                begin(own, numbers)
            else:
                mix_inbox(work.inbox, regrouped(old, LANES), agent, phase, weights, values)
                receive(own, kept, numbers, last_step, k - 1)
            if recording:
                spread += welford(work.mean, x, agent)
                if setup.worst:
                    worst = np.maximum(worst, distance(x, setup.optimum))
            send(take_gradient(work, x, agent, setup, sample_stream), own, kept, outbox, numbers, step, k)
        old, new = new, old

        if recording:
            record(log, stretch.recorded[records], work, spread, worst, setup, period)
            records += 1
        for c in range(DIM):
            work.centre[c] -= step / (n * setup.batch) * work.centre_slopes[c]

    copy(over(state.sent), old)
    copy(over(state.centre), work.centre)
    copy(over(state.streams), streams)


def mix_inbox(inbox: Any, messages: Any, agent: int, phase: Any, weights: Weights, values: Any) -> None:
    """Mix the first part of the messages by R, and the second by C."""
    if PULLED:
        sparse_product(view(inbox, 0, PULLED), messages, 0, SENT // GROUPS, phase.pull + agent, weights, values)
    if PUSHED:
        sparse_product(
            view(inbox, PULLED, PUSHED), messages, PULLED // GROUPS, SENT // GROUPS, phase.push + agent, weights, values
        )


def multiply_all(mixed: Any, messages: Any, phase: Any, weights: Weights) -> None:
    """The same with dense matrices, for all agents at once."""
    if PULLED:
        multiply(mixed, weights.dense[phase.dense_pull], messages, 0, PULLED // GROUPS, SENT // GROUPS)
    if PUSHED:
        multiply(mixed, weights.dense[phase.dense_push], messages, PULLED // GROUPS, PUSHED // GROUPS, SENT // GROUPS)


def record(log: Log, recorded: np.ndarray, work: Work, spread: Any, worst: Any, setup: Setup, period: int) -> None:
    """Add this step's share to the means over its period."""
    point, row = recorded[1], recorded[2]
    errors, points = over(log.errors), over(log.points)
    central = distance(work.centre, setup.optimum)
    found = distance(work.mean, setup.optimum), spread, central, worst, central
    for column in range(5 if setup.worst else 3):
        errors[(point * log.errors.shape[1] + column) * GROUPS + log.group] += found[column] / period
    if row >= 0:
        copy(view(points, 2 * row * DIM, DIM), work.mean)
        copy(view(points, (2 * row + 1) * DIM, DIM), work.centre)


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
