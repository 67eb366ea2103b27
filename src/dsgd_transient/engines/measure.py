"""Run an engine until the transient time is known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dsgd_transient.analysis.crossing import Estimate, established, estimate, past_the_start
from dsgd_transient.model.curves import Curves, recorded_steps
from dsgd_transient.model.trial import Trial

if TYPE_CHECKING:
    from dsgd_transient.engines.simulation.runs import Runs

EXACT_OVERSHOOT = 8
EXACT_HORIZON = 1e40
UNPROVEN_HORIZON = 1e16
"""A user's rule may have a small bias, which shows only once SGD's error has sunk below it."""
CHECK_EVERY = 4
"""Recorded steps between two looks at the curves: every 9%."""


@dataclass(frozen=True)
class Measurement:
    estimate: Estimate
    curves: Curves


def measure_exact(trial: Trial, threshold: float, rest: Callable[[int], None] = lambda step: None) -> Measurement:
    """Follow the exact errors until the ratio has settled below the threshold."""
    from dsgd_transient.engines.exact.engine import pieces, require_exact

    require_exact(trial)
    n, gap = trial.network.n, trial.network.gap
    marks = recorded_steps(EXACT_HORIZON)
    errors = np.empty((1, len(marks), 3))
    value, next_look, settled = 0, 0.0, None
    for piece in pieces(trial):
        span = piece.span
        inside = slice(marks.searchsorted(float(span.first)), marks.searchsorted(float(span.last), side="right"))
        errors[0, inside] = span.at(marks[inside], piece.errors)
        curves = Curves(n, marks[: inside.stop], errors[:, : inside.stop])
        if curves.diverged or not np.isfinite(piece.errors).all():
            return Measurement(Estimate("diverged"), curves)
        if (above := span.last_positive(piece.errors @ [1, 1 / n, -threshold])) is not None:
            value, settled = above + 1, None
        if not settled and span.last >= max(EXACT_OVERSHOOT * value, next_look):
            next_look = 1.1 * span.last
            if past_the_start(curves, gap, trial.offset) and established(curves, threshold):
                settled = curves
        if span.last >= EXACT_HORIZON or (settled and (trial.rule.published or span.last >= UNPROVEN_HORIZON)):
            break
        rest(span.last)
    if value > span.last:
        return Measurement(Estimate("not_reached"), curves)
    return Measurement(Estimate("ok" if value else "no_transient", value, value, value), settled or curves)


def measure_simulated(runs: "Runs", threshold: float, rest: Callable[[int], None] = lambda step: None) -> Measurement:
    """Look at the curves at fixed steps, and stop at the first look that settles the matter.

    Runs that are already further on are cut back to that step. So the result does not depend on how far they came
    in an earlier, interrupted or separate job.
    """
    trial = runs.trial
    for step in looks(runs.marks):
        for _ in runs.advance(step):
            rest(runs.done)
        curves = runs.curves(step)
        if curves.diverged:
            return Measurement(Estimate("diverged"), curves)
        if past_the_start(curves, trial.network.gap, trial.offset) and established(curves, threshold):
            return Measurement(estimate(curves, threshold), curves)
    return Measurement(Estimate("not_reached"), curves)


def looks(marks: np.ndarray) -> Iterator[int]:
    yield from (int(step) for step in marks[:-1:CHECK_EVERY] if step >= 256)
    yield int(marks[-1])
