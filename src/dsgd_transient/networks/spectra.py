"""Eigenvalues and eigenvectors of a mixing matrix W.

They are held as the eigenvalues δ = 1 − λ of the Laplacian I − W, called `deltas` in formulas. On a large ring λ is
within 10⁻⁷ of 1, so δ is what has to be accurate. Mode 0 is always the consensus, with δ exactly 0.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np


def _probe(n: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(n)


def top_direction(form: np.ndarray) -> tuple[float, np.ndarray]:
    """The largest eigenvalue of a positive semidefinite matrix that takes 1 to 0, and an eigenvector with mean 0."""
    values, vectors = np.linalg.eigh(form)
    top = vectors[:, np.isclose(values, values[-1], rtol=1e-7, atol=1e-20)]
    vector = top @ (top.T @ _probe(len(form)))
    vector -= vector.mean()
    return float(values[-1]), vector / np.linalg.norm(vector)


class Spectrum(ABC):
    laplacian_eigenvalues: np.ndarray

    @abstractmethod
    def project(self, values: np.ndarray) -> np.ndarray:
        """Turn values by agent (axis 0) into components by mode."""

    @abstractmethod
    def expand(self, components: np.ndarray) -> np.ndarray:
        """Undo `project`."""

    @abstractmethod
    def variances(self, by_agent: np.ndarray) -> np.ndarray:
        """The variances of the modes' components, if the agents' values are independent with these variances."""

    def slowest_vector(self) -> np.ndarray:
        """A unit eigenvector of λ₂."""
        return self.direction(
            np.isclose(self.laplacian_eigenvalues, self.laplacian_eigenvalues[1:].min(), rtol=1e-7, atol=0)
        )

    def direction(self, modes: np.ndarray) -> np.ndarray:
        """A unit vector in the span of the marked modes, the same whichever basis of it the solver returned."""
        vector = self.expand(self.project(_probe(len(modes))) * modes)
        return vector / np.linalg.norm(vector)


class DenseSpectrum(Spectrum):
    def __init__(self, laplacian: np.ndarray) -> None:
        self.laplacian_eigenvalues, self.vectors = np.linalg.eigh(laplacian)
        # Left to rounding, heterogeneity would leak into the consensus mode, where nothing damps it.
        self.vectors -= self.vectors.mean(axis=0)
        self.laplacian_eigenvalues[0], self.vectors[:, 0] = 0, len(laplacian) ** -0.5

    def project(self, values: np.ndarray) -> np.ndarray:
        return self.vectors.T @ values

    def expand(self, components: np.ndarray) -> np.ndarray:
        return self.vectors @ components

    def variances(self, by_agent: np.ndarray) -> np.ndarray:
        return (self.vectors**2).T @ by_agent


class CyclicSpectrum(Spectrum):
    """On a product of cycles the eigenvectors are Fourier modes, whatever the weights.

    These are Hartley's real ones.
    """

    def __init__(self, cycles: tuple[int, ...], neighbours: np.ndarray, weights: np.ndarray) -> None:
        """`neighbours` and `weights` are those of agent 0."""
        self.cycles, self.neighbours, self.weights = cycles, neighbours, weights
        fourier_modes = np.indices(cycles).reshape(len(cycles), -1)
        self.laplacian_eigenvalues = np.zeros(fourier_modes.shape[1])
        period = cycles[0]
        for neighbour, weight in zip(neighbours, weights, strict=True):
            phase = fourier_modes[:, neighbour] @ fourier_modes % period
            self.laplacian_eigenvalues += 2 * weight * np.sin(np.pi / period * np.minimum(phase, period - phase)) ** 2

    @cached_property
    def complex_eigenvalues(self) -> np.ndarray:
        """On one cycle, 1 − λ for the Fourier modes. Where links are one-way, `deltas` is only its real part."""
        column = np.zeros(len(self.laplacian_eigenvalues))
        column[self.neighbours] = self.weights
        return self.laplacian_eigenvalues - 1j * np.fft.fft(column).imag

    def project(self, values: np.ndarray) -> np.ndarray:
        n = len(self.laplacian_eigenvalues)
        if n <= 512 and values.size > 2048 * n:  # On wide data a product with the matrix is quicker than the FFT.
            return self.project(np.eye(n)) @ values
        fourier_modes = np.fft.fftn(
            values.reshape(self.cycles + values.shape[1:]), axes=range(len(self.cycles)), norm="ortho"
        )
        return (fourier_modes.real - fourier_modes.imag).reshape(values.shape)

    def expand(self, components: np.ndarray) -> np.ndarray:
        return self.project(components)  # Hartley's transform is its own inverse.

    def variances(self, by_agent: np.ndarray) -> np.ndarray:
        """Averaged over the Fourier modes of one eigenvalue, which together weigh all agents alike."""
        return np.broadcast_to(by_agent.mean(axis=0), by_agent.shape)
