"""What the kernel is given. The last axis of an array of runs is the lanes."""

from typing import Any, NamedTuple

import numpy as np


class State(NamedTuple):
    """All that a group of runs carries from one step to the next."""

    streams: np.ndarray
    """For the gradients, the rule and the links."""
    centre: np.ndarray
    """Centralized SGD's iterate."""
    kept: np.ndarray
    sent: np.ndarray
    """Each agent's message, and room for the sum of them all, or for the padding of a dense matrix's last strip."""


class Scratch(NamedTuple):
    """A thread's room to work in. It carries nothing from one call to the next."""

    spare: np.ndarray
    """Like `State.sent`. Messages are read from one of the two and written to the other."""
    heap: np.ndarray
    live: np.ndarray
    """Each run's weights, once its links have failed."""
    down: np.ndarray
    """1 for each link or pair that has failed."""
    order: np.ndarray
    """The agents, as a random matching pairs them."""


class Setup(NamedTuple):
    """What is the same for all runs and steps."""

    start: np.ndarray
    optimum: np.ndarray
    table: np.ndarray
    """The rows of all the agents' data, flat, and one number more, since they are read in pairs."""
    shards: np.ndarray
    """Each agent's first row, and then the number of rows."""
    batch: int
    worst: bool
    """Whether to record the worst agent's error."""
    numbers: tuple[float, ...]
    """The rule's."""
    parameters: tuple[Any, ...]
    """The gradient's."""


class Stretch(NamedTuple):
    """The steps `first` to `last` − 1, and what to record in them."""

    first: int
    last: int
    sizes: np.ndarray
    """α from step `first` − 1 on."""
    recorded: np.ndarray
    """For each recorded step in turn: the step, its row in `errors`, and its row in `points` or −1."""


class Log(NamedTuple):
    """Where a group of runs leaves what it records."""

    errors: np.ndarray
    """The whole block's, by recorded step and column."""
    group: int
    points: np.ndarray
    """The agents' average and the centre, at some recorded steps."""


class Work(NamedTuple):
    """The vectors that the kernel needs only while it runs. `Layout.working` has their lengths."""

    inbox: Any
    memory: Any
    held: Any
    uniform: Any
    normals: Any
    row: Any
    slope: Any
    """One sample's gradient at the agent's iterate."""
    central_slope: Any
    """The same sample's at the centre."""
    batch_slope: Any
    centre: Any
    centre_slopes: Any
    """The sum over a step's samples."""
    mean: Any


class Visit(NamedTuple):
    """The vectors of the agent whose turn it is, as the rule's functions see them."""

    x: Any
    memory: Any
    inbox: Any
    held: Any
    stream: Any


class Factored(NamedTuple):
    """The gradient penalty·x + slopes ⊗ row, which the rule works out as it reads each coordinate."""

    penalties: tuple[float, ...]
    slopes: Any
    row: Any
