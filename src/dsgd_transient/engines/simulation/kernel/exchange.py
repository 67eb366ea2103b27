"""Apply one step's weights to the agents' messages, which lie one after the other in a long vector."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.kernel.program import MAX_TILE
from dsgd_transient.engines.simulation.kernel.weights import STRIP, Weights
from dsgd_transient.engines.simulation.simd.lanes import inline
from dsgd_transient.engines.simulation.simd.random import fill_uniform, next_index
from dsgd_transient.engines.simulation.simd.vectors import Vector, local, on_stack, regrouped, view

STRETCH = 256
"""The senders whose messages stay in the cache during a dense product."""


@intrinsic
def tile_for(typing_context: Any, vector: Vector) -> Any:
    """The longest vector that stays in registers, and whose length divides the given one's."""
    tile = vector.of_length(max(size for size in range(1, MAX_TILE + 1) if (vector.length or 0) % size == 0))
    return tile(vector), lambda context, builder, *_: on_stack(context, builder, tile)


@inline
def sparse_product(
    inbox: Any, messages: Any, offset: int, stride: int, row: int, weights: Weights, values: Any
) -> None:
    """The weighted sum of the neighbours' messages, one tile of registers at a time.

    The part of agent j's message that is wanted starts at item `offset` + j·`stride`.
    """
    sums, tile = regrouped(inbox, LANES), tile_for(regrouped(inbox, LANES))
    first, last = weights.starts[np.uintp(row)], weights.starts[np.uintp(row + 1)]
    for part in range(len(sums) // len(tile)):
        for c in range(len(tile)):
            tile[c] = 0.0
        entry = first
        while entry < last:
            message = view(messages, weights.columns[entry] * stride + offset + part * len(tile), tile)
            weight = values[entry]
            for c in range(len(tile)):
                tile[c] += weight * message[c]
            entry += np.uintp(1)
        done = view(sums, part * len(tile), tile)
        for c in range(len(tile)):
            done[c] = tile[c]


@inline
def multiply(mixed: Any, strips: np.ndarray, messages: Any, offset: int, length: int, stride: int) -> None:
    """The product with a dense matrix, a strip of rows at a time, in stretches of columns that fit in the cache.

    It takes the `length` items from `offset` on, in each message.
    """
    n, sums = strips.shape[1], local(messages, STRIP)
    for begin in range(0, n, STRETCH):
        for strip in range(len(strips)):
            for c in range(offset, offset + length):
                target = strip * STRIP * stride + c
                for r in range(STRIP):
                    sums[r] = mixed[target + r * stride] if begin else 0.0
                for sender in range(np.uintp(begin), np.uintp(min(begin + STRETCH, n))):
                    message = messages[np.intp(sender) * stride + c]
                    for r in range(STRIP):
                        sums[r] += strips[strip, sender, r] * message
                for r in range(STRIP):
                    mixed[target + r * stride] = sums[r]


@inline
def pool(messages: Any, n: int, stride: int) -> None:
    """Append the sum of the n messages to them."""
    for c in range(stride):
        total = 0.0
        for agent in range(n):
            total += messages[agent * stride + c]
        messages[n * stride + c] = total


@inline
def draw_failures(down: Any, count: int, chance: float, stream: Any) -> None:
    """Set each of `count` items to 1 with this chance, and otherwise to 0."""
    for pair in range((count + 1) // 2):
        both = view(down, 2 * pair, 2)
        fill_uniform(both, stream)
        both[0], both[1] = both[0] < 2 * chance - 1, both[1] < 2 * chance - 1


@inline
def drop_links(live: Any, down: Any, phase: Any, n: int, weights: Weights) -> None:
    """Write each run's own weights for this step into `live`."""
    for entry in range(weights.starts[phase.pull], weights.starts[phase.push + n]):
        live[entry] = weights.values[entry]
    for index in range(np.uintp(phase.losses), np.uintp(phase.end_of_losses)):
        loss = weights.losses[index]
        lost = down[loss.link] * weights.values[loss.entry]
        live[loss.entry] -= lost
        live[loss.diagonal] += lost


@inline
def shuffle(order: Any, width: int, stream: Any) -> None:
    """Put the agents in a random order in each lane, by Fisher and Yates's method, inside out."""
    places = regrouped(order, None)
    for agent in range(len(order)):
        order[agent] = next_index(stream, agent + 1)
        for lane in range(width):
            place = np.intp(places[agent * width + lane]) * width + lane
            places[agent * width + lane] = places[place]
            places[place] = agent


@inline
def average_pairs(messages: Any, order: Any, down: Any, stride: int, width: int) -> None:
    """Agents 2p and 2p + 1 of a lane's order average their messages, unless pair p is down there."""
    numbers, places, failed = regrouped(messages, None), regrouped(order, None), regrouped(down, None)
    for pair in range(len(order) // 2):
        for lane in range(width):
            if not failed[pair * width + lane]:
                one = np.intp(places[2 * pair * width + lane]) * stride * width + lane
                other = np.intp(places[(2 * pair + 1) * width + lane]) * stride * width + lane
                for c in range(stride):
                    mean = 0.5 * (numbers[one + c * width] + numbers[other + c * width])
                    numbers[one + c * width] = numbers[other + c * width] = mean
