"""The strides and the table, against plain recursions on the agents' own Hessians."""

from itertools import islice

import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.engines.approximate.integrator import Integrator
from dsgd_transient.engines.approximate.moments import implicit_steps, interpolation
from dsgd_transient.steps import Decaying
from dsgd_transient.trials.trial import Trial


def test_a_stride_reads_a_parabola_in_the_step_size_exactly():
    def parabola(step):
        return 3 / (step + 20) + 50 / (step + 20) ** 2

    before, last = -1, 0
    for implicit in islice(implicit_steps(Decaying(6, 20)), 200):
        read = implicit.new * parabola(implicit.step) + implicit.past(parabola(last), parabola(before))
        assert read == pytest.approx(parabola(implicit.step - 1), rel=1e-12, abs=0)
        before, last = last, implicit.step


def test_the_table_interpolates_a_reciprocal():
    values = 10 ** np.random.default_rng(0).uniform(-6, 0, 1000)
    nodes, matrix = interpolation(values)
    assert len(nodes) < 50
    np.testing.assert_allclose(matrix @ (1 / nodes), 1 / values, rtol=1e-3)


@pytest.mark.parametrize("topology", ["ring", "star"])
def test_the_mean_follows_gradient_descent_on_least_squares(topology):
    rng = np.random.default_rng(0)
    problem = dt.LeastSquares(data=(rng.normal(size=(24, 4)), rng.normal(size=24)), split="by_label", penalty=0.1)
    trial = Trial.of(problem, dt.network(topology, 6))
    integrator, rows, x = Integrator(trial), np.array(trial.instance.rows), np.zeros((6, 5))
    while integrator.advance().step < 3000:
        pass
    features, labels, matrix = rows[..., :-1], rows[..., -1], trial.network.matrix
    for step in trial.schedule.at(np.arange(integrator.points[-1].step)):
        residuals = np.einsum("irc,ic->ir", features, x) - labels
        x = matrix @ (x - step * (0.1 * x + np.einsum("ir,irc->ic", residuals, features) / 4))
    errors = x - trial.instance.optimum
    assert np.linalg.norm(integrator.own.modes.expand(integrator.own.means.errors) - errors) < 2e-3 * np.linalg.norm(
        errors
    )
