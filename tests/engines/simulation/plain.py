"""The simulation as a plain NumPy loop over the papers' equations, with the kernel's random draws replayed."""

from itertools import count

import numpy as np

import dsgd_transient as dt
from dsgd_transient.engines.simulation.runs import Runs
from dsgd_transient.problems.instance import Sample
from dsgd_transient.trials.curves import log_grid

DIM = 7


def bent_gradient(out, x, agent, sample, targets):
    for c in range(len(x)):
        out[c] = x[c] - targets[agent, c] + np.tanh(x[c - 1]) / 4 + sample.uniform[c] / 2


def bent(network, rng):
    """Not linear, and each coordinate depends on another."""
    targets, start = np.random.default_rng(0).normal(size=(2, network.n, DIM))
    return dt.Instance(
        gradient=bent_gradient,
        parameters=(targets - targets.mean(axis=0),),
        uniforms=DIM,
        optimum=np.zeros(DIM),
        start=start,
        step=dt.Step(scale=2, offset=12),
        objective=lambda x: (x @ x + np.log(np.cosh(x)).sum() / 2) / 2,
    )


def twice(x, gradient, step, mix):
    """Two exchanges in sequence, on any network."""
    return mix(x - step * mix(gradient))


def plain_twice(x, draws):
    while True:
        g, step, w, _ = yield x
        x = w @ (x - step * w @ g)


class Stream:
    """One of a run's streams, from NumPy's own SFC64."""

    def __init__(self, trial, run, *purpose):
        self.bits = np.random.SFC64(np.random.SeedSequence(trial.stream_seed, spawn_key=(run, *purpose)))

    def uniform(self, length):
        """On [0, 1), two from each 64 bits."""
        return self.bits.random_raw((length + 1) // 2).view(np.uint32)[:length] / 2**32

    def index(self, below):
        return (int(self.bits.random_raw()) >> 32) * below >> 32

    def table(self, shape):
        return np.array([self.uniform(shape[1]) for _ in range(shape[0])])


def gradients(trial, x, centre, stream):
    """Every agent's, and centralized SGD's, on the same samples."""
    instance, both = trial.instance, np.zeros((2, *x.shape))
    for agent in range(len(x)):
        for _ in range(trial.oracle.batch):
            uniform = 2 * stream.uniform(instance.uniforms) - 1
            row = instance.rows[agent][stream.index(len(instance.rows[agent]))] if instance.rows else ()
            for total, point in zip(both, (x[agent], centre), strict=True):
                out = np.empty_like(point)
                instance.gradient(out, point, agent, Sample(uniform, (), row), *instance.parameters)
                total[agent] += out / trial.oracle.batch
    return both[0], both[1].mean(axis=0)


def matrices(trial, stream):
    """R and C for each step in turn."""
    mixing, n = trial.network.mixing, trial.network.n
    for k in count():
        phase = k % mixing.period
        if mixing.random is None or not mixing.exchanges(phase):
            yield mixing.pull(phase).toarray(), mixing.push(phase).toarray()
        elif mixing.matched:
            order, w = [], np.eye(n)
            for agent in range(n):
                place = stream.index(agent + 1)
                order.append(agent)
                order[place], order[agent] = order[agent], order[place]
            for pair in np.flatnonzero(stream.uniform(n // 2) >= mixing.link_failure):
                w[np.ix_(*2 * [order[2 * pair : 2 * pair + 2]])] = 0.5
            yield w, w
        else:
            pull, push = mixing.one_round_pull(phase).toarray(), mixing.one_round_push(phase).toarray()
            links = np.argwhere(pull - np.diag(np.diag(pull)) if mixing.directed else np.triu(pull, 1))
            down = links[stream.uniform(len(links)) < mixing.link_failure]
            for receiver, sender in down if mixing.directed else [*down, *down[:, ::-1]]:
                pull[receiver, receiver] += pull[receiver, sender]
                push[sender, sender] += push[receiver, sender]
                pull[receiver, sender] = push[receiver, sender] = 0
            yield tuple(np.linalg.matrix_power(each, mixing.gossip_rounds) for each in (pull, push))


def plain_errors(trial, method, steps, run):
    """U, V, R and the metric's two columns at every step. `method` is a generator, as those of published.py are."""
    samples, links, optimum = Stream(trial, run), matrices(trial, Stream(trial, run, 2)), trial.instance.optimum
    x, centre, errors = np.array(trial.start), trial.start.mean(axis=0), []
    iterates = method(x, Stream(trial, run, 1))
    next(iterates)
    for k in range(steps):
        mean, step = x.mean(axis=0), float(trial.schedule.at(k))
        errors.append([np.sum((mean - optimum) ** 2), np.sum((x - mean) ** 2), np.sum((centre - optimum) ** 2)])
        if trial.metric.name == "worst":
            errors[-1] += [np.sum((x - optimum) ** 2, axis=1).max(), errors[-1][2]]
        if trial.metric.name == "objective":
            errors[-1] += list(trial.instance.excess(np.array([mean, centre])))
        own, central = gradients(trial, x, centre, samples)
        x, centre = iterates.send((own, step, *next(links))), centre - step * central
    return np.array(errors)


def simulated(trial, steps, runs, threads=1):
    simulation = Runs(trial, runs, log_grid(steps, trial.network.mixing.period), threads)
    list(simulation.advance(steps))
    return simulation.curves(steps)


def assert_replays(trial, method, steps=60, run=11):
    """One run must give the very same errors as the plain loop, each a mean over its period."""
    curves, period = simulated(trial, steps, range(8, 16)), trial.network.mixing.period
    each_step = plain_errors(trial, method, curves.steps[-1] + period, run)
    expected = [each_step[step : step + period].mean(axis=0) for step in curves.steps]
    np.testing.assert_allclose(table_of(curves)[run - 8, :, : np.shape(expected)[1]], expected, rtol=1e-8, atol=1e-20)


def table_of(curves):
    """By run and step: U, V, R, and both methods' errors in the metric."""
    return np.stack(curves.errors, axis=-1)
