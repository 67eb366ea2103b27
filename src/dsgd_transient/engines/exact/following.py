"""From pieces to curves, and to the transient time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from dsgd_transient.engines.exact.pieces import COLUMNS, GaveUpError, Piece
from dsgd_transient.engines.exact.stopping import LAST_STEP, Ending, Settling
from dsgd_transient.model.curves import Curves, recorded_steps
from dsgd_transient.model.estimates import Estimate, Goal, Measurement
from dsgd_transient.model.metrics import METRICS
from dsgd_transient.model.trial import Trial

OVERSHOOT = 8
"""The errors are followed to this many times K_T, at least."""
UNDERFLOW = 1e-250
"""Near the end of floating point, below which SGD's error loses its digits."""

Progress = Callable[[int], None]


def as_curves(trial: Trial, steps: np.ndarray, errors: np.ndarray) -> Curves:
    columns = COLUMNS if METRICS[trial.metric].recorded else 3
    return trial.curves(steps, errors[None, :, :columns])


def curves_at(trial: Trial, pieces: Iterable[Piece], steps: np.ndarray, progress: Progress) -> Curves:
    """The errors at the given increasing steps. They are NaN after an overflow."""
    errors, done = np.full((len(steps), COLUMNS), np.nan), 0
    for piece in pieces:
        reached = int(steps.searchsorted(float(piece.last), side="right"))
        errors[done:reached] = piece.at(steps[done:reached])
        done = reached
        if done == len(steps) or not np.isfinite(piece.errors).all():
            break
        progress(piece.last)
    return as_curves(trial, steps, errors)


class Record:
    """The curves so far."""

    def __init__(self, trial: Trial, horizon: int | None) -> None:
        period = trial.network.mixing.period
        self.trial, self.marks, self.done = trial, recorded_steps(LAST_STEP, period), 0
        self.horizon = recorded_steps(horizon, period)[-1] if horizon else 0.0
        self.marks = np.union1d(self.marks, [self.horizon])
        self.parts: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, piece: Piece) -> None:
        reached = int(self.marks.searchsorted(float(piece.last), side="right"))
        marks, self.done = self.marks[self.done : reached], reached
        if len(marks):
            self.parts.append((marks, piece.at(marks)) if self.horizon in marks else piece.recorded(marks))

    @property
    def curves(self) -> Curves:
        steps, errors = map(np.concatenate, zip(*self.parts, strict=True))
        return as_curves(self.trial, steps, errors)


class LastCrossing:
    """Only the pieces from the last one seen above the threshold are searched, from the end, and only when asked."""

    def __init__(self, trial: Trial, threshold: float) -> None:
        columns = as_curves(trial, np.arange(COLUMNS), np.eye(COLUMNS))
        self.weights = columns.decentralized[0] - threshold * columns.centralized[0]
        self.period = trial.network.mixing.period
        self.unsearched: list[Piece] = []
        self.at_least = 0

    def add(self, piece: Piece) -> None:
        above = piece.steps[piece.errors @ self.weights > 0]
        if len(above):
            self.unsearched.clear()
            self.at_least = int(above[-1])
        self.unsearched.append(piece)

    def transient_time(self) -> int:
        while self.unsearched:
            if (above := self.unsearched.pop().last_above(self.weights)) is not None:
                self.at_least = above + self.period
                self.unsearched.clear()
        return self.at_least


def follow(trial: Trial, pieces: Iterator[Piece], goal: Goal, progress: Progress) -> Measurement:
    """Follow the errors until the ratio is known to stay on one side of the threshold, and on to the goal's horizon."""
    record, crossing = Record(trial, goal.horizon), LastCrossing(trial, goal.threshold)
    stopping, estimate, next_look, needed = Settling(trial, goal.threshold), None, 0.0, LAST_STEP
    unsettled = Estimate("not_reached", note="The ratio of the errors had not settled after 10⁴⁰ steps.")
    while True:
        try:
            record.add(piece := next(pieces))
        except GaveUpError as error:
            return Measurement(estimate or replace(unsettled, note=str(error)), record.curves)
        if as_curves(trial, piece.steps, piece.errors).diverged:
            return Measurement(Estimate("diverged"), record.curves)
        if estimate is None and piece.last > 0 and underflowed(trial, piece):
            before, needed = record.curves.between(0, piece.steps[0]), float(piece.last)
            estimate = conclusion(stopping.ending(before, final=True), crossing, before.steps[-1])
            estimate = estimate or Estimate.lost_in_rounding(record.curves, UNDERFLOW)
        if estimate is None:
            crossing.add(piece)
            if piece.last >= min(next_look, LAST_STEP):
                next_look, needed = 1.1 * piece.last, float(piece.last)
                estimate = conclusion(stopping.ending(record.curves), crossing, piece.last)
        if (estimate and piece.last >= record.horizon) or piece.last >= LAST_STEP:
            break
        progress(piece.last)
    return Measurement(estimate or unsettled, record.curves.between(0, max(needed, record.horizon)))


def conclusion(ending: Ending | None, crossing: LastCrossing, step: float) -> Estimate | None:
    if ending is None:
        return None
    if ending.never:
        return Estimate("never", note=ending.never)
    if step < OVERSHOOT * crossing.at_least or step < OVERSHOOT * crossing.transient_time():
        return None
    return Estimate.certain(crossing.transient_time())


def underflowed(trial: Trial, piece: Piece) -> bool:
    return bool(as_curves(trial, piece.steps, piece.errors).centralized[0, -1] < UNDERFLOW)
