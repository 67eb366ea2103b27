"""A plain recursion of the moments on dense matrices, one step at a time. It shares no code with the exact engine."""

import numpy as np


def is_semidefinite(w):
    return np.allclose(w, w.T) and np.linalg.eigvalsh(w).min() > -1e-9


def dense_errors(trial, algorithm, problem, periods):
    """The algorithm's and SGD's error in the trial's metric, as means over each of the first periods."""
    network, mixing = trial.network, trial.network.mixing
    n, period, targets = network.n, mixing.period, trial.instance.linear.targets.reshape(network.n, -1)
    matrices = [(mixing.pull(phase).toarray(), mixing.push(phase).toarray()) for phase in range(period)]
    sizes = trial.schedule.at(np.arange(periods * period))
    if problem.kind == "ridge":
        second, fourth = problem.feature_range**2 / 3, problem.feature_range**4 / 5
        kinds = [(2 * (second + problem.penalty), 2 * second, problem.dim)]
        variance, coupling = 4 * problem.noise_variance * second, 4 * (fourth + (problem.dim - 2) * second**2)
        factors = np.ones(n)
    else:
        kinds = [(h, h, 1) for h in np.broadcast_to(problem.curvatures, problem.coordinates)]
        variance, coupling = problem.noise_variance / len(kinds), 0
        factors = 1 + problem.curvature_spread * np.linspace(-1, 1, n)

    def run(function, starts, matrices, common_start):
        # Rows of the identity stand for the variables, so the rule returns its own matrix. A weight stays a number.
        names = [name for name, start in starts.items() if name != "weight"]
        *parts, noise, one = np.split(np.eye((len(names) + 1) * n + 1), n * np.arange(1, len(names) + 2))
        errors = np.zeros(len(sizes))
        for c, (curvature, pull, count) in enumerate(kinds):
            target = targets[:, min(c, targets.shape[1] - 1)]
            first = np.zeros(n) if problem.kind == "ridge" else np.full(n, target.mean()) if common_start else target
            state = [first if starts[name] == "x" else np.full(n, starts[name]) for name in names]
            state = np.concatenate([*state, np.zeros(n), [1]])
            moments, values = np.outer(state, state), dict(zip(names, parts, strict=True), weight=np.ones((n, 1)))
            x, miss = parts[0], parts[0] - target[:, None] * one
            error = x - pull / curvature * np.average(target, weights=factors) * one
            if trial.metric.name != "agents":
                error = (
                    error.mean(axis=0, keepdims=True)
                    * (curvature / 2 if trial.metric.name == "objective" else 1) ** 0.5
                )
            gradient = factors[:, None] * (curvature * x - pull * target[:, None] * one) + noise
            for k, size in enumerate(sizes):
                errors[k] += count * np.sum(error @ moments * error) / len(error)
                variances = (variance + coupling * np.sum(miss @ moments * miss, axis=1)) / trial.oracle.batch
                moments[-n - 1 : -1, -n - 1 : -1] = np.diag(variances)
                outputs = function(x, gradient, size, *matrices[k % period], *[values[name] for name in starts][1:])
                outputs = dict(zip(starts, outputs if isinstance(outputs, tuple) else [outputs], strict=True))
                values["weight"] = outputs.get("weight")
                change = np.vstack([*(outputs[name] for name in names), 0 * noise, one])
                moments = change @ moments @ change.T
        return errors.reshape(periods, period).mean(axis=1)

    required = [each for each in algorithm.parameters if each.default is each.empty]
    memory = [each.name for each in required[4:] if each.kind is not each.KEYWORD_ONLY]
    asked = [each.name for each in required if each.kind is each.KEYWORD_ONLY]

    def own(x, gradient, size, pull, push, *memory):
        offered = {"push": push.__matmul__, "gap": network.gap, "overlap": mixing.overlap}
        offered["semidefinite"] = period == 1 and is_semidefinite(pull)
        return algorithm(x, gradient, size, pull.__matmul__, *memory, **{name: offered[name] for name in asked})

    def sgd(x, gradient, size):
        return np.tile(np.mean(x - size * gradient, axis=0), (n, 1))

    starts = {"x": "x"} | {name: algorithm.starts.get(name, 0.0) for name in memory}
    return run(own, starts, matrices, common_start=False), run(sgd, {"x": "x"}, [()] * period, common_start=True)
