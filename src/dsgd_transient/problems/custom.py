"""A user's own problem, tried in plain Python before it is compiled."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar, Literal

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.network import Network
from dsgd_transient.plugins import Plugin
from dsgd_transient.problems.instance import MAX_DIM, Instance, NamedProblem, Problem, Sample
from dsgd_transient.problems.models import SampledModel
from dsgd_transient.problems.newton import VectorMap, minimiser
from dsgd_transient.steps import Step

OPTIMUM_TOLERANCE = 1e-6
"""A given optimum that is this close, relative to its size, is refined. Any other is refused."""

DRAWN_NUMBERS = 10**6
"""About how many numbers stand in for a gradient's normal and uniform draws."""
FORWARD_STEP, CENTRAL_STEP = 1e-7, 1e-5
"""Relative steps of finite differences, near the best for double precision."""


class Custom(Plugin, NamedProblem):
    """The function `name` in `file`, which takes a network and a random generator and returns an `Instance`."""

    title: ClassVar[str] = "Own problem"
    kind: Literal["custom"]

    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        return checked(self.load(), network, rng)

    def described(self) -> str:
        return f"the problem “{self.name}” of {self.file.name}"


def checked(problem: Problem, network: Network, rng: np.random.Generator) -> Instance:
    """Catch what compiled code would not: an index out of range, an unwritten coordinate, a wrong optimum."""
    try:
        instance = well_formed(problem(network, rng), network.n)
        with np.errstate(over="ignore"):
            exactly = with_full_gradient(instance, rng) if instance.rows else None
        return with_excess(exactly or with_sampled_gradient(instance, network.n, rng), rng)
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        if "truth value" in str(error) or "scalar" in str(error):
            cause = "many runs advance at once, so its gradient must use np.where for `if`, and NumPy for math"
        raise InputError(f"the problem {getattr(problem, '__name__', problem)} cannot run: {cause}") from error


def well_formed(instance: Instance, n: int) -> Instance:
    if not isinstance(instance, Instance):
        raise InputError("it must return an Instance")
    if not isinstance(instance.step, Step):
        raise InputError("its step must be a Step, such as dt.Step(scale=3, offset=10)")
    optimum = np.array([] if instance.optimum is None else instance.optimum, float, ndmin=1)
    tables = [np.asarray(rows, float) for rows in instance.rows]
    start = np.asarray(instance.start, float)
    if not optimum.size and not (tables and start.ndim and start.shape[1:] != (1,)):
        raise InputError("it has no optimum. Give one; or give rows, and a start such as np.zeros(dim) to solve from")
    dim = len(optimum) or start.shape[-1]
    if optimum.ndim != 1 or not 1 <= max(dim, instance.uniforms) <= MAX_DIM:
        raise InputError(f"its optimum must be a vector, and it and uniforms at most {MAX_DIM:,} long")
    np.broadcast_to(start, (n, dim))
    if tables and (len(tables) != n or any(t.shape[1:] != tables[0].shape[1:] or not t.size for t in tables)):
        raise InputError(f"rows must hold {n} tables, one an agent, none empty and all as wide")
    if tables and (tables[0].ndim != 2 or tables[0].shape[1] > MAX_DIM):
        raise InputError(f"each table in rows must have two axes, and at most {MAX_DIM:,} columns")
    return replace(instance, optimum=optimum, rows=tables)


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


def with_full_gradient(instance: Instance, rng: np.random.Generator) -> Instance | None:
    """Check or find the optimum on all the rows, and add a model. None if only a sample can check the optimum."""
    given = instance.optimum
    guess = given if given.size else np.atleast_2d(instance.start).mean(axis=0)
    rows = AllRows(instance, len(guess), rng)
    require_written(rows.full_gradient(guess))
    optimum = rows.solved(guess) if not depends_on_draws(rows, guess, rng) else None
    if optimum is None:
        if given.size:
            return None
        raise InputError("its optimum cannot be found. Give it, or make the gradient smooth, and linear in its draws")
    if given.size and (miss := np.linalg.norm(optimum - given)) > OPTIMUM_TOLERANCE * size_of(optimum):
        worst = np.argmax(abs(optimum - given))
        raise InputError(
            f"its optimum is wrong: coordinate {worst} is {given[worst]:.9g}, but the full gradient vanishes at "
            f"{optimum[worst]:.9g}, {miss:.3g} away in all. "
            f"Correct it, or leave it out and give start=np.zeros({len(given)})"
        )
    model = DifferencedModel(rows, optimum, batch=1)
    facts = {"heterogeneity": model.heterogeneity, "noise": model.total_noise}
    return replace(
        instance,
        optimum=optimum,
        squared_gradient=lambda points: np.array([np.sum(rows.full_gradient(x) ** 2) for x in points]),
        model=partial(DifferencedModel, rows, optimum),
        facts=facts | instance.facts,
    )


