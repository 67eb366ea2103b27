"""The approximate engine and the closed form against exact values, on seeded random cases that are made awkward.

`python -m benchmarks.trials [CASES [FIRST_SEED]]` fails if an answer misses its promise.
"""

import sys
from collections import Counter
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy.linalg import block_diag

import dsgd_transient as dt
from dsgd_transient.algorithms.rule import Interpreter
from dsgd_transient.trials.trial import Trial

RULES = ["dsgd", "dsgd", "dgd", "dgd", "momentum", "sgp", "edas", "extra", "dsgt", "push_pull", "dsmt"]
PROMISES = {"approximate": 0.05, "predict": 0.2}
MOST_STEPS = 400_000
"""Least squares is checked step by step, so a longer transient is passed over."""


class Drawn(NamedTuple):
    problem: Any
    network: dt.Network
    settings: dict[str, Any]


def drawn(seed: int) -> Drawn:
    rng = np.random.default_rng(seed)

    def one_of(*choices: Any) -> Any:
        return choices[rng.integers(len(choices))]

    kind = one_of("least squares", "least squares", "quadratic", "quadratic", "ridge")
    n = one_of(4, 6, 8, 10) if kind == "least squares" else one_of(6, 12, 25, 40, 64)
    graph = one_of(nx.cycle_graph(n), nx.path_graph(n), nx.star_graph(n - 1), nx.lollipop_graph(n // 2, n - n // 2))
    settings = {"algorithm": one_of(*RULES), "metric": one_of("agents", "agents", "agents", "average", "objective")}
    settings |= one_of({}, {}, {"threshold": 1.2}, {"threshold": 5}, {"batch": 8}, {"gossip_rounds": 2})
    if kind == "quadratic":
        problem: Any = dt.Quadratic(
            curvatures=one_of([1], [1, 3]),
            placement=one_of("slowest", "ordered", "random", "identical"),
            curvature_spread=one_of(0, 0.3, 0.9),
            noise_variance=one_of(1e-4, 1, 1, 100),
        )
        settings |= one_of({}, {}, {"step": {"theta": one_of(0.7, 1.001, 1.2, 2, 10)}}, {"step": {"power": 0.8}})
    elif kind == "ridge":
        problem = dt.Ridge(dim=one_of(1, 10), penalty=one_of(0.01, 1), placement=one_of("ordered", "random"))
        graph = graph if n < 40 else nx.cycle_graph(n // 2)
    else:
        rows = n * one_of(2, 2, 3, 10)
        features = rng.standard_t(one_of(2, 30), size=(rows, one_of(1, 2)))
        labels = features.sum(axis=1) + one_of(0.1, 1) * rng.standard_t(one_of(2, 30), size=rows)
        features[rng.integers(rows)] *= one_of(1, 1, 10)
        split, penalty = one_of("random", "by_label", "dirichlet"), one_of(0.01, 0.1, 1)
        problem = dt.LeastSquares(data=(features, labels), split=split, penalty=penalty, scale=one_of(True, False))
    return Drawn(problem, dt.network(graph), settings)


def least_squares_time(case: Drawn, steps: int) -> float:
    """K_T from the second moments of the whole state, one step at a time. It is infinite if it exceeds `steps`/2.

    With z = (state, 1), a step is z⁺ = (A + αB)z + α·G·noise. Each row's gradient is linear in z, so the noise's
    covariance is linear in E[zzᵀ].
    """
    settings = dict(case.settings)
    threshold = settings.pop("threshold", 2)
    trial = Trial.of(case.problem, case.network, **settings)
    n, dim, optimum, penalty = trial.network.n, trial.rule.dim, trial.instance.optimum, case.problem.penalty
    # A row's gradient is this matrix times (x, 1).
    by_row = [rows[:, :-1, None] * (rows * np.append(np.ones(dim), -1))[:, None] for rows in trial.instance.rows]
    by_row = [each + penalty * np.eye(dim, dim + 1) for each in by_row]
    means = np.array([each.mean(axis=0) for each in by_row])
    spreads = np.array([np.einsum("rap,rbq->abpq", e - m, e - m) / len(e) for e, m in zip(by_row, means, strict=True)])
    spreads /= trial.oracle.batch
    weight = means[:, :, :-1].mean(axis=0) / 2 if trial.metric.name == "objective" else np.eye(dim)

    def errors(rule: Any, matrix: Any, metric: str) -> np.ndarray:
        moving = [index for index, start in enumerate(rule.starts) if start in ("x", 0)]
        size = len(moving) * n * dim + 1
        *parts, noise = np.split(np.delete(np.eye(size + n * dim), size - 1, axis=0), len(moving) + 1)
        one = np.eye(size + n * dim)[size - 1]
        gradient = block_diag(*means[:, :, :-1]) @ parts[0] + np.outer(means[:, :, -1], one) + noise

        def step_matrix(step: float) -> np.ndarray:
            state = [np.full((n, dim * len(one)), 1.0) for _ in rule.starts]
            for index, part in zip(moving, parts, strict=True):
                state[index] = part.reshape(n, -1)
            outputs = Interpreter(rule, matrix, matrix).next_state(state, gradient.reshape(n, -1), step, 0)
            return np.vstack([*(outputs[index].reshape(n * dim, -1) for index in moving), one])

        fixed = step_matrix(0)
        per_step = step_matrix(1) - fixed
        miss = (parts[0] - np.outer(np.tile(optimum, n), one))[:, :size].reshape(n, dim, size)
        miss = miss if metric == "agents" else miss.mean(axis=0, keepdims=True)
        readout = np.einsum("iap,ab,ibq->pq", miss, weight, miss) / len(miss)
        own = np.column_stack([np.arange(n * dim).reshape(n, dim), np.full(n, size - 1)])
        drawn_at = size + np.arange(n * dim).reshape(n, dim)
        moments, found = np.outer(one, one), np.empty(steps)
        for k, step in enumerate(trial.schedule.at(np.arange(steps))):
            found[k] = np.vdot(readout, moments[:size, :size])
            covariances = np.einsum("iabpq,ipq->iab", spreads, moments[own[:, :, None], own[:, None]])
            moments[drawn_at[:, :, None], drawn_at[:, None]] = covariances
            change = fixed + step * per_step
            moments[:size, :size] = change @ moments @ change.T
        return found

    central = errors(Trial.of(case.problem, case.network).rule, np.full((n, n), 1 / n), "average")
    above = np.flatnonzero(errors(trial.rule, trial.network.mixing.pull(0), trial.metric.name) > threshold * central)
    return 0 if not len(above) else above[-1] + 1 if above[-1] < steps / 2 else np.inf


def answers(case: Drawn) -> dict[str, float]:
    found = {"approximate": dt.transient_time(*case[:2], engine="approximate", progress=False, **case.settings).value}
    try:
        found["predict"] = dt.predict(*case[:2], **case.settings)
    except dt.InputError:
        found["predict"] = np.nan
    return {name: value for name, value in found.items() if not np.isnan(value)}


def errors_of(seed: int) -> dict[str, float] | None:
    """The relative error of each answer that was given. None if the truth is out of reach."""
    case = drawn(seed)
    if not (given := answers(case)):
        return {}
    if not isinstance(case.problem, dt.LeastSquares):
        truth = dt.transient_time(*case[:2], engine="exact", progress=False, **case.settings).value
    elif (steps := 1000 + int(2.5 * max(given.values()))) <= MOST_STEPS:
        truth = least_squares_time(case, steps)
    else:
        return None
    return {name: value / truth - 1 if truth > 0 else np.inf for name, value in given.items()}


def main(cases: int = 300, first: int = 20_000) -> bool:
    errors: dict[str, list[float]] = {name: [] for name in PROMISES}
    counts, seed = Counter[str](), first
    while counts["checked"] < cases:
        found = errors_of(seed)
        counts["passed over" if found is None else "checked"] += 1
        for name, error in (found or {}).items():
            errors[name].append(abs(error))
            if not abs(error) <= PROMISES[name]:
                print(f"{name} misses by {error:+.1%} on seed {seed}: {drawn(seed).settings}", flush=True)
        seed += 1
    print(f"{cases} cases from seed {first}; {counts['passed over']} more were too long to check")
    for name, each in errors.items():
        print(f"{name}: {len(each)} answers, the largest error {max(each):.1%}")
    return all(max(errors[name]) <= promise for name, promise in PROMISES.items())


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
