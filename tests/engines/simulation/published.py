"""Each built-in algorithm in its paper's matrix form. A generator yields X, and is sent G, α, R and C."""

from functools import partial

import numpy as np


def dsgd(x, draws):
    while True:
        g, step, w, _ = yield x
        x = w @ (x - step * g)


def dgd(x, draws):
    while True:
        g, step, w, _ = yield x
        x = w @ x - step * g


def edas(x, draws):
    last_x, last_move = x, 0
    while True:
        g, step, w, _ = yield x
        x, last_x, last_move = w @ (2 * x - last_x - step * g + last_move), x, step * g


def extra(x, draws):
    g, step, w, _ = yield x
    x, last_x, last_move = w @ x - step * g, x, step * g
    while True:
        g, step, w, _ = yield x
        plus = np.eye(len(x)) + w
        x, last_x, last_move = plus @ x - plus @ last_x / 2 - step * g + last_move, x, step * g


def push_pull(x, draws, overlap=1):
    g, step, pull, push = yield x
    y = g
    while True:
        x, last_g, pushed = pull @ (x - step / overlap * y), g, push @ y
        g, step, pull, push = yield x
        y = pushed + g - last_g


def momentum(x, draws, beta=0.9):
    m = 0
    while True:
        g, step, w, _ = yield x
        m = beta * m + (1 - beta) * g
        x = w @ (x - step * m)


def dsmt(x, draws, rho):
    eta = 1 / (1 + np.sqrt(1 - rho**2))
    beta, z, y, y_l, x_l = np.sqrt(eta), 0, 0, 0, x
    while True:
        g, step, w, _ = yield x
        delta = beta * z + (1 - beta) * g - z
        z, y, y_l = z + delta, (1 + eta) * w @ (y + delta) - eta * (y_l + delta), y + delta
        x, x_l = (1 + eta) * w @ (x - step * y) - eta * (x_l - step * y), x - step * y


def sgp(x, draws):
    u, weights = x, np.ones((len(x), 1))
    while True:
        g, step, _, push = yield u / weights
        u, weights = push @ (u - step * g), push @ weights


def keep(values, scores, kept):
    return values * (np.argsort(-scores, axis=1, kind="stable").argsort(axis=1) < kept)


def top_k(values, draws, kept):
    return keep(values, abs(values), kept)


def random_k(values, draws, kept):
    return keep(values, draws.table(values.shape), kept)


def quantize(values, draws, levels):
    unit = np.linalg.norm(values, axis=1, keepdims=True) / levels
    return unit * np.floor(values / unit + draws.table(values.shape))


def choco(x, draws, gamma, compress):
    public = x
    while True:
        g, step, w, _ = yield x
        x = x - step * g + gamma * (w - np.eye(len(x))) @ public
        public = public + compress(x - public, draws)


def cedas(x, draws, gamma, rate, compress):
    d, h = 0, x
    while True:
        g, step, w, _ = yield x
        estimate = h + compress(x - step * g - d - h, draws)
        h, d = (1 - rate) * h + rate * estimate, d + gamma / 2 * (np.eye(len(x)) - w) @ estimate
        x = x - step * g - d


def published(name, network, dim):
    """The constants to give the built-in, and its plain form with the same ones."""
    match name:
        case "dsgt":
            return {}, push_pull
        case "push_pull":
            return {}, partial(push_pull, overlap=network.mixing.overlap)
        case "dsmt":
            return {}, partial(dsmt, rho=1 - network.gap)
        case "choco":
            constants = {"gamma": 0.3, "compressor": {"kind": "top_k", "share": 3 / dim}}
            return constants, partial(choco, gamma=0.3, compress=partial(top_k, kept=3))
        case "cedas":
            constants = {"gamma": 0.4, "rate": 0.3, "compressor": {"kind": "quantize", "levels": 5}}
            return constants, partial(cedas, gamma=0.4, rate=0.3, compress=partial(quantize, levels=5))
    return {}, globals()[name]
