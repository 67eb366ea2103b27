"""Each rule's loop, with as few passes over the arrays as we can find. It returns the final X.

`steps` yields α_k and α_(k+1)/α_k. Memory of gradients is held multiplied by −α, which saves a pass.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

Steps = Iterator[tuple[float, float]]


class Setting(NamedTuple):
    descent: Any
    exchange: Any
    network: Any
    axis: int
    """That of the coordinates."""
    rng: np.random.Generator


def dsgd(x: np.ndarray, steps: Steps, on: Setting) -> np.ndarray:
    for step, _ in steps:
        if on.exchange.idle:
            x, on.descent.total = on.descent.moved(x, step), x
        else:
            x = on.exchange.mix(on.descent.moved(x, step), x)
    return x


def edas(x: np.ndarray, steps: Steps, on: Setting) -> np.ndarray:
    correction = np.zeros_like(x)
    for step, _ in steps:
        local = on.descent.moved(x, step)
        correction += local
        x = on.exchange.mix(correction, x)
        np.subtract(x, local, out=correction)
    return x


def push_pull(x: np.ndarray, steps: Steps, on: Setting) -> np.ndarray:
    lead, spare, overlap = np.zeros_like(x), np.empty_like(x), on.network.mixing.overlap
    for step, change in steps:
        move = on.descent.move(x, step)
        lead += move
        x += lead if overlap == 1 else np.multiply(lead, 1 / overlap, out=spare)
        x, spare = on.exchange.mix(x, spare), x
        lead, spare = on.exchange.push(lead, spare), lead
        lead -= move
        lead *= change
    return x


def momentum(x: np.ndarray, steps: Steps, on: Setting, inertia: float = 0.9, limit: float = 0) -> np.ndarray:
    velocity, spare = np.zeros_like(x), np.empty_like(x)
    for step, change in steps:
        move = on.descent.move(x, step)
        if limit:
            np.clip(move, -limit * step, limit * step, out=move)
        move *= 1 - inertia
        velocity += move
        x += velocity
        x, spare = on.exchange.mix(x, spare), x
        velocity *= inertia * change
    return x


def clipped(x: np.ndarray, steps: Steps, on: Setting) -> np.ndarray:
    return momentum(x, steps, on, inertia=0.5, limit=2.0)


def dsmt(x: np.ndarray, steps: Steps, on: Setting) -> np.ndarray:
    boost = 1 / (1 + np.sqrt(1 - (1 - on.network.gap) ** 2))
    (velocity, tracker, last_tracker, spare), last_x = np.zeros((4, *x.shape)), x.copy()

    def accelerated(value: np.ndarray, last: np.ndarray, added: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        value += added
        last += added
        last *= -boost
        mixed = on.exchange.mix(value, spare)
        mixed *= 1 + boost
        last += mixed
        return last, value

    for step, _ in steps:  # Here the memory is held negated, and without α.
        change = on.descent.move(x, step)
        change *= 1 / step
        change -= velocity
        change *= 1 - np.sqrt(boost)
        velocity += change
        tracker, last_tracker = accelerated(tracker, last_tracker, change)
        x, last_x = accelerated(x, last_x, np.multiply(tracker, step, out=change))
    return x


def sgp(x: np.ndarray, steps: Steps, on: Setting) -> np.ndarray:
    """The weights are the same in all runs, so links must not be random."""
    mass, spare, weights = x.copy(), np.empty_like(x), np.ones((len(x), 1, 1))
    for step, _ in steps:
        mass += on.descent.move(x, step)
        mass, spare = on.exchange.push(mass, spare), mass
        weights = on.exchange.push(weights, np.empty_like(weights))
        np.multiply(mass, 1 / weights, out=x)
    return x


def compress(values: np.ndarray, spare: np.ndarray, on: Setting, compressor: dict[str, Any]) -> np.ndarray:
    """In place."""
    if compressor["kind"] == "quantize":
        squares = np.einsum("acr,acr->ar" if on.axis == 1 else "arc,arc->ar", values, values)
        unit = np.expand_dims(np.maximum(np.sqrt(squares), 1e-290) / compressor["levels"], on.axis)
        values *= 1 / unit
        values += on.rng.random(out=spare)
        return np.multiply(np.floor(values, out=values), unit, out=values)
    scores = np.abs(values, out=spare) if compressor["kind"] == "top_k" else on.rng.random(out=spare)
    place = values.shape[on.axis] - max(1, round(compressor["share"] * values.shape[on.axis]))
    # Short vectors are sorted sooner than they are partitioned.
    ranked = np.sort(scores, on.axis) if values.shape[on.axis] < 128 else np.partition(scores, place, on.axis)
    values *= scores >= ranked.take([place], on.axis)
    return values


def choco(x: np.ndarray, steps: Steps, on: Setting, gamma: float, compressor: dict[str, Any]) -> np.ndarray:
    public, spare = x.copy(), np.empty_like(x)
    for step, _ in steps:
        local, pull = on.descent.moved(x, step), on.exchange.mix(public, spare)
        pull -= public
        pull *= gamma
        np.add(local, pull, out=x)
        public += compress(np.subtract(x, public, out=local), spare, on, compressor)
    return x


def cedas(x: np.ndarray, steps: Steps, on: Setting, gamma: float, rate: float, compressor: Any) -> np.ndarray:
    """The compressor must be unbiased as it is."""
    correction, public, spare = np.zeros_like(x), x.copy(), np.empty_like(x)
    for step, _ in steps:
        local = on.descent.moved(x, step)
        message = np.subtract(local, correction, out=x)
        message -= public
        estimate = np.add(public, compress(message, spare, on, compressor), out=spare)
        message *= rate
        public += message
        estimate -= on.exchange.mix(estimate, x)
        estimate *= gamma / 2
        correction += estimate
        np.subtract(local, correction, out=x)
    return x


RULES: dict[str, Any] = {each.__name__: each for each in (dsgd, edas, momentum, clipped, dsmt, sgp, choco, cedas)}
RULES |= {"dsgt": push_pull, "push_pull": push_pull}
