"""The estimator, against a bootstrap that takes one resample at a time."""

from collections.abc import Iterator

import numpy as np

from benchmarks.timing import Row, seconds
from dsgd_transient.engines.simulation import estimator as crossing
from dsgd_transient.trials.curves import Curves, Errors, log_grid
from dsgd_transient.trials.metrics import METRICS


def looped_bootstrap(curves: Curves) -> None:
    rng, smooth = np.random.default_rng(0), crossing.smoother(curves.steps, crossing.BANDWIDTHS[0])
    decentralized, centralized = curves.decentralized, curves.centralized
    for _ in range(crossing.RESAMPLES):
        picks = rng.integers(len(centralized), size=len(centralized))
        ratio = crossing.log_ratio(decentralized[picks].mean(axis=0), centralized[picks].mean(axis=0))
        crossing.last_crossings(curves.steps, (smooth @ ratio - np.log(2))[None])


def estimator(runs: int) -> Row:
    steps = log_grid(10**6)
    noise = np.random.default_rng(0).chisquare(10, (runs, len(steps), 1))
    curves = Curves(
        1,
        steps,
        Errors.of(noise * np.column_stack([1 + 0 * steps, 5e5 / (steps + 1), 1 + 0 * steps]), METRICS["agents"], 1),
    )
    took, other = seconds(lambda: crossing.estimate(curves, 2), 3), seconds(lambda: looped_bootstrap(curves))
    return Row(f"estimate from {runs:,} runs, against a loop", f"{took:.3f} s", f"{other:.3f} s", other / took)


def rows() -> Iterator[Row]:
    yield from map(estimator, (200, 2000))
