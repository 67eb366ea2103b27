"""What drives the mean error, in a basis whose first vector is the consensus."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dsgd_transient.model.trial import Trial

ROUNDING = 1e-13


class Sources(NamedTuple):
    """The mean is linear in these. Each has a row for each basis vector, and a column for each coordinate."""

    error: np.ndarray
    """X(0) − x*."""
    start: np.ndarray
    """X(0), at which some memory starts."""
    bias: np.ndarray
    """The gradients at x*."""
    optimum: np.ndarray
    """x*, to which a rule with weight decay responds."""
    ones: np.ndarray
    """For memory that starts at a constant."""


@dataclass(frozen=True)
class Coordinates:
    """The problem's coordinates, with those that behave alike carried once, and scaled to stand for all."""

    curvatures: np.ndarray
    """The distinct ones."""
    variances: np.ndarray
    """The gradient noise, summed over the coordinates of each curvature."""
    kinds: np.ndarray
    """The curvature of each column of the sources, as an index."""
    sources: Sources

    @classmethod
    def of(cls, trial: Trial, project: Callable[[np.ndarray], np.ndarray]) -> "Coordinates":
        """`project` turns values by agent into components in an orthonormal basis."""
        model, n = trial.oracle.linear, trial.network.n
        assert model is not None
        curvatures, chosen, counts = np.unique(model.curvatures, return_index=True, return_counts=True)
        variances = model.variance * counts
        if model.targets.ndim > 1:
            chosen, counts = np.arange(len(model.curvatures)), np.ones(len(model.curvatures), int)

        start = project(trial.start[:, chosen])
        bias = project(replace(model, pull=model.pull[chosen]).gradients)
        ones = np.zeros_like(start)
        ones[0] = n**0.5
        optimum = ones * trial.instance.optimum[chosen]
        error = start - optimum
        # Nothing damps a rounding error in the consensus, and one elsewhere would count as a disagreement at step 0.
        bias[0], size = 0, np.linalg.norm(start, axis=0)
        for values in (start, error):
            values *= abs(values) > ROUNDING * size
        sources = Sources(*(values * counts**0.5 for values in (error, start, bias, optimum, ones)))
        return cls(curvatures, variances, curvatures.searchsorted(model.curvatures[chosen]), sources)


def merged(sources: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Replace each group of items by a few columns with the same sums of products, which is all that squares see.

    This is Gram and Schmidt's process on all the groups at once. `sources` is (source, item), and the result is
    (source, group, column). An item of the quadratic's is a mode in a coordinate, and one column usually does.
    """
    order = groups.argsort(kind="stable")
    rest, groups = sources[:, order], groups[order]
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    columns = []
    for source, scale in enumerate(abs(sources).max(axis=1)):
        lengths = np.sqrt(np.add.reduceat(abs(rest[source]) ** 2, firsts))
        unit = rest[source] / np.where(lengths > ROUNDING * scale, lengths, np.inf)[groups]
        columns.append(np.add.reduceat(rest * unit.conj(), firsts, axis=1))
        rest = rest - columns[-1][:, groups] * unit
    result = np.stack(columns, axis=-1)
    used = result.any(axis=0)
    width = max(1, int(used.sum(axis=-1).max()))
    used_first = np.argsort(~used, axis=-1, kind="stable")[:, :width]
    return np.take_along_axis(result, used_first[None], axis=-1)


def reflected(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """Householder's reflection that takes the agents' consensus to the first coordinate, and back."""
    values = np.moveaxis(values, axis, -1)
    normal = np.full(values.shape[-1], values.shape[-1] ** -0.5)
    normal[0] -= 1
    return np.moveaxis(values - (values @ normal)[..., None] * (2 * normal / (normal @ normal)), -1, axis)
