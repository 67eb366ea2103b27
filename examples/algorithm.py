"""Algorithms of your own."""

import numpy as np

import dsgd_transient as dt


def clipped(x, gradient, step, mix, velocity, inertia=0.5, limit=2.0):
    """`velocity` is memory, which starts at 0. The clip makes the rule nonlinear, so only the simulation runs it."""
    velocity = inertia * velocity + (1 - inertia) * np.clip(gradient, -limit, limit)
    return mix(x - step * velocity), velocity


def momentum(x, gradient, step, mix, velocity, inertia=0.5):
    """Without the clip it is linear, and every engine runs it."""
    velocity = inertia * velocity + (1 - inertia) * gradient
    return mix(x - step * velocity), velocity


@dt.algorithm("Stragglers", starts={"last_sent": "x"})
def stragglers(x, gradient, step, mix, last_sent, lateness=0.2, *, random):
    """A late agent's neighbours hear what it sent before."""
    local = x - step * gradient
    sent = np.where(random.uniform() < lateness, last_sent, local)
    return local + (mix(sent) - sent) / 2, sent
