"""Random mixing: each run draws its own failures and its own matchings."""

from typing import Any

import numpy as np

from dsgd_transient.engines.simulation.lanes import inline
from dsgd_transient.engines.simulation.random import fill_uniform, next_index
from dsgd_transient.engines.simulation.vectors import regrouped, view
from dsgd_transient.engines.simulation.weights import Weights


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
