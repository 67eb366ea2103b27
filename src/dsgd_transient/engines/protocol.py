"""What every engine offers. Nothing outside an engine's folder tests for its name."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.trials.curves import Curves
from dsgd_transient.trials.estimates import Goal, Measurement
from dsgd_transient.trials.trial import Trial


@dataclass(frozen=True)
class Workspace:
    """Where and how an engine works. None of it changes a result."""

    threads: int = 1
    progress: Callable[[int], None] = lambda step: None
    """Called often, with the step that has been reached."""
    store: Path | None = None
    """A folder that belongs to this trial alone, whatever the goal. A sampling engine keeps its runs there."""


class Engine(ABC):
    @abstractmethod
    def obstacle(self, trial: Trial) -> str | None:
        """Why the engine cannot take the trial, with a remedy; or None if it can. It answers at once."""

    @abstractmethod
    def operations(self, trial: Trial, goal: Goal) -> float:
        """The order of magnitude of the arithmetic in `measure`, from the trial's sizes."""

    @abstractmethod
    def curves(self, trial: Trial, steps: np.ndarray, runs: int, workspace: Workspace) -> Curves:
        """The errors at `steps`, which come from `log_grid`."""

    @abstractmethod
    def measure(self, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
        """Follow the errors until K_T is known. Callers use `engines.measure.measure`, which adds what all share."""

    def gather(self, trial: Trial, goal: Goal, workspace: Workspace, numbers: range | None = None) -> None:  # noqa: B027
        """Leave the runs that `measure` will need in the store, or only the runs `numbers`. Sampling engines only."""

    def suits(self, trial: Trial) -> bool:
        """Whether it takes the trial, and is not known beforehand to decline it."""
        return not self.obstacle(trial)

    def require(self, trial: Trial) -> None:
        if reason := self.obstacle(trial):
            raise InputError(reason)
