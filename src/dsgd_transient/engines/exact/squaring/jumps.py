"""What a number of steps does to the moments, and how errors are read off them.

The state falls into independent blocks. Each array runs over (…, block, row, column). A block's state is the agents'
or one mode's x − x*, followed by the memory. Its mean has a column for each coordinate that behaves differently.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

BATCH_BYTES = 2**25
"""Small blocks are handled many at a time, for speed, and large ones singly, for memory."""


class Moments(NamedTuple):
    means: np.ndarray
    covariances: np.ndarray


class Jump(NamedTuple):
    """m ↦ P m + `push` and C ↦ P C Pᴴ + `noise`. `change` is P − I, since P itself would round a slow decay away."""

    change: np.ndarray
    push: np.ndarray
    noise: np.ndarray

    @property
    def carry(self) -> np.ndarray:
        return self.change + np.eye(self.change.shape[-1])

    def of(self, moments: Moments) -> Moments:
        return carried(self.carry, self.push, self.noise, moments)

    def then(self, later: "Jump") -> "Jump":
        change = self.change + later.change + product(later.change, self.change)
        return Jump(change, *later.of(Moments(self.push, self.noise)))


class Readout(NamedTuple):
    """The squares of x − x*, averaged over the period to come, as a function of the state z at its start.

    They are E[zᴴ·`quadratic`·z + 2 Re `linear`ᴴz] + `constant`. An axis after the block's has the consensus part of the
    squares, and the rest.
    """

    quadratic: np.ndarray
    linear: np.ndarray
    constant: np.ndarray

    @classmethod
    def after(cls, jump: Jump, parts: np.ndarray) -> "Readout":
        """The squares at the end of a jump. `parts` marks the rows of x that belong to each part."""
        rows = parts.shape[-1]
        carry, push = jump.carry[..., None, :rows, :], jump.push[..., None, :rows, :]
        weighted = adjoint(parts[..., None] * carry)
        constant = squares(Moments(jump.push, jump.noise), parts)
        return cls(product(weighted, carry), product(weighted, push), constant)

    def of(self, moments: Moments) -> np.ndarray:
        means = moments.means
        second_moments = moments.covariances + product(means, adjoint(means))
        return inner(self.quadratic, second_moments) + 2 * inner(self.linear, means) + self.constant


Arrays = TypeVar("Arrays", Moments, Jump, Readout)


def carried(carry: np.ndarray, push: np.ndarray, noise: np.ndarray, moments: Moments) -> Moments:
    covariances = product(product(carry, moments.covariances), adjoint(carry))
    return Moments(product(carry, moments.means) + push, covariances + noise)


def squares(moments: Moments, parts: np.ndarray) -> np.ndarray:
    """E|x − x*|², by block and part."""
    rows = parts.shape[-1]
    variances = moments.covariances.diagonal(axis1=-2, axis2=-1)[..., :rows].real
    by_row = variances + (abs(moments.means[..., :rows, :]) ** 2).sum(axis=-1)
    return by_row * parts[..., 0] if rows == 1 else np.einsum("...br,bpr->...bp", by_row, parts)


def inner(forms: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.einsum("...pij,...ij->...p", forms.conj(), values).real


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`. For many tiny matrices `*` is ten times faster, where it is the same."""
    return left * right if left.shape[-1] == 1 else left @ right


def adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.mT.conj()


def picked(arrays: Arrays, index: Any) -> Arrays:
    """Index each of the arrays alike."""
    return type(arrays)(*(array[index] for array in arrays))


def joined(batches: list[Arrays]) -> Arrays:
    return batches[0] if len(batches) == 1 else type(batches[0])(*map(np.concatenate, zip(*batches, strict=True)))


def stacked(states: list[Moments]) -> Moments:
    return Moments(*map(np.array, zip(*states, strict=True)))


def batches(count: int, like: Moments) -> Iterator[slice]:
    """Split `count` items, each about as large as the moments `like`."""
    size = max(1, BATCH_BYTES // sum(array.nbytes for array in like))
    return (slice(first, first + size) for first in range(0, count, size))
