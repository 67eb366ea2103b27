"""A trial's runs, which can be extended, saved and resumed.

A file holds some blocks of runs: each one's curve so far, and the state from which it goes on. Runs are deterministic,
so jobs can share a folder without a lock. Whoever has taken a block furthest is right about it.
"""

from __future__ import annotations

import re
import time
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

import numpy as np

from dsgd_transient.atomic import atomic
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.steps import Schedule
from dsgd_transient.trials.curves import POINTS_PER_OCTAVE, Curves, log_grid
from dsgd_transient.trials.estimates import MAX_STEPS
from dsgd_transient.trials.trial import Trial

if TYPE_CHECKING:
    from dsgd_transient.engines.simulation.runs import Runs


SAVE_SECONDS = 2.0
SAVE_SHARE = 0.02
"""Saving takes at most this share of the time."""
ROUND_NUMBERS = np.outer(10.0 ** np.arange(15), np.arange(1, 10)).ravel()
WATCHED_STAGES = 16
"""After each of the last stages' starts, errors are also recorded at delays that grow by √2."""

FILE_NAME = re.compile(r"runs_(\d+)_(\d+)_step_(\d+)\.npz")


def recordable_steps(period: int) -> np.ndarray:
    """The steps at which any run records its errors: the logarithmic grid, and round numbers for a run to end at.

    They are the same whatever the goal, so that runs made for one goal serve another.
    """
    return np.union1d(log_grid(MAX_STEPS, period), ROUND_NUMBERS // period * period)


def steps_after_breakpoints(schedule: Schedule, period: int) -> np.ndarray:
    """A jump in the step can cause a rise that is over before the next step of the logarithmic grid."""
    recorded_steps: list[np.ndarray] = [np.empty(0)]
    for start in schedule.breakpoints[-WATCHED_STAGES:]:
        periods = start // period
        delays = np.round(2 ** np.arange(-2, np.log2(1 + periods / POINTS_PER_OCTAVE), 0.5))
        recorded_steps.append(period * (periods + delays))
    return np.unique(np.concatenate(recorded_steps))


class Ensemble:
    def __init__(self, trial: Trial, last_step: int, workspace: Workspace) -> None:
        self.trial, self.last_step, self.workspace = trial, last_step, workspace
        self.period = trial.network.mixing.period
        self.steps_after_breakpoints = steps_after_breakpoints(trial.schedule, self.period)
        self.recorded_steps = np.union1d(recordable_steps(self.period), self.steps_after_breakpoints)
        self.numbers = range(0)
        self.saved: Blocks = {}
        self.runs: Runs | None = None
        self.next_save = time.monotonic() + SAVE_SECONDS

    def select(self, numbers: range) -> None:
        """Work on these runs from now on."""
        self.save()
        self.numbers, self.runs = numbers, None
        if self.workspace.store:
            self.saved = load_blocks(self.workspace.store, numbers)

    def curves(self, step: int) -> Curves:
        """Each run's errors on the logarithmic grid up to `step`, which is one of the recorded steps."""
        blocks = [self.saved.get(run) for run in self.numbers[::LANES]]
        wanted = np.union1d(
            log_grid(step, self.period), self.steps_after_breakpoints[self.steps_after_breakpoints < step]
        )
        points = self.recorded_steps.searchsorted(wanted)
        if self.runs is None and all(block and block.done >= step + self.period for block in blocks):
            recorded = [block.arrays["errors"] for block in blocks if block]
        else:
            recorded = [block.errors for block in self.advance(step).blocks]
        errors = np.concatenate([each[points].transpose(2, 0, 1) for each in recorded])[: len(self.numbers)]
        return self.trial.curves(self.recorded_steps[points].astype(np.int64), errors)

    def advance(self, step: int) -> Runs:
        self.runs = self.runs or self.resume()
        for _ in self.runs.advance(step):
            self.workspace.progress(self.runs.done)
            if self.workspace.store and time.monotonic() >= self.next_save:
                self.save()
        return self.runs

    def resume(self) -> Runs:
        from dsgd_transient.engines.simulation.runs import Runs  # Reading stored runs does not pay for Numba.

        furthest = max([self.last_step, self.period, *(block.done for block in self.saved.values())])
        runs = Runs(
            self.trial, self.numbers, self.recorded_steps[self.recorded_steps <= furthest], self.workspace.threads
        )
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
            arrays["errors"] = block.errors[: self.recorded_steps.searchsorted(block.done)]
            self.saved[run] = SavedBlock(block.done, arrays)
        if self.workspace.store:
            save_blocks(self.workspace.store, self.saved)
        self.next_save = time.monotonic() + max(SAVE_SECONDS, (time.monotonic() - began) / SAVE_SHARE)


@dataclass(frozen=True)
class SavedBlock:
    done: int
    arrays: dict[str, np.ndarray]
    """The block's fields. `errors` ends at the last step that was recorded."""


Blocks = dict[int, SavedBlock]
"""By the number of the block's first run."""


def save_blocks(folder: Path, blocks: Blocks) -> None:
    """Write the blocks, and remove the files that they make redundant."""
    first, last, done = min(blocks), max(blocks), [block.done for block in blocks.values()]
    arrays = {f"{run} {name}": array for run, block in blocks.items() for name, array in block.arrays.items()}
    path = folder / f"runs_{first}_{last}_step_{max(done)}.npz"
    with atomic(path) as file:
        np.savez(file, runs=list(blocks), done=done, **arrays)  # type: ignore[arg-type]
    for other in block_files(folder, range(first, last + 1)):
        if other != path and is_redundant(other, blocks):
            other.unlink(missing_ok=True)


def load_blocks(folder: Path, numbers: range) -> Blocks:
    """The furthest saved state of each of these runs. A damaged file counts as missing."""
    blocks: Blocks = {}
    for path in block_files(folder, numbers):
        with suppress(FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError), np.load(path) as saved:
            names = {key.split()[1] for key in saved if " " in key}
            for run, done in steps_done(saved).items():
                if run in numbers and (run not in blocks or done > blocks[run].done):
                    blocks[run] = SavedBlock(done, {name: saved[f"{run} {name}"] for name in names})
    return blocks


def block_files(folder: Path, numbers: range) -> list[Path]:
    matches = filter(None, (FILE_NAME.fullmatch(path.name) for path in folder.glob("runs_*")))
    return [folder / match[0] for match in matches if int(match[1]) < numbers.stop and int(match[2]) >= numbers.start]


def steps_done(saved: np.lib.npyio.NpzFile) -> dict[int, int]:
    return dict(zip(saved["runs"].tolist(), saved["done"].tolist(), strict=True))


def is_redundant(path: Path, blocks: Blocks) -> bool:
    with suppress(FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError), np.load(path) as saved:
        return all(run in blocks and blocks[run].done >= done for run, done in steps_done(saved).items())
    return True
