"""Each problem's gradient, as D + s·x.

`draw(out, x, centre, gain)` writes gain·D for the agents, and returns its mean at the centre on the same samples.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

from dsgd_transient.trials.trial import Trial

Draw = Callable[[np.ndarray, np.ndarray, np.ndarray, float], np.ndarray]


def quadratic(trial: Trial, x: np.ndarray, rng: np.random.Generator) -> tuple[Draw, Any]:
    curvatures, _, targets, noise = trial.instance.parameters
    pulls = (targets * curvatures)[..., None]

    def draw(out: np.ndarray, x: np.ndarray, centre: np.ndarray, gain: float) -> np.ndarray:
        rng.standard_normal(out=out)
        out *= gain * noise
        out -= gain * pulls
        return out.mean(axis=0)

    return draw, curvatures[:, None] if np.ptp(curvatures) else curvatures[0]


def hessians(trial: Trial, x: np.ndarray, rng: np.random.Generator) -> tuple[Draw, float]:
    matrices, targets, noise = trial.instance.parameters
    pulls, mean = matrices @ np.broadcast_to(targets, x.shape[:2])[..., None], matrices.mean(axis=0)

    def draw(out: np.ndarray, x: np.ndarray, centre: np.ndarray, gain: float) -> np.ndarray:
        rng.standard_normal(out=out)
        out *= gain * noise
        out -= gain * pulls
        pull = out.mean(axis=0) + gain * mean @ centre
        out += gain * matrices @ x
        return pull

    return draw, 0.0


def ridge(trial: Trial, x: np.ndarray, rng: np.random.Generator) -> tuple[Draw, float]:
    targets, reach, noise, penalty = trial.instance.parameters
    width = 2 * reach

    def draw(out: np.ndarray, x: np.ndarray, centre: np.ndarray, gain: float) -> np.ndarray:
        unit, gain = np.subtract(rng.random(out=out), 0.5, out=out), 2 * gain * width**2
        wanted = targets[:, None] * unit.sum(axis=1) + noise / width * rng.standard_normal((len(x), x.shape[2]))
        pull = np.einsum("acr,ar->cr", unit, np.einsum("acr,cr->ar", unit, centre) - wanted)
        out *= (gain * (np.einsum("acr,acr->ar", unit, x) - wanted))[:, None]
        return gain / len(x) * pull

    return draw, 2 * penalty


class Picker:
    """Draws one row for each agent and run. With `labelled`, a row's last column is its label."""

    def __init__(self, trial: Trial, runs: int, rng: np.random.Generator, labelled: bool) -> None:
        table = np.concatenate(trial.instance.rows)
        self.features = np.ascontiguousarray(table[:, :-1]) if labelled else table
        self.labels = table[:, -1].copy()
        ends = np.cumsum([0, *map(len, trial.instance.rows)])[:, None]
        self.firsts, self.sizes, self.runs, self.rng = ends[:-1], np.diff(ends, axis=0), runs, rng

    def pick(self, out: np.ndarray) -> np.ndarray:
        """Write the features into `out`, and return the numbers of the rows."""
        picks = self.firsts + (self.rng.random((len(self.sizes), self.runs)) * self.sizes).astype(int)
        np.take(self.features, picks, axis=0, out=out, mode="clip")
        return picks


def one_score(trial: Trial, x: np.ndarray, picker: Picker, slopes: Callable[..., np.ndarray]) -> tuple[Draw, float]:
    def draw(out: np.ndarray, x: np.ndarray, centre: np.ndarray, gain: float) -> np.ndarray:
        picks = picker.pick(out)
        central = gain / len(x) * slopes(np.vecdot(out, centre), picks)
        pull = np.matmul(central.T[:, None], out.swapaxes(0, 1))[:, 0]
        out *= gain * slopes(np.vecdot(out, x), picks)[..., None]
        for weight in trial.instance.parameters[1:]:
            out += 2 * gain * weight * x / np.square(1 + x * x)
            pull += 2 * gain * weight * centre / np.square(1 + centre * centre)
        return pull

    return draw, trial.instance.parameters[0]


def logistic(trial: Trial, x: np.ndarray, rng: np.random.Generator) -> tuple[Draw, float]:
    return one_score(trial, x, Picker(trial, x.shape[1], rng, False), lambda scores, picks: -expit(-scores))


def least_squares(trial: Trial, x: np.ndarray, rng: np.random.Generator) -> tuple[Draw, float]:
    picker = Picker(trial, x.shape[1], rng, True)
    return one_score(trial, x, picker, lambda scores, picks: scores - picker.labels[picks])


def softmax(trial: Trial, x: np.ndarray, rng: np.random.Generator) -> tuple[Draw, float]:
    (n, runs, dim), picker = x.shape, Picker(trial, x.shape[1], rng, True)
    width = picker.features.shape[1]
    rows, wanted = np.empty((n, runs, width)), np.eye(dim // width)[picker.labels.astype(int)]

    def slopes(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        chances = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return chances / chances.sum(axis=-1, keepdims=True) - labels

    def draw(out: np.ndarray, x: np.ndarray, centre: np.ndarray, gain: float) -> np.ndarray:
        labels, by_run = wanted[picker.pick(rows)], rows.swapaxes(0, 1)
        central = slopes(by_run @ centre.reshape(runs, -1, width).mT, labels.swapaxes(0, 1))
        own = slopes(np.matvec(x.reshape(n, runs, -1, width), rows), labels)
        np.einsum("ars,arc->arsc", gain * own, rows, out=out.reshape(n, runs, -1, width))
        return (gain / n * central.mT @ by_run).reshape(runs, dim)

    return draw, trial.instance.parameters[0]


PROBLEMS = {each.__name__: each for each in (quadratic, hessians, ridge, logistic, least_squares, softmax)}