def depends_on_draws(rows: AllRows, x: np.ndarray, rng: np.random.Generator) -> bool:
    if rows.repeats == 1:
        return False
    other = AllRows(rows.instance, rows.dim, rng)
    points = (x, x + size_of(x) * rows.probe[0])
    return any(
        np.linalg.norm(rows.full_gradient(point) - other.full_gradient(point)) > 1e-12 * rows.typical_gradient(point)
        for point in points
    )


def with_sampled_gradient(instance: Instance, n: int, rng: np.random.Generator) -> Instance:
    """Refuse an optimum at which the mean gradient is seven standard errors from zero."""
    means, variances, draws = gradient_moments(instance, n, rng)
    require_written(means)
    drift, slack = abs(means.sum(axis=0)), 7 * np.sqrt(variances.sum(axis=0) / draws) + 1e-9 * abs(means).sum(0)
    if (drift > slack).any():
        worst = np.argmax(drift - slack)
        raise InputError(
            f"its optimum is wrong: coordinate {worst} of the mean gradient there is {means[:, worst].mean():.3g}"
        )
    measured = {"heterogeneity": np.sum(means**2 - variances / draws), "noise": np.sum(variances)}
    return replace(instance, facts={key: max(0.0, value / n) for key, value in measured.items()} | instance.facts)


def gradient_moments(instance: Instance, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, int]:
    """Estimate the mean and variance of each agent's gradient at the optimum, from at least the draws returned."""
    dim = len(instance.optimum)
    least = int(np.clip(10**6 // (n * dim), 256, 20_000))
    means, variances = np.empty((2, n, dim))
    for agent in range(n):
        # Every row is taken equally often, so that a rare feature is not missed.
        table = instance.rows[agent] if instance.rows else np.empty((1, 0))
        row = np.tile(table.T, -(-least // len(table)))
        draws = row.shape[1]
        sample = Sample(rng.uniform(-1, 1, (instance.uniforms, draws)), rng.normal(size=(instance.normals, draws)), row)
        out = np.full((dim, draws), np.nan)
        x = np.broadcast_to(instance.optimum[:, None], out.shape)
        instance.gradient(out, x, agent, sample, *instance.parameters)
        means[agent], variances[agent] = out.mean(axis=1), out.var(axis=1)
    return means, variances, least


def require_written(gradients: np.ndarray) -> None:
    if not np.isfinite(gradients).all():
        raise InputError("its gradient leaves a coordinate of out unwritten, or not finite")


def with_excess(instance: Instance, rng: np.random.Generator) -> Instance:
    objective, optimum = instance.objective, instance.optimum
    if objective is None:
        return instance
    least = objective(optimum)
    if np.ndim(least) or not np.isfinite(least):
        raise InputError("its objective must take one point and return one finite number")

    def excess(points: np.ndarray) -> np.ndarray:
        return np.array([objective(point) - least for point in points])

    nudges = 1e-4 * size_of(optimum) * rng.normal(size=(4, len(optimum))) / np.sqrt(len(optimum))
    if excess(optimum + np.vstack([nudges, -nudges])).min() < -1e-12 * abs(least):
        raise InputError("its objective is not least at its optimum. It must be the mean of the agents' objectives")
    return replace(instance, excess=excess)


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
        columns = self.mean_hessian_products(np.eye(len(self.optimum)))
        return (columns + columns.T) / 2

    def mean_hessian_products(self, directions: np.ndarray) -> np.ndarray:
        return np.array(list(map(self.rows.hessian_at(self.optimum), directions)))

    def row_components(self, directions: np.ndarray) -> np.ndarray:
        return directions @ self.at_optimum

    def row_sums(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self.at_optimum.T

    def row_gradients(self, rows: np.ndarray) -> np.ndarray:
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


class FunctionProblem(Custom):
    """A problem that Python hands over as a function."""

    file: None = None  # type: ignore[assignment]
    function: Callable[..., Instance]

    def load(self) -> Callable[..., Instance]:
        return self.function

    def described(self) -> str:
        return f"the problem “{self.name}”"
