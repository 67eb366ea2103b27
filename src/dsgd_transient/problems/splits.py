"""How rows of data are shared out among the agents."""

from typing import Literal, NamedTuple

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labelled import Dataset

Split = Literal["random", "by_label", "in_order", "dirichlet"]

SPLITS = {
    "random": "shuffled",
    "by_label": "sorted by label",
    "in_order": "shared out in their own order",
    "dirichlet": "split by a Dirichlet draw of concentration {:g}",
}


class Shards(NamedTuple):
    order: np.ndarray
    """The rows' numbers: the first agent's, then the second's, and so on."""
    sizes: np.ndarray


def share_out(data: Dataset, n: int, split: Split, concentration: float, rng: np.random.Generator) -> Shards:
    """Give every row to one agent, and every agent at least one row."""
    rows = len(data.labels)
    if rows < n:
        raise InputError(f"{rows:,} rows cannot be shared among {n:,} agents. Use fewer agents")
    order = np.arange(rows) if split == "in_order" else rng.permutation(rows)
    if split == "dirichlet":
        classes = data.labels if data.classes else deciles(data.labels)
        order = order[np.argsort(classes[order], kind="stable")]
        owners = dirichlet_owners(np.unique(classes, return_counts=True)[1], n, concentration, rng)
        return Shards(order[np.argsort(owners, kind="stable")], np.bincount(owners))
    if split == "by_label":
        order = order[np.argsort(data.labels[order], kind="stable")]
    return Shards(order, rows // n + (np.arange(n) < rows % n))


def deciles(numbers: np.ndarray) -> np.ndarray:
    """Classes for a numeric label: its own values if it has at most ten, and otherwise its tenths."""
    if len(np.unique(numbers)) <= 10:
        return numbers
    return np.searchsorted(np.quantile(numbers, np.arange(1, 10) / 10), numbers)


def dirichlet_owners(class_sizes: np.ndarray, n: int, concentration: float, rng: np.random.Generator) -> np.ndarray:
    """The agent of each row, class by class. Each class is divided in shares drawn from a symmetric Dirichlet law."""
    owners_by_class = []
    for size in class_sizes:
        ends = np.cumsum(rng.dirichlet(np.full(n, concentration)))[:-1]
        # Evenly spaced rows, with a random shift, give each agent its share to within a row, and without bias.
        owners_by_class.append(np.searchsorted(ends, (np.arange(size) + rng.random()) / size))
    owners = np.concatenate(owners_by_class)
    # Drawing again until no shard is empty would never end at a low concentration. Instead each agent without a row
    # takes one, at random, of those that are not the first of their agent.
    shuffled = rng.permutation(len(owners))
    served, firsts = np.unique(owners[shuffled], return_index=True)
    unserved = np.setdiff1d(np.arange(n), served)
    owners[rng.choice(np.delete(shuffled, firsts), len(unserved), replace=False)] = unserved
    return owners
