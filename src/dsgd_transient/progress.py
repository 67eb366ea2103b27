"""What a long call from Python shows while it runs."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any, Self

from pydantic import Field

from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.engines.choice import suited_engine
from dsgd_transient.engines.protocol import Engine
from dsgd_transient.engines.simulation.sizes import expected_steps
from dsgd_transient.settings import Settings, Whole
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.trial import Trial

QUIET_SECONDS = 5.0
"""A call that ends sooner shows nothing."""
OPERATIONS_PER_SECOND = 1e9
"""On one core. It only words a rough cost, and decides nothing."""


class Progress:
    """A bar on standard error, with the time that is left. `expected_steps` is asked only if the bar appears."""

    def __init__(self, shown: bool, expected_steps: Callable[[], float]) -> None:
        self.due = time.monotonic() + QUIET_SECONDS if shown else float("inf")
        self.expected_steps = expected_steps
        self.bar: Any = None

    @classmethod
    def of_measurement(cls, shown: bool, engine: Engine, trial: Trial, goal: Goal, cores: int) -> Self:
        sampled = engine is ENGINES["simulation"].load()

        def announce() -> float:
            seconds = engine.operations(trial, goal) / OPERATIONS_PER_SECOND / (cores if sampled else 1)
            if seconds > QUIET_SECONDS:
                print(f"This takes roughly {duration(seconds)}.", file=sys.stderr)
            if not sampled or trial.tuned:
                return 0
            if warning := shortfall(trial, goal, 'engine="{}"'):
                print(f"It {warning}.", file=sys.stderr)
            return min(expected_steps(trial, goal), goal.max_steps)

        return cls(shown, announce)

    def __call__(self, step: int) -> None:
        if self.bar is None and time.monotonic() >= self.due:
            from tqdm import tqdm

            total = self.expected_steps() or None
            self.bar = tqdm(total=total, initial=step, unit=" steps", unit_scale=True, mininterval=1, leave=False)
        if self.bar is not None:
            if self.bar.total and step > self.bar.total:
                self.bar.total = 1.2 * step
            self.bar.update(step - self.bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()


def shortfall(trial: Trial, goal: Goal, engine_setting: str) -> str:
    """A warning, if `max_steps` is likely to cut a simulation short. `engine_setting` shows how to name an engine."""
    if (steps := expected_steps(trial, goal)) <= goal.max_steps:
        return ""
    other = suited_engine(trial)
    remedy = "fewer agents" if other.sampled else engine_setting.format(other.name)
    return f"may need {steps:.0e} steps, more than max_steps = {goal.max_steps:,}. Use {remedy}, or raise max_steps"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"


class Execution(Settings):
    """How a call from Python runs. It changes no result."""

    threads: Whole | None = Field(None, ge=1)
    progress: bool = True

    @property
    def cores(self) -> int:
        available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return self.threads or available
