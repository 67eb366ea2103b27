"""Data of the shapes of MNIST and rcv1 on a ring of 100, from the rows in memory to K_T."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

import dsgd_transient as dt
from benchmarks.timing import Row, apart, peak_megabytes


def ten_classes(rows: int) -> dt.Softmax:
    """Smooth strokes on 784 pixels, most of them dark."""
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=rows)
    strokes = (rng.normal(size=(40, 784)) / np.arange(1, 41)[:, None]).astype(np.float32)
    ink = rng.standard_normal((rows, 40), np.float32) @ strokes
    ink += (0.2 * rng.normal(size=(10, 784)) - 3 * rng.random(784)).astype(np.float32)[labels]
    return dt.Softmax(np.clip(ink, 0, 1, out=ink), labels, split="by_label")


def documents(rows: int, words: int = 47_236, each: int = 76) -> dt.Logistic:
    """Rows of unit length, whose words follow Zipf's law."""
    rng = np.random.default_rng(0)
    frequencies = 1 / np.arange(30, words + 30)
    columns = rng.choice(words, rows * each, p=frequencies / frequencies.sum())
    table = csr_array((rng.exponential(size=rows * each), (np.repeat(np.arange(rows), each), columns)), (rows, words))
    table = csr_array(table / np.sqrt((table**2).sum(axis=1))[:, None])
    labels = table @ rng.normal(size=words) + 0.3 * rng.normal(size=rows) > 0
    return dt.Logistic(table, labels, split="by_label")


def timed(name: str, make, size: int) -> Row:
    problem, began = make(size), time.process_time()
    result = dt.transient_time(problem, dt.network("ring", 100), threads=1, progress=False)
    ours = f"{time.process_time() - began:.0f} s; {result.engine}, {result.status}"
    return Row(name.format(f"{size:,}"), ours, megabytes=peak_megabytes())


def rows() -> Iterator[Row]:
    for size in (6_000, 60_000):
        yield apart(timed, "softmax, {} × 784 in ten classes", ten_classes, size)
    for size in (20_242, 202_420):
        yield apart(timed, "logistic, {} × 47,236, 0.16% nonzero", documents, size)
