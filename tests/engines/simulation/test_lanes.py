"""The operations that are written out for lanes, against NumPy's."""

import numba
import numpy as np
import pytest

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.kernel.memory import vector_makers
from dsgd_transient.engines.simulation.kernel.operations import mark_largest
from dsgd_transient.engines.simulation.kernel.program import Layout
from dsgd_transient.engines.simulation.simd.vectors import as_item


def over_for(width):
    return vector_makers(Layout(width, *[0] * 13), checked=True)["over"]


@pytest.mark.parametrize("width", [1, LANES])
def test_exp(width):
    over = over_for(width)

    @numba.njit
    def apply(array):
        values = over(array)
        for index in range(len(values)):
            values[index] = np.exp(values[index])

    edges = [np.nan, np.inf, -np.inf, 0, 709.7, 709.8, -745.1, 1e300]
    x = np.concatenate([edges, np.linspace(-760, 760, 80_000), np.random.default_rng(0).normal(size=80_000)])
    with np.errstate(over="ignore"):
        expected = np.exp(x)
    apply(x)
    np.testing.assert_allclose(x, expected, rtol=3 * 2.0**-52, atol=5e-324)


def test_the_largest_are_marked_and_the_first_tie_wins():
    over, rng = over_for(LANES), np.random.default_rng(0)

    @numba.njit
    def apply(array, count):
        mark_largest(over(array), as_item(over(array), count))

    for _ in range(300):
        dim = rng.integers(1, 90)
        normal, count = rng.normal(size=(dim, LANES)), rng.integers(1, dim + 1)
        spread, neighbours = np.exp(150 * normal.clip(-4, 4)), 1 + np.rint(normal) * 2.0**-52
        for values in (normal, np.rint(normal), 0 * normal, spread, neighbours, np.where(normal > 1, np.inf, normal)):
            expected = np.argsort(-values, axis=0, kind="stable").argsort(axis=0) < count
            apply(recorded_steps := values.copy(), count)
            assert np.array_equal(recorded_steps, expected)
