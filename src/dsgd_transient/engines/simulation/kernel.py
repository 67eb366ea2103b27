"""The one simulation kernel. `compiler.py` specialises it to a problem and a rule."""

from typing import Any

import numpy as np

from dsgd_transient.engines.simulation.lanes import inline
from dsgd_transient.engines.simulation.mixing import STRETCH, STRIP, Mixing
from dsgd_transient.engines.simulation.random import fill_normal, fill_uniform, next_index
from dsgd_transient.engines.simulation.vectors import gather, local, view, working
from dsgd_transient.problems.instance import Sample

# Each specialisation replaces these. SENT and KEPT count an agent's numbers between two steps.
DIM = MEMORY = SENT = KEPT = TILE = UNIFORMS = NORMALS = COLUMNS = 0
# The normals of BATCH agents are drawn together, into a vector of length DRAWN.
BATCH = DRAWN = 0
DENSE = False
WORKING_VECTORS = 9
gradient: Any = None
send: Any = None
receive: Any = None


def advance(
    first: int,
    last: int,
    marks: np.ndarray,
    errors: np.ndarray,
    streams: np.ndarray,
    central: np.ndarray,
    kept: np.ndarray,
    sent: np.ndarray,
    spare: np.ndarray,
    heap: np.ndarray,
    scale: float,
    offset: float,
    mixing: Mixing,
    start: np.ndarray,
    optimum: np.ndarray,
    table: np.ndarray,
    shards: np.ndarray,
    parameters: tuple[Any, ...],
) -> None:
    """Take steps `first` to `last` − 1 for one block of runs, writing U, V and R to `errors` at the steps in `marks`.

    The state between steps is what each agent sent and kept. An agent receives its mix and sends its next message
    in one visit, so its iterate and gradient never leave the cache.
    """
    n = len(start)
    stream, tile = local(4, np.uint64), local(TILE, np.float64)
    inbox, memory, slope = working(heap, 0, SENT), working(heap, 1, MEMORY), working(heap, 2, DIM)
    centre, total, mean = working(heap, 3, DIM), working(heap, 4, DIM), working(heap, 5, DIM)
    uniform, normals, row = working(heap, 6, UNIFORMS), working(heap, 7, DRAWN), working(heap, 8, COLUMNS)
    x = view(inbox, 0, DIM)  # Each coordinate is received in place, which saves a pass over long vectors.
    copy(stream, view(streams, 0, 4))
    copy(centre, view(central, 0, DIM))
    old, new = view(sent, 0, SENT), view(spare, 0, SENT)
    mark = 0

    for k in range(first, last):
        step = scale / (k + offset)
        recording = mark < len(marks) and marks[mark] == k
        if DENSE:
            multiply(new, mixing.dense, old)
            old, new = new, old
        if mixing.pooled:
            pool(old, n)
        fill(total, 0.0)
        spread = 0.0

        for agent in range(n):
            if agent % BATCH == 0:
                fill_normal(normals, min(BATCH, n - agent) * NORMALS, stream)
            own = view(kept, agent * KEPT, KEPT)
            if k == 0:
                fill(memory, 0.0)
                for c in range(DIM):
                    x[c] = start[agent, c]
            else:
                mix(inbox, old, agent, mixing, tile)
                receive(x, memory, inbox, own)
            if recording:
                spread += welford(mean, x, agent)

            fill_uniform(uniform, stream)
            if COLUMNS:
                begins = (shards[agent] + next_index(stream, shards[agent + 1] - shards[agent])) * COLUMNS
                for c in range(COLUMNS):
                    row[c] = gather(table, begins, c)
            sample = Sample(uniform, view(normals, agent % BATCH * NORMALS, NORMALS), row)
            gradient(slope, x, agent, sample, *parameters)
            send(view(new, agent * SENT, SENT), own, x, memory, slope, step)
            gradient(slope, centre, agent, sample, *parameters)
            for c in range(DIM):
                total[c] += slope[c]

        if recording:
            record = view(errors, 3 * mark, 3)
            record[0], record[1], record[2] = distance(mean, optimum), spread, distance(centre, optimum)
            mark += 1
        for c in range(DIM):
            centre[c] -= step / n * total[c]
        old, new = new, old

    if not DENSE and (last - first) % 2:
        for agent in range(n):
            copy(view(new, agent * SENT, SENT), view(old, agent * SENT, SENT))
    copy(view(streams, 0, 4), stream)
    copy(view(central, 0, DIM), centre)


@inline
def mix(inbox: Any, messages: Any, agent: int, mixing: Mixing, tile: Any) -> None:
    """The weighted sum of the neighbours' messages, one tile of registers at a time."""
    for part in range(len(inbox) // len(tile)):
        fill(tile, 0.0)
        for link in range(np.uintp(mixing.starts[np.uintp(agent)]), np.uintp(mixing.starts[np.uintp(agent + 1)])):
            message = view(messages, mixing.columns[link] * len(inbox) + part * len(tile), 0)
            weight = mixing.weights[link]
            for c in range(len(tile)):
                tile[c] += weight * message[c]
        for c in range(len(tile)):
            inbox[part * len(tile) + c] = tile[c]


@inline
def multiply(mixed: Any, strips: np.ndarray, messages: Any) -> None:
    """The product with a dense matrix, a strip of rows at a time, in stretches of columns that fit in the cache."""
    n, width, sums = strips.shape[1], len(messages), local(STRIP, np.float64)
    for begin in range(0, n, STRETCH):
        for strip in range(len(strips)):
            for c in range(width):
                target = view(mixed, strip * STRIP * width + c, 0)
                for r in range(STRIP):
                    sums[r] = target[r * width] if begin else 0.0
                for sender in range(np.uintp(begin), np.uintp(min(begin + STRETCH, n))):
                    message = view(messages, np.intp(sender) * width + c, 1)[0]
                    for r in range(STRIP):
                        sums[r] += strips[strip, sender, r] * message
                for r in range(STRIP):
                    target[r * width] = sums[r]


@inline
def pool(messages: Any, n: int) -> None:
    """Append the sum of the n messages to them."""
    width = len(messages)
    for c in range(width):
        total = 0.0
        for agent in range(n):
            total += messages[agent * width + c]
        messages[n * width + c] = total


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
        total += (x[c] - optimum[c]) ** 2
    return total


@inline
def copy(target: Any, source: Any) -> None:
    for c in range(len(target)):
        target[c] = source[c]


@inline
def fill(target: Any, value: float) -> None:
    for c in range(len(target)):
        target[c] = value
