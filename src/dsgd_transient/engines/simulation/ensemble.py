"""A trial's runs, read from the store as far as it has them, and simulated from there on."""

import time
from dataclasses import fields
from typing import TYPE_CHECKING

import numpy as np

from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.engines.simulation import LANES, store
from dsgd_transient.model.curves import POINTS_PER_OCTAVE, Curves, recorded_steps
from dsgd_transient.model.estimates import MAX_STEPS
from dsgd_transient.model.schedules import Schedule
from dsgd_transient.model.trial import Trial

if TYPE_CHECKING:
    from dsgd_transient.engines.simulation.runs import Runs

SAVE_SECONDS = 2.0
SAVE_SHARE = 0.02
"""Saving takes at most this share of the time."""
ROUND_NUMBERS = np.outer(10.0 ** np.arange(15), np.arange(1, 10)).ravel()
WATCHED_STAGES = 16
"""After each of the last stages' starts, errors are also recorded at delays that grow by √2."""


def all_marks(period: int) -> np.ndarray:
    """The steps at which any run records its errors: the logarithmic grid, and round numbers for a run to end at.

    They are the same whatever the goal, so that runs made for one goal serve another.
    """
    return np.union1d(recorded_steps(MAX_STEPS, period), ROUND_NUMBERS // period * period)


def stage_marks(schedule: Schedule, period: int) -> np.ndarray:
    """A jump in the step can cause a rise that is over before the next step of the logarithmic grid."""
    marks: list[np.ndarray] = [np.empty(0)]
    for start in schedule.breakpoints[-WATCHED_STAGES:]:
        periods = start // period
        delays = np.round(2 ** np.arange(-2, np.log2(1 + periods / POINTS_PER_OCTAVE), 0.5))
        marks.append(period * (periods + delays))
    return np.unique(np.concatenate(marks))


class Ensemble:
    def __init__(self, trial: Trial, last_step: int, workspace: Workspace) -> None:
        self.trial, self.last_step, self.workspace = trial, last_step, workspace
        self.period = trial.network.mixing.period
        self.stage_marks = stage_marks(trial.schedule, self.period)
        self.marks = np.union1d(all_marks(self.period), self.stage_marks)
        self.numbers = range(0)
        self.saved: store.Blocks = {}
        self.runs: Runs | None = None
        self.next_save = time.monotonic() + SAVE_SECONDS

    def select(self, numbers: range) -> None:
        """Work on these runs from now on."""
        self.save()
        self.numbers, self.runs = numbers, None
        if self.workspace.store:
            self.saved = store.load(self.workspace.store, numbers)

    def curves(self, step: int) -> Curves:
        """Each run's errors on the logarithmic grid up to `step`, which is one of the marks."""
        blocks = [self.saved.get(run) for run in self.numbers[::LANES]]
        wanted = np.union1d(recorded_steps(step, self.period), self.stage_marks[self.stage_marks < step])
        points = self.marks.searchsorted(wanted)
        if self.runs is None and all(block and block.done >= step + self.period for block in blocks):
            recorded = [block.arrays["errors"] for block in blocks if block]
        else:
            recorded = [block.errors for block in self.advance(step).blocks]
        errors = np.concatenate([each[points].transpose(2, 0, 1) for each in recorded])[: len(self.numbers)]
        return self.trial.curves(self.marks[points].astype(np.int64), errors)

    def advance(self, step: int) -> "Runs":
        self.runs = self.runs or self.resume()
        for _ in self.runs.advance(step):
            self.workspace.progress(self.runs.done)
            if self.workspace.store and time.monotonic() >= self.next_save:
                self.save()
        return self.runs

    def resume(self) -> "Runs":
        from dsgd_transient.engines.simulation.runs import Runs  # Reading stored runs does not pay for Numba.

        furthest = max([self.last_step, self.period, *(block.done for block in self.saved.values())])
        runs = Runs(self.trial, self.numbers, self.marks[self.marks <= furthest], self.workspace.threads)
        for run, block in zip(self.numbers[::LANES], runs.blocks, strict=True):
            if saved := self.saved.pop(run, None):
                block.done = saved.done
                for name, array in saved.arrays.items():
                    getattr(block, name)[: len(array)] = array
        return runs

    def save(self) -> None:
        """Keep what has been simulated, on disk if there is a store."""
        if self.runs is None:
            return
        began = time.monotonic()
        for run, block in zip(self.numbers[::LANES], self.runs.blocks, strict=True):
            arrays = {field.name: getattr(block, field.name) for field in fields(block) if field.name != "done"}
            arrays["errors"] = block.errors[: self.marks.searchsorted(block.done)]
            self.saved[run] = store.SavedBlock(block.done, arrays)
        if self.workspace.store:
            store.save(self.workspace.store, self.saved)
        self.next_save = time.monotonic() + max(SAVE_SECONDS, (time.monotonic() - began) / SAVE_SHARE)
