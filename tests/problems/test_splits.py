from typing import get_args

import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.problems.data import Split, draw_rows, share_out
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


@pytest.mark.parametrize("split", ["random", "by_label", "in_order", "dirichlet"])
def test_drawn_rows_follow_the_law_of_the_split(split):
    """Far more agents than rows. A quarter of the rows are of class 0."""
    labels = np.repeat([0, 1], [25, 75])
    data = dt.Logistic(np.eye(100), labels).dataset
    order, sizes = draw_rows(data, 400, 50, split, 100, np.random.default_rng(0))
    assert (sizes == 50).all() and set(order) == set(range(100))
    shares = labels[order].reshape(400, 50).mean(axis=1)
    if split in ("by_label", "in_order"):
        assert (shares == np.repeat([0, 1], [100, 300])).all()
    else:
        assert shares.mean() == pytest.approx(0.75, abs=0.01)
        assert shares.std() == pytest.approx((0.75 * 0.25 / 50) ** 0.5, rel=0.2)
