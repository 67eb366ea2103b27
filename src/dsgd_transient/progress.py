"""What a long call from Python shows while it runs."""

import sys
import time
from collections.abc import Callable
from typing import Any, Self

from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.engines.protocol import Engine
from dsgd_transient.model.estimates import Goal
from dsgd_transient.model.trial import Trial

QUIET_SECONDS = 5.0
"""A call that ends sooner shows nothing."""


class Progress:
    """A bar on standard error, with the time that is left. `expected_steps` is asked only if the bar appears."""

    def __init__(self, shown: bool, expected_steps: Callable[[], float]) -> None:
        self.due = time.monotonic() + QUIET_SECONDS if shown else float("inf")
        self.expected_steps = expected_steps
        self.bar: Any = None

    @classmethod
    def of_measurement(cls, shown: bool, engine: Engine, trial: Trial, goal: Goal, cores: int) -> Self:
        def announce() -> float:
            cost = engine.cost(trial, goal)
            if (seconds := cost.seconds / (cores if cost.runs else 1)) > QUIET_SECONDS:
                print(f"This takes roughly {duration(seconds)}.", file=sys.stderr)
            if cost.steps > goal.max_steps:
                others = [name for name, kind in ENGINES.items() if not (kind.sampled or kind.load().obstacle(trial))]
                remedy = f'Use engine="{others[0]}"' if others else "Raise max_steps, or use fewer agents"
                print(f"It needs about {cost.steps:.1e} steps, more than max_steps. {remedy}.", file=sys.stderr)
            return min(cost.steps, goal.max_steps)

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


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"
