"""How far a path is followed, and from where the agents' own Hessians are needed."""

from collections.abc import Callable

from dsgd_transient.analysis.prediction import predicted
from dsgd_transient.engines.approximate.path import Path, Point
from dsgd_transient.engines.approximate.strides import LAST_STEP, STRIDES_PER_OCTAVE
from dsgd_transient.model.estimates import Goal
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial

REACH = 64
"""A path is good from the closed form's K_T divided by this, or from earlier."""
OVERSHOOT = 4
FADED = 0.01
"""The share of the start and of any swing, below which they can no longer hide a rise in the ratio."""
STILL = 1e-3
"""A ratio's change over an octave."""


def guess(trial: Trial, goal: Goal) -> float:
    prediction = predicted(trial, goal.threshold)
    return prediction.total if prediction else 0.0


def earliest_stop(trial: Trial, goal: Goal, expected: float) -> float:
    """Before this, the ratio can be low for reasons that pass, such as agents that have not yet drifted apart."""
    return max(OVERSHOOT * expected, trial.earliest_stop, goal.horizon or 0)


def followed(trial: Trial, goal: Goal, progress: Callable[[int], None]) -> Path:
    """A path that covers the last crossing. It is begun again if the closed form put that far too late."""
    expected = guess(trial, goal)
    least = earliest_stop(trial, goal, expected)
    for reach in (expected / REACH, 0):
        path = Path(trial, goal.threshold, reach)
        while (point := path.advance()).step <= LAST_STEP:
            progress(point.step)
            if point.step >= least and point.shifts is not None and settled(trial, path.points, goal.threshold):
                break
        if not path.reach or above_since(path.points, 2 * path.reach, goal.threshold):
            break
    return path


def settled(trial: Trial, points: list[Point], threshold: float) -> bool:
    """Under a constant step the ratio is still. Otherwise it has long been below the threshold, and is not rising."""
    now, octave_ago = points[-1], points[-1 - STRIDES_PER_OCTAVE]
    climb = now.ratio / octave_ago.ratio - 1
    if octave_ago.start + octave_ago.swing > FADED:
        return False
    if not isinstance(trial.schedule, Decaying):
        return abs(climb) < STILL
    return climb < STILL and not above_since(points, now.step / OVERSHOOT, threshold)


def above_since(points: list[Point], step: float, threshold: float) -> bool:
    return any(point.ratio > threshold for point in points if point.step >= step)
