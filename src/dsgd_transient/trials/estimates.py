"""What is asked of a measurement, and what it answers."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import Field

from dsgd_transient.settings import Settings, Whole
from dsgd_transient.trials.curves import Curves

MAX_RUNS = 20_000
MAX_STEPS = 10**15
SAMPLING = ("runs", "precision", "max_steps")
"""The settings that only a simulation has."""

Status = Literal["ok", "no_transient", "never", "not_reached", "diverged", "out_of_range"]


class Goal(Settings):
    """How far and how finely a trial is measured. None of it changes any run's curve."""

    threshold: float = Field(2.0, gt=1)
    runs: Whole = Field(200, ge=2, le=MAX_RUNS)
    precision: float | None = Field(None, gt=0, lt=1)
    """Add runs until the interval is within this share of the value."""
    max_steps: Whole = Field(10_000_000, ge=1, le=MAX_STEPS)
    horizon: Whole | None = Field(None, ge=1, le=MAX_STEPS)
    """Go on to this step, even if K_T is known sooner."""

    @property
    def asks_for_runs(self) -> bool:
        return any(key in self.model_fields_set and getattr(self, key) is not None for key in SAMPLING)


@dataclass(frozen=True)
class Estimate:
    """K_T and its 95% interval. All three are NaN unless the status is `ok` or `no_transient`."""

    status: Status
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    note: str = ""

    @classmethod
    def certain(cls, value: float, note: str = "") -> "Estimate":
        return cls("ok" if value else "no_transient", value, value, value, note)

    @classmethod
    def lost_in_rounding(cls, curves: Curves, floor: float | np.ndarray) -> "Estimate":
        """With no noise at x*, the errors fall to a `floor` below which their ratio means nothing."""
        own, central = curves.decentralized.mean(axis=0), curves.centralized.mean(axis=0)
        note = "The errors fell below what floating point resolves, as they do with no noise at the optimum."
        if (resolved := central > floor).any():
            ratios, last = own[resolved] / central[resolved], curves.steps[resolved][-1]
            note += f" Their ratio was {ratios[-1]:.3g} at step {last:,.6g}, and at most {ratios.max():.3g} until then."
        return cls("not_reached", note=note)

    def noting(self, *sentences: str) -> "Estimate":
        return replace(self, note=" ".join(filter(None, [self.note, *sentences])))


@dataclass(frozen=True)
class Measurement:
    estimate: Estimate
    curves: Curves


class Endpoint(Settings):
    """Where methods are compared, if not by their transient time: after a number of steps, or at an error."""

    budget: Whole | None = Field(None, ge=1, le=MAX_STEPS)
    target: float | None = Field(None, gt=0)

    @property
    def compares(self) -> bool:
        return bool(self.budget or self.target)
