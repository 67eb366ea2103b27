"""Which steps the kernel records, and the objective, which is evaluated outside it."""

from collections.abc import Iterator

import numpy as np

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.arguments import Stretch
from dsgd_transient.engines.simulation.layout import Layout
from dsgd_transient.model.trial import Trial
from dsgd_transient.problems.instance import Instance

BATCH_NUMBERS = 2**10
"""For each run, the objective takes about this many coordinates or scores at once. Far fewer would be all overhead."""
MAX_POINTS = 32


class Recorder:
    """Each mark stands for the period that starts there.

    For the metric `objective` the kernel also leaves the agents' average and the centre in `points`, whose rows it
    fills in turn. They are always evaluated whole, and a step always has the same row. So a value does not depend on
    the pauses, although a matrix product rounds differently in different rows and shapes.
    """

    def __init__(self, trial: Trial, layout: Layout, marks: np.ndarray) -> None:
        self.trial, self.marks, self.period = trial, marks, trial.network.mixing.period
        self.capacity = capacity_for(trial.instance, layout) if trial.metric == "objective" else 0
        self.points_shape = layout.groups, self.capacity, 2, layout.dim, layout.width

    def stretches(self, first: int, last: int) -> Iterator[Stretch]:
        """Cut the steps `first` to `last` − 1 wherever `points` is full."""
        marks = np.arange(*self.marks.searchsorted([first - self.period + 1, last]))
        marks, phases = marks.repeat(self.period), np.tile(np.arange(self.period), len(marks))
        rows = (marks * self.period + phases) % self.capacity if self.capacity else np.full(len(marks), -1)
        recorded = np.column_stack([self.marks[marks] + phases, marks, rows])
        full = recorded[(rows == self.capacity - 1) & (rows >= 0), 0] + 1
        for end in [*full[(first < full) & (full < last)].tolist(), last]:
            sizes = self.trial.schedule.at(np.maximum(np.arange(first - 1, end), 0)).astype(float, copy=False)
            yield Stretch(first, end, sizes, recorded[slice(*recorded[:, 0].searchsorted([first, end]))])
            first = end

    def add_objective(self, stretch: Stretch, points: np.ndarray, errors: np.ndarray) -> None:
        if not (self.capacity and len(stretch.recorded)):
            return
        by_run = points.transpose(1, 2, 0, 4, 3).reshape(-1, points.shape[3])
        with np.errstate(all="ignore"):
            excess = self.trial.instance.excess(by_run).reshape(self.capacity, 2, LANES)  # type: ignore[misc]
            _, marks, rows = stretch.recorded.T
            np.add.at(errors[:, 3:], marks, excess[rows] / self.period)


def capacity_for(instance: Instance, layout: Layout) -> int:
    if instance.objective is not None:
        return 1  # A user's takes one point at a time anyway.
    numbers = max(layout.dim, layout.scores * sum(map(len, instance.rows)))
    return int(np.clip(BATCH_NUMBERS // numbers, 1, MAX_POINTS))
