"""Second moments under the mean Hessian, on a small table of decays and curvatures."""

import math
from typing import NamedTuple

import numpy as np

from dsgd_transient.analysis.prediction import outer, paired
from dsgd_transient.engines.approximate.modes import Modes, eigenspaces
from dsgd_transient.engines.approximate.strides import Stride

SPACING = 0.35
"""Between the table's entries, in the logarithm. Cubic interpolation of 1/x is then within 0.1%."""


class Squares(NamedTuple):
    """Three second moments of x."""

    noise: np.ndarray
    """Its variance."""
    start: np.ndarray
    """What is left of the starting error."""
    swing: np.ndarray
    """The square of any oscillation that the b_i set off, and that the strides of the mean have smoothed away."""


class Spread:
    """A second moment S changes in a step as (I + A)·S·(I + A)ᵀ + force, where A includes the curvature.

    Per unit of its cause it depends only on the decay and the curvature, and smoothly. Row 0 is the consensus.
    """

    def __init__(self, modes: Modes) -> None:
        self.modes, others = modes, modes.decays[1:]
        odds, self.to_modes = interpolation(others / (2 - others))
        self.decays = np.append(0, 2 * odds / (1 + odds))
        self.curvatures, self.to_axes = interpolation(modes.model.curvatures)

        size, shape = modes.form.size, (len(self.decays), len(self.curvatures))
        self.last = np.zeros((*shape, size**2, len(Squares._fields)))
        self.last[..., 1] = outer(modes.form.start, modes.form.start)
        self.before = self.last
        self.lags = (np.zeros((*shape, size)),) * 2
        """The last two means of a state that starts at 0, under a unit gradient."""

        self.causes = Squares(modes.noise, modes.start_errors**2, modes.pulls**2)
        self.cause_tables = [self.to_modes.T @ cause[1:] @ self.to_axes for cause in self.causes]

    def closed_loop(self, step_size: float) -> tuple[np.ndarray, np.ndarray]:
        """A and B on the table."""
        changes, gains = self.modes.matrices(step_size, self.decays)
        changes = np.repeat(changes[:, None], len(self.curvatures), axis=1)
        gains = np.broadcast_to(gains[:, None, :, 0], changes.shape[:-1])
        changes[..., 0] += gains * self.curvatures[:, None]
        return changes, gains

    def advance(self, stride: Stride) -> None:
        changes, gains = self.closed_loop(stride.step_size)
        past = stride.past(self.last, self.before)
        past[..., 2] += self.smoothed_away(stride, changes, gains)
        pairs = paired(changes)
        known = past + pairs @ past
        known[..., 0] += outer(gains, gains)
        self.last, self.before = solved(stride.system(pairs), known), self.last

    def smoothed_away(self, stride: Stride, changes: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Advance the lags. Return the parabola through their squares, less the square of their parabola."""
        past = stride.past(*self.lags)[..., None]
        new = solved(stride.system(changes), past + changes @ past + gains[..., None])[..., 0]
        last, before = (lag - new for lag in self.lags)
        self.lags = (new, self.lags[0])
        shift = stride.past(last, before)
        return stride.past(outer(last, last), outer(before, before)) - outer(shift, shift)

    @property
    def tables(self) -> Squares:
        return Squares(*np.moveaxis(self.last[:, :, 0], -1, 0))

    def totals(self) -> Squares:
        """Each as `Modes.totals` would sum it."""
        return Squares(
            *(
                np.append(cause[0] * (self.to_axes @ table[0]) / self.modes.model.n, np.vdot(weights, table[1:]))
                for cause, weights, table in zip(self.causes, self.cause_tables, self.tables, strict=True)
            )
        )

    def spread_out(self, table: np.ndarray) -> np.ndarray:
        """A table's values by mode and axis."""
        return np.vstack([table[:1], self.to_modes @ table[1:]]) @ self.to_axes.T


def solved(systems: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For a rule without memory, dividing is many times faster than LAPACK."""
    return known / systems if systems.shape[-1] == 1 else np.linalg.solve(systems, known)


def interpolation(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few nodes, and the matrix that takes a smooth function from them to the positive `values`."""
    distinct, position = eigenspaces(values)
    count = max(4, 1 + math.ceil(np.log(distinct[-1] / distinct[0]) / SPACING)) if len(values) else 0
    if len(distinct) <= count:
        return distinct, np.eye(len(distinct))[position]
    places = (count - 1) * np.log(values / distinct[0]) / np.log1p((distinct[-1] - distinct[0]) / distinct[0])
    first = np.clip(places.astype(int) - 1, 0, count - 4)
    cubics = np.vander(places - first, 4) @ np.linalg.inv(np.vander(np.arange(4), 4))
    matrix = np.zeros((len(values), count))
    np.put_along_axis(matrix, first[:, None] + np.arange(4), cubics, axis=1)
    return np.geomspace(distinct[0], distinct[-1], count), matrix
