import numba
import numpy as np
import pytest
from scipy import stats

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.kernel.memory import vector_makers
from dsgd_transient.engines.simulation.kernel.program import Layout
from dsgd_transient.engines.simulation.simd.random import (
    GRADIENTS,
    fill_normal,
    fill_uniform,
    next_bits,
    next_index,
    normal_pair,
    stream_states,
)
from dsgd_transient.engines.simulation.simd.vectors import view

DRAWS = 250_001
over = vector_makers(Layout(LANES, *[0] * 13), checked=True)["over"]


@numba.njit
def draw(states, bits, indices, uniform, normal):
    stream = over(states)
    for k in range(len(bits)):
        over(bits)[k] = next_bits(stream)
    for k in range(len(indices)):
        over(indices)[k] = next_index(stream, 13)
    fill_uniform(view(over(uniform), 0, DRAWS), stream)
    fill_normal(over(normal), DRAWS, stream)


@numba.njit
def transform(bits, out):
    for k in range(len(bits)):
        pair = view(over(out), 2 * k, 2)
        pair[0], pair[1] = normal_pair(over(bits)[k])


@pytest.fixture(scope="module")
def drawn():
    arrays = [np.zeros((DRAWS + 1, LANES), dtype) for dtype in (np.uint64, np.uint64, float, float)]
    draw(stream_states(7, range(8, 16), GRADIENTS).T.copy(), *arrays)
    return dict(zip(["bits", "indices", "uniform", "normal"], (array[:DRAWS] for array in arrays), strict=True))


def test_each_lane_is_numpys_sfc64(drawn):
    for lane, seed in enumerate(np.random.SeedSequence(7).spawn(16)[8:]):
        assert np.array_equal(drawn["bits"][:, lane], np.random.SFC64(seed).random_raw(DRAWS))


def test_indices_are_equally_likely(drawn):
    counts = np.bincount(drawn["indices"].ravel().astype(int))
    assert len(counts) == 13 and stats.chisquare(counts).pvalue > 1e-3


@pytest.mark.parametrize(("name", "law"), [("uniform", stats.uniform(-1, 2)), ("normal", stats.norm())])
def test_distribution(drawn, name, law):
    values = drawn[name]
    assert stats.kstest(values.ravel(), law.cdf).pvalue > 1e-3
    for power in (1, 2, 3, 4):
        assert stats.ttest_1samp(values.ravel() ** power, law.moment(power)).pvalue > 1e-3
    # The two halves of one draw, and neighbouring lanes, are independent.
    for a, b in ((values[:-1:2], values[1::2]), (values[:, :4], values[:, 4:])):
        cells = np.histogram2d(law.cdf(a.ravel()), law.cdf(b.ravel()), 16, [[0, 1], [0, 1]])[0]
        assert stats.chisquare(cells.ravel()).pvalue > 1e-3


def test_normal_tails(drawn):
    beyond = int((abs(drawn["normal"]) > 4).sum())
    assert stats.binomtest(beyond, drawn["normal"].size, 2 * stats.norm.sf(4)).pvalue > 1e-3


def test_normals_are_the_box_muller_transform():
    bits = np.random.default_rng(0).integers(2**64, size=(5000, LANES), dtype=np.uint64)
    bits[0, :4] = [0, 2**64 - 1, 2**31, 2**63]
    out = np.empty((5000, 2, LANES))
    transform(bits, out)
    radius = np.sqrt(-2 * np.log(((bits >> 33) + 0.5) / 2**31))
    angle = bits.astype(np.int32) * (np.pi / 2**32)
    expected = np.stack([radius * np.cos(angle) * np.where(bits >> 32 & 1, -1, 1), radius * np.sin(angle)], axis=1)
    # A radius near 0 is the root of a difference from 1, which single precision holds less well.
    assert np.quantile(abs(out - expected), 0.99) < 1e-6 and abs(out - expected).max() < 3e-4
