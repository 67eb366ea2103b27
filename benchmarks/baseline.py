"""The same work in NumPy, as fast as we can write it: batched over runs, in place, on shared samples.

Each problem's gradient is D + s·x. Its `draw` returns −α·D for the agents, and moves centralized SGD on.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from dsgd_transient.model.trial import Trial

Draw = Callable[[np.ndarray, np.ndarray, float], np.ndarray]


def quadratic(trial: Trial, x: np.ndarray, rng: np.random.Generator) -> tuple[Draw, np.ndarray]:
    curvatures, targets, noise = trial.instance.parameters
    pulls, push = np.outer(targets, curvatures)[..., None], np.empty_like(x)

    def draw(x: np.ndarray, centre: np.ndarray, step: float) -> np.ndarray:
        rng.standard_normal(out=push)
        np.multiply(push, -step * noise, out=push)
        np.add(push, step * pulls, out=push)
        centre *= 1 - step * curvatures[:, None]
        centre += push.mean(axis=0)
        return push

    return draw, curvatures[:, None] if np.ptp(curvatures) else curvatures[0]


def ridge(trial: Trial, x: np.ndarray, rng: np.random.Generator) -> tuple[Draw, float]:
    targets, reach, noise, penalty = trial.instance.parameters
    unit, width = np.empty_like(x), 2 * reach

    def draw(x: np.ndarray, centre: np.ndarray, step: float) -> np.ndarray:
        np.subtract(rng.random(out=unit), 0.5, out=unit)
        wanted = targets[:, None] * unit.sum(axis=1) + noise / width * rng.standard_normal((len(x), x.shape[2]))
        gain = -2 * step * width**2
        pull = np.einsum("acr,ar->cr", unit, np.einsum("acr,cr->ar", unit, centre) - wanted)
        centre *= 1 - 2 * step * penalty
        centre += gain / len(x) * pull
        return np.multiply(unit, (gain * (np.einsum("acr,acr->ar", unit, x) - wanted))[:, None], out=unit)

    return draw, 2 * penalty


def logistic(trial: Trial, x: np.ndarray, rng: np.random.Generator) -> tuple[Draw, float]:
    (penalty,), table, rows = trial.instance.parameters, np.concatenate(trial.instance.rows), np.empty_like(x)
    ends = np.cumsum([0, *map(len, trial.instance.rows)])[:, None]

    def draw(x: np.ndarray, centre: np.ndarray, step: float) -> np.ndarray:
        picks = ends[:-1] + (rng.random(x.shape[:2]) * np.diff(ends, axis=0)).astype(int)
        np.take(table, picks, axis=0, out=rows, mode="clip")
        pull = np.einsum("arc,ar->rc", rows, expit(-np.einsum("arc,rc->ar", rows, centre)))
        centre *= 1 - step * penalty
        centre += step / len(x) * pull
        return np.multiply(rows, step * expit(-np.einsum("arc,arc->ar", rows, x))[..., None], out=rows)

    return draw, penalty


def mixer(trial: Trial) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Dense BLAS, or SciPy's sparse product where that is quicker. The result may or may not be `out`."""
    n, dense = trial.network.n, np.linalg.matrix_power(trial.network.matrix, trial.network.rounds)
    if np.count_nonzero(dense) < n * n / 25:
        from scipy.sparse import csr_array

        sparse = csr_array(dense)
        return lambda values, out: (sparse @ values.reshape(n, -1)).reshape(values.shape)
    return lambda values, out: np.matmul(dense, values.reshape(n, -1), out=out.reshape(n, -1)).reshape(values.shape)


def simulate(trial: Trial, kind: str, steps: int, runs: int) -> tuple[float, float]:
    """Return the final R′ and R."""
    runs_axis = 1 if kind == "logistic" else 2  # Rows of data are gathered whole, so their features come last.
    x = np.repeat(np.expand_dims(trial.start, runs_axis), runs, axis=runs_axis)
    centre, memory, spare, mix = x.mean(axis=0), np.zeros_like(x), np.empty_like(x), mixer(trial)
    draw, shrink = globals()[kind](trial, x, np.random.Generator(np.random.SFC64(0)))
    for k in range(steps):
        step = trial.schedule.scale / (k + trial.schedule.offset)
        push = draw(x, centre, step)
        if trial.rule.name in ("dsgd", "edas"):
            x *= 1 - step * shrink
            push += x  # X − αG
        else:
            push -= np.multiply(x, step * shrink, out=spare)  # −αG
        match trial.rule.name:
            case "dsgd":
                x = mix(push, x)
            case "dgd":
                x, spare = mix(x, spare), x
                x += push
            case "edas":
                memory += push
                x = mix(memory, x)
                x += memory
                x *= 0.5
                np.subtract(x, push, out=memory)
            case "dsgt":  # The memory is −α(Y − G).
                memory += push
                x += memory
                x, spare = mix(x, spare), x
                memory, spare = mix(memory, spare), memory
                memory -= push
                memory *= (k + trial.schedule.offset) / (k + 1 + trial.schedule.offset)
            case "clipped":  # The memory is −α·velocity.
                memory += np.clip(push, -2 * step, 2 * step, out=push)
                memory *= 0.5
                x += memory
                x, spare = mix(x, spare), x
                memory *= (k + trial.schedule.offset) / (k + 1 + trial.schedule.offset)
    optimum = np.expand_dims(trial.instance.optimum, runs_axis - 1)
    return float(np.sum((x - optimum) ** 2)) / (runs * len(x)), float(np.sum((centre - optimum) ** 2)) / runs
