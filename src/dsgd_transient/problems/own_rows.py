"""A user's gradient, run in plain Python on all the rows at once: its full gradient, optimum and model."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from dsgd_transient.problems.instance import Instance, Sample
from dsgd_transient.problems.newton import VectorMap, minimiser
from dsgd_transient.problems.sampled import SampledModel

DRAWN_NUMBERS = 10**6
"""About how many numbers stand in for a gradient's normal and uniform draws."""
FORWARD_STEP, CENTRAL_STEP = 1e-7, 1e-5
"""Relative steps of finite differences, near the best for double precision."""


class AllRows:
    """If the gradient also takes draws, the rows are repeated, with fixed draws in pairs of opposite sign.

    The mean is then still exact if the gradient is linear in the draws, as with additive noise.
    """

    def __init__(self, instance: Instance, dim: int, rng: np.random.Generator) -> None:
        self.instance, self.dim = instance, dim
        rows, draws = np.concatenate(instance.rows), instance.uniforms + instance.normals
        self.repeats = 2 * max(1, DRAWN_NUMBERS // (2 * len(rows) * (dim + draws + rows.shape[1]))) if draws else 1
        self.sizes = self.repeats * np.array([len(table) for table in instance.rows])
        self.firsts = np.cumsum(self.sizes) - self.sizes
        self.owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        self.shares = 1 / (len(self.sizes) * self.sizes[self.owners])

        pairs = len(self.owners) // 2
        uniform, normal = rng.uniform(-1, 1, (instance.uniforms, pairs)), rng.normal(size=(instance.normals, pairs))
        self.sample = Sample(with_opposites(uniform), with_opposites(normal), np.repeat(rows.T, self.repeats, axis=1))

        # One call for all agents is far quicker, but only some gradients can take an array for `agent`.
        self.probe = rng.normal(size=(len(self.sizes), dim))
        expected, self.takes_all_agents = self.agent_by_agent(self.probe), False
        with suppress(Exception):
            self.takes_all_agents = np.allclose(self.at_once(self.probe), expected, rtol=1e-12, atol=0)

    def agent_by_agent(self, points: np.ndarray) -> np.ndarray:
        out = np.full((self.dim, len(self.owners)), np.nan)
        for agent, x in enumerate(np.broadcast_to(points, (len(self.sizes), self.dim))):
            own = slice(self.firsts[agent], self.firsts[agent] + self.sizes[agent])
            lanes = np.broadcast_to(x[:, None], (self.dim, self.sizes[agent]))
            sample = Sample(*(part[:, own] for part in self.sample))
            self.instance.gradient(out[:, own], lanes, agent, sample, *self.instance.parameters)
        return out

    def at_once(self, points: np.ndarray) -> np.ndarray:
        out = np.full((self.dim, len(self.owners)), np.nan)
        x = np.broadcast_to(points[:, None], out.shape) if points.ndim == 1 else np.repeat(points.T, self.sizes, axis=1)
        self.instance.gradient(out, x, self.owners, self.sample, *self.instance.parameters)
        return out

    def gradients(self, points: np.ndarray) -> np.ndarray:
        """A column for each row: its gradient at one point, or at its own agent's."""
        return self.at_once(points) if self.takes_all_agents else self.agent_by_agent(points)

    def by_agent(self, values: np.ndarray) -> np.ndarray:
        """From a column for each row, to a row for each agent that holds their mean."""
        return (np.add.reduceat(values, self.firsts, axis=-1) / self.sizes).T

    def full_gradient(self, x: np.ndarray) -> np.ndarray:
        return self.gradients(x) @ self.shares

    def typical_gradient(self, x: np.ndarray) -> float:
        """The root mean square of the rows' gradients."""
        return float(np.sqrt(np.sum(self.gradients(x) ** 2, axis=0) @ self.shares))

    def hessian_at(self, x: np.ndarray) -> VectorMap:
        here, reach = self.full_gradient(x), FORWARD_STEP * size_of(x)

        def product(direction: np.ndarray) -> np.ndarray:
            length = reach / (np.linalg.norm(direction) or 1)
            return (self.full_gradient(x + length * direction) - here) / length

        return product

    def solved(self, start: np.ndarray) -> np.ndarray | None:
        """The point where the full gradient vanishes. None if there is none to be found, as at a kink."""
        typical = max(self.typical_gradient(start), self.typical_gradient(np.zeros(self.dim)))
        if np.linalg.norm(self.full_gradient(start)) <= 1e-13 * typical:
            return start
        x = minimiser(self.full_gradient, self.hessian_at, start, typical)
        return x if np.linalg.norm(self.full_gradient(x)) <= 1e-11 * typical else None


def with_opposites(draws: np.ndarray) -> np.ndarray:
    """Each column, followed by its negative."""
    return np.stack([draws, -draws], axis=-1).reshape(len(draws), 2 * draws.shape[1])


def size_of(x: np.ndarray) -> float:
    """The scale for finite differences at x. A point that is 0 but for rounding has none of its own."""
    return max(float(np.linalg.norm(x)), 0.01)


class DifferencedModel(SampledModel):
    """The Hessians come from differences of the gradient. H̄ takes one pass over the rows for each coordinate."""

    def __init__(self, rows: AllRows, optimum: np.ndarray, batch: int) -> None:
        super().__init__(optimum, rows.sizes, batch)
        self.rows = rows

    @cached_property
    def at_optimum(self) -> np.ndarray:
        return self.rows.gradients(self.optimum)

    def mean_hessian(self) -> np.ndarray:
        product = self.rows.hessian_at(self.optimum)
        columns = np.array([product(unit) for unit in np.eye(len(self.optimum))])
        return (columns + columns.T) / 2

    def row_gradients(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.at_optimum[:, rows].T

    def hessian_products(self, directions: np.ndarray) -> np.ndarray:
        norms = np.linalg.norm(directions, axis=1, keepdims=True)
        lengths = CENTRAL_STEP * size_of(self.optimum) / np.where(norms > 0, norms, 1)
        ahead, behind = (self.mean_gradients(self.optimum + sign * lengths * directions) for sign in (1, -1))
        return (ahead - behind) / (2 * lengths)

    def mean_gradients(self, points: np.ndarray) -> np.ndarray:
        return self.rows.by_agent(self.rows.gradients(points))

    def noise_at(self, points: np.ndarray) -> np.ndarray:
        gradients = self.rows.gradients(points)
        deviations = gradients - np.repeat(self.rows.by_agent(gradients).T, self.sizes, axis=1)
        return self.rows.by_agent(np.sum(deviations**2, axis=0)) / self.batch
