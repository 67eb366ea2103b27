"""A user's own problem, tried in plain Python before it is compiled."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.network import Network
from dsgd_transient.plugins import Plugin
from dsgd_transient.problems.instance import MAX_DIM, Instance, Problem, Sample
from dsgd_transient.problems.record import NamedProblem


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
        instance = problem(network, rng)
        if not isinstance(instance, Instance):
            raise InputError("it must return an Instance")
        instance = replace(
            instance,
            optimum=np.array(instance.optimum, float, ndmin=1),
            rows=[np.asarray(rows, float) for rows in instance.rows],
        )
        check_shapes(instance, network.n)
        means, variances, draws = gradient_moments(instance, network.n, rng)
        if not np.isfinite(means).all():
            raise InputError("its gradient leaves a coordinate of out unwritten, or not finite")
        drift, slack = abs(means.sum(axis=0)), 7 * np.sqrt(variances.sum(axis=0) / draws) + 1e-9 * abs(means).sum(0)
        if (drift > slack).any():
            worst = np.argmax(drift - slack)
            raise InputError(
                f"its optimum is wrong: coordinate {worst} of the mean gradient there is {means[:, worst].mean():.3g}"
            )
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        if "truth value" in str(error) or "scalar" in str(error):
            cause = "many runs advance at once, so its gradient must use np.where for `if`, and NumPy for math"
        raise InputError(f"the problem {getattr(problem, '__name__', problem)} cannot run: {cause}") from error
    measured = {"heterogeneity": np.sum(means**2 - variances / draws), "noise": np.sum(variances)}
    return replace(
        instance, facts={key: max(0.0, value / network.n) for key, value in measured.items()} | instance.facts
    )


def check_shapes(instance: Instance, n: int) -> None:
    if instance.optimum.ndim != 1 or not 1 <= max(len(instance.optimum), instance.uniforms) <= MAX_DIM:
        raise InputError(f"its optimum must be a vector, and it and uniforms at most {MAX_DIM:,} long")
    np.broadcast_to(instance.start, (n, len(instance.optimum)))
    tables = instance.rows
    if tables and (len(tables) != n or any(t.shape[1:] != tables[0].shape[1:] or not t.size for t in tables)):
        raise InputError(f"rows must hold {n} tables, one an agent, none empty and all as wide")
    if tables and (tables[0].ndim != 2 or tables[0].shape[1] > MAX_DIM):
        raise InputError(f"each table in rows must have two axes, and at most {MAX_DIM:,} columns")


def gradient_moments(instance: Instance, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, int]:
    """Estimate the mean and variance of each agent's gradient at the optimum."""
    dim = len(instance.optimum)
    draws = int(np.clip(10**6 // (n * dim), 256, 20_000))
    x = np.broadcast_to(instance.optimum[:, None], (dim, draws))
    means, variances = np.empty((2, n, dim))
    for agent in range(n):
        row = rng.choice(instance.rows[agent], draws).T if instance.rows else np.empty((0, draws))
        sample = Sample(rng.uniform(-1, 1, (instance.uniforms, draws)), rng.normal(size=(instance.normals, draws)), row)
        out = np.full((dim, draws), np.nan)
        instance.gradient(out, x, agent, sample, *instance.parameters)
        means[agent], variances[agent] = out.mean(axis=1), out.var(axis=1)
    return means, variances, draws
