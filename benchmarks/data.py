"""Reading data of MNIST's shape, and building an instance and its model from them."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.linear_model import LogisticRegression

import dsgd_transient as dt
from benchmarks.timing import Row, seconds
from dsgd_transient.problems.data import DataProblem
from dsgd_transient.trials.trial import Trial

ROWS, FEATURES, AGENTS, PENALTY = 12_000, 784, 100, 1e-3


def pixels() -> tuple[np.ndarray, np.ndarray]:
    """Made-up images: a fifth of the pixels are lit, and ten of them decide the class, with noise."""
    rng = np.random.default_rng(0)
    features = rng.integers(256, size=(ROWS, FEATURES)) * (rng.random((ROWS, FEATURES)) < 0.2)
    return features, (features[:, :10] + rng.normal(scale=80, size=(ROWS, 10))).argmax(axis=1)


def compared(work: str, ours: float, against: float) -> Row:
    return Row(work, f"{ours:.2f} s", f"{against:.2f} s", against / ours)


def reading_rows(features: np.ndarray, labels: np.ndarray) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        table, sparse = Path(folder, "rows.csv"), Path(folder, "rows.svm")
        pd.DataFrame(features).assign(label=labels).to_csv(table, index=False)
        dump_svmlight_file(features, labels, str(sparse))
        for work, path, library in (
            ("CSV, 12,000 × 785, against pandas", table, pd.read_csv),
            ("LIBSVM, 12,000 × 785, against scikit-learn", sparse, load_svmlight_file),
        ):
            ours = seconds(lambda path=path: dt.Softmax(data=path).dataset, 2)
            yield compared(work, ours, seconds(partial(library, path), 2))


def with_model(problem: DataProblem) -> np.ndarray:
    return Trial.of(problem, dt.network("ring", AGENTS)).oracle.model.noise


def building_rows(features: np.ndarray, labels: np.ndarray) -> Iterator[Row]:
    digits = dt.Softmax().dataset
    for name, kind, data in (
        ("logistic, 12,000 × 785", dt.Logistic, (features, labels % 2)),
        ("softmax, the digits", dt.Softmax, (digits.features, digits.labels)),
    ):
        solver = LogisticRegression(C=1 / (PENALTY * len(data[1])), solver="newton-cholesky", tol=1e-12)
        against = seconds(partial(solver.fit, data[0] / data[0].max(), data[1]))
        ours = seconds(partial(with_model, kind(data=data, penalty=PENALTY)))
        yield compared(f"{name}: optimum and model, against scikit-learn's optimum alone", ours, against)


def rows() -> Iterator[Row]:
    features, labels = pixels()
    yield from reading_rows(features, labels)
    yield from building_rows(features, labels)
