"""What a measurement takes. The constants were fitted to timings on one core."""

import math

from dsgd_transient.algorithms.linear import linear_form
from dsgd_transient.engines.approximate.means import KRYLOV_VECTORS
from dsgd_transient.engines.approximate.stopping import earliest_stop, guess
from dsgd_transient.engines.approximate.strides import STRIDES_PER_OCTAVE
from dsgd_transient.engines.protocol import Cost
from dsgd_transient.model.estimates import Goal
from dsgd_transient.model.trial import Trial
from dsgd_transient.problems.instance import QuadraticModel
from dsgd_transient.problems.own_rows import DifferencedModel


def approximate_cost(trial: Trial, goal: Goal) -> Cost:
    model, size, n = trial.oracle.model, linear_form(trial.rule).size, trial.network.n
    assert model is not None
    expected, dim = guess(trial, goal), len(model.optimum)
    numbers, cells = n * dim, sum(map(len, trial.instance.rows)) * dim

    strides = STRIDES_PER_OCTAVE * math.log2(earliest_stop(trial, goal, expected))
    a_stride = 8e-4 + 1e-4 * size**2 + size * (1.2e-8 * numbers + 1.5e-7 * n)
    seconds = strides * a_stride + 2.5e-10 * cells * dim
    a_product = 2e-4 + 1e-9 * cells
    if isinstance(model, DifferencedModel):
        # The user's gradient runs in NumPy, a coordinate at a time: twice for a product, and once for each row of H̄.
        a_pass = 5e-9 * dim * len(model.owners) + 5e-6 * dim * (1 if model.rows.takes_all_agents else n)
        seconds, a_product = seconds + dim * a_pass, a_product + 2 * a_pass
    if not model.shared_hessian:
        seconds += products(trial, model, expected) * (a_product + transform_seconds(trial, model))

    vectors = 12 + 8 * size + (0 if model.shared_hessian else KRYLOV_VECTORS)
    return Cost(seconds, round(8 * (vectors * numbers + 2 * cells + 4 * dim**2 * (model.axes is not None)) / 1e6))


def products(trial: Trial, model: QuadraticModel, expected: float) -> float:
    """GMRES and the probes need few where, at K_T, mixing pulls much harder than the curvature does."""
    stiffness = trial.schedule.at(expected).item() * model.curvatures.max() / trial.network.gap
    # Flat directions make the errors large, and in a small problem each draw says little about their bending.
    flatness = model.curvatures.max() / max(model.curvatures.min(), model.curvatures.max() / 1000)
    for_bending = 0 if model.quadratic else 25 * flatness * min(1, 3000 / trial.start.size)
    return 130 + (700 + for_bending) * min(stiffness, 1) ** 0.5


def transform_seconds(trial: Trial, model: QuadraticModel) -> float:
    """The changes of basis before and after a product with the agents' Hessians."""
    n, dim = trial.network.n, len(model.optimum)
    dense = (0 if model.axes is None else dim) + (n if trial.network.graph.cycles is None else 0)
    return n * dim * (2.5e-8 + 8e-11 * dense)
