"""The same work in NumPy, as fast as we can write it: batched over runs, in place, on shared samples.

An array has the agents first. The runs come last, or second on data, whose rows are gathered whole.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.baseline.networks import Exchange
from benchmarks.baseline.problems import PROBLEMS
from benchmarks.baseline.rules import RULES, Setting
from dsgd_transient.trials.trial import Trial


class Descent:
    """Takes the samples, and moves centralized SGD on. A gradient is D + s·x, where only D depends on the sample."""

    def __init__(self, trial: Trial, kind: str, x: np.ndarray, rng: np.random.Generator) -> None:
        self.draw, self.shrink = PROBLEMS[kind](trial, x, rng)
        self.batch, self.centre = trial.oracle.batch, x.mean(axis=0)
        self.total, self.spare = np.empty_like(x), np.empty_like(x)

    def sampled(self, x: np.ndarray, step: float) -> np.ndarray:
        """−αD."""
        pull = self.draw(self.total, x, self.centre, -step / self.batch)
        for _ in range(self.batch - 1):
            pull += self.draw(self.spare, x, self.centre, -step / self.batch)
            self.total += self.spare
        self.centre *= 1 - step * self.shrink
        self.centre += pull
        return self.total

    def move(self, x: np.ndarray, step: float) -> np.ndarray:
        """−αG."""
        move = self.sampled(x, step)
        move -= np.multiply(x, step * self.shrink, out=self.spare)
        return move

    def moved(self, x: np.ndarray, step: float) -> np.ndarray:
        """X − αG. It overwrites x."""
        move = self.sampled(x, step)
        x *= 1 - step * self.shrink
        move += x
        return move


def simulate(trial: Trial, kind: str, steps: int, runs: int, **constants: object) -> tuple[np.ndarray, np.ndarray]:
    """Each run's final R′ and R. `constants` are those of the rule that the trial was given."""
    runs_axis = 1 if trial.instance.rows else 2
    rng = np.random.Generator(np.random.SFC64(0))
    x = np.repeat(np.expand_dims(trial.start, runs_axis), runs, axis=runs_axis)
    descent, exchange = Descent(trial, kind, x, rng), Exchange(trial.network.mixing, x.shape, runs_axis, rng)
    sizes = trial.schedule.at(np.arange(steps + 1)).tolist()

    def each_step() -> Iterator[tuple[float, float]]:
        for k in range(steps):
            exchange.begin(k)
            yield sizes[k], sizes[k + 1] / sizes[k]

    setting = Setting(descent, exchange, trial.network, 3 - runs_axis, rng)
    x = RULES[trial.rule.name](x, each_step(), setting, **constants)
    optimum = np.expand_dims(trial.instance.optimum, runs_axis - 1)
    own, central = (x - optimum) ** 2, (descent.centre - optimum) ** 2
    return own.sum(axis=setting.axis).mean(axis=0), central.sum(axis=setting.axis - 1)
