"""The eigenvectors of the mean Hessian H̄: all of them, or for wide data a few hundred from block Lanczos."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MAX_LANCZOS_STEPS = 40
LANCZOS_TOLERANCE = 2e-3
"""The iteration stops when a step changes the quadrature of zᵀH̄⁻²z by less than this share."""
CONVERGED = 0.05
"""A Ritz vector counts as an eigenvector if its residual is below this share of its distance from the least value."""


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    """The *axes* on which the engines hold an error, with a curvature each. Lengths are the same on them.

    A partial basis Q gives x the components (Qᵀx, x − QQᵀx). The second part has one curvature for all its
    coordinates, the least, so a recursion that is diagonal on the axes keeps it orthogonal to Q.
    """

    curvatures: np.ndarray
    vectors: np.ndarray | None = None
    """As columns. None stands for the identity."""

    @property
    def complete(self) -> bool:
        return self.vectors is None or self.vectors.shape[1] == len(self.curvatures)

    def project(self, rows: np.ndarray) -> np.ndarray:
        if self.vectors is None:
            return rows
        along = rows @ self.vectors
        return along if self.complete else np.concatenate([along, rows - along @ self.vectors.T], axis=-1)

    def expand(self, components: np.ndarray) -> np.ndarray:
        if self.vectors is None:
            return components
        along, rest = np.split(components, [self.vectors.shape[1]], axis=-1)
        return along @ self.vectors.T if self.complete else along @ self.vectors.T + rest


class RitzPairs(NamedTuple):
    values: np.ndarray
    vectors: np.ndarray
    """As columns."""
    weights: np.ndarray
    """The mean square of the starting vectors on each. Σ weights·f(values) is Gauss's quadrature of their zᵀf(H̄)z."""
    converged: np.ndarray


def block_lanczos(product: Callable[[np.ndarray], np.ndarray], starts: np.ndarray) -> RitzPairs:
    """Rayleigh–Ritz on the Krylov space of the rows `starts`, with full reorthogonalisation. `product` takes rows."""
    basis = block = orthonormal_rows(starts, np.linalg.norm(starts))
    coordinates, projected, last = starts @ block.T, np.zeros((0, 0)), np.inf
    for _ in range(MAX_LANCZOS_STEPS):
        images = product(block)
        overlaps = images @ basis.T
        projected = np.pad(projected, (0, len(block)))
        projected[-len(block) :] = overlaps
        values, rotation = np.linalg.eigh(projected)
        weights = np.mean((coordinates @ rotation[: coordinates.shape[1]]) ** 2, axis=0)
        residuals = images - overlaps @ basis
        residuals -= residuals @ basis.T @ basis
        following, quadrature = orthonormal_rows(residuals, values[-1]), np.sum(weights / values**2)
        if not len(following) or abs(quadrature / last - 1) < LANCZOS_TOLERANCE:
            break
        basis, block, last = np.vstack([basis, following]), following, quadrature
    lengths = np.linalg.norm(following @ residuals.T @ rotation[len(values) - len(residuals) :], axis=0)
    converged = lengths <= CONVERGED * (values - values[0])
    return RitzPairs(values, basis[: len(values)].T @ rotation, weights, converged)


def orthonormal_rows(rows: np.ndarray, scale: float) -> np.ndarray:
    """A basis of their span, without the directions in which they are negligible beside `scale`."""
    squares, rotation = np.linalg.eigh(rows @ rows.T)
    kept = squares > 1e-10 * scale**2
    return (rotation[:, kept] / np.sqrt(squares[kept])).T @ rows
