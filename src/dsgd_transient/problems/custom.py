"""A user's own problem, tried in plain Python before it is compiled."""

from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.model.schedules import Step
from dsgd_transient.networks.network import Network
from dsgd_transient.plugins import Plugin
from dsgd_transient.problems.instance import MAX_DIM, Instance, Problem, Sample
from dsgd_transient.problems.own_rows import AllRows, DifferencedModel, size_of
from dsgd_transient.problems.record import NamedProblem

OPTIMUM_TOLERANCE = 1e-6
"""A given optimum that is this close, relative to its size, is refined. Any other is refused."""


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
        model=partial(DifferencedModel, rows, optimum) if model.diagonalised else None,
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
