"""Labelled rows, from the bundled digits, a user's file, or arrays."""

from collections.abc import Callable, Sequence
from typing import Any

from dsgd_transient.readers.dataset import Dataset, Rows


def load_dataset(
    data: Any, label: str | int | None, ignore: Sequence[str | int], labelled: Callable[[Rows], Dataset]
) -> Dataset:
    from sklearn.datasets import load_digits, load_svmlight_file

    if data is None:
        features, labels = load_digits(return_X_y=True)
    elif isinstance(data, tuple):
        features, labels = data
    else:
        features, labels = load_svmlight_file(data)
        features = features.toarray()
    return labelled(Rows("digits" if data is None else "data", labels, features.shape[1], features.__getitem__))
