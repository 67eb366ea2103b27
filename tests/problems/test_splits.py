from typing import get_args

import numpy as np
import pytest

from dsgd_transient.problems.data import Split, share_out
from dsgd_transient.readers.labelled import Dataset


def shards_of(labels, n, split, concentration=0.5, seed=0, classes=("any",)):
    data = Dataset(np.empty((len(labels), 0)), np.asarray(labels), classes, "")
    order, sizes = share_out(data, n, split, concentration, np.random.default_rng(seed))
    return np.split(order, np.cumsum(sizes)[:-1])


@pytest.mark.parametrize("split", get_args(Split))
@pytest.mark.parametrize("seed", range(20))
def test_every_row_has_one_agent_and_every_agent_a_row(split, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 200))
    labels = rng.integers(5, size=n + seed**2)
    concentration = 10 ** rng.uniform(-6, 3)
    shards, again = (shards_of(labels, n, split, concentration, seed, ("any",) * (seed % 2)) for _ in range(2))
    assert len(shards) == n and min(map(len, shards)) >= 1
    assert sorted(np.concatenate(shards)) == list(range(len(labels)))
    assert all(map(np.array_equal, shards, again))
    assert split == "dirichlet" or np.ptp([len(shard) for shard in shards]) <= 1


def test_orders():
    labels = np.arange(50) % 3
    assert np.concatenate(shards_of(labels, 4, "in_order")).tolist() == list(range(50))
    assert labels[np.concatenate(shards_of(labels, 4, "by_label"))].tolist() == sorted(labels)
    assert not np.array_equal(*(np.concatenate(shards_of(labels, 4, "random", seed=seed)) for seed in (0, 1)))


@pytest.mark.parametrize("concentration", [0.1, 1, 10])
def test_shares_have_the_variance_of_a_dirichlet_law(concentration):
    n, classes = 10, 400
    labels = np.repeat(np.arange(classes), 500)
    shards = shards_of(labels, n, "dirichlet", concentration)
    shares = np.array([np.bincount(labels[shard], minlength=classes) / 500 for shard in shards])
    assert shares.var() == pytest.approx((n - 1) / n**2 / (n * concentration + 1), rel=0.1)


def test_a_numeric_label_is_divided_by_its_tenths():
    labels = np.linspace(0, 1, 1000, endpoint=False)
    shards = shards_of(labels, 3, "dirichlet", 1e-6, classes=())
    counts = np.array([np.bincount(shard // 100, minlength=10) for shard in shards])
    assert counts.max(axis=0).min() >= 98
