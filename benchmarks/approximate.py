"""The approximate engine on real sizes: its time and its memory."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import dsgd_transient as dt
from benchmarks.timing import Row, apart, peak_megabytes
from dsgd_transient.engines.approximate.engine import ENGINE
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.trial import Trial


def pictures(rows: int, pixels: int) -> tuple[np.ndarray, np.ndarray]:
    """Made-up data shaped like two of MNIST's digits: smooth strokes, most pixels dark, some nearly always."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=rows)
    strokes = rng.normal(size=(40, pixels)) / np.arange(1, 41)[:, None]
    ink = rng.normal(size=(rows, 40)).astype(np.float32) @ strokes.astype(np.float32)
    ink += (0.5 * rng.normal(size=(2, pixels)) - 3 * rng.random(pixels)).astype(np.float32)[labels]
    return np.clip(ink, 0, 1, out=ink), labels


class Timing(NamedTuple):
    setup: float
    """Seconds to load the rows, share them out and find x*."""
    engine: float
    status: str
    megabytes: float


def timed(rows: int | None, n: int, algorithm: str, penalty: float) -> Timing:
    data = pictures(rows, 784) if rows else None
    began = time.process_time()
    trial = Trial.of(dt.Logistic(data=data, split="by_label", penalty=penalty), dt.network("ring", n), algorithm)
    ready = time.process_time()
    status = ENGINE.measure(trial, Goal(), Workspace()).estimate.status
    took = time.process_time() - ready
    return Timing(ready - began, took, status, peak_megabytes())


def rows() -> Iterator[Row]:
    cases = [
        (12_000, 1_000, "dsgd", 1),
        (12_000, 1_000, "dsgd", 0.001),
        (12_000, 100, "dsgd", 1),
        (1_200, 100, "dsgd", 1),
        (12_000, 100, "edas", 1),
        (None, 256, "dsgd", 1),
    ]
    for size, n, algorithm, penalty in cases:
        timing = apart(timed, size, n, algorithm, penalty)
        data = f"{size:,} rows of 785 features" if size else "the digits"
        work = f"Approximate K_T of {algorithm}: {data}, penalty {penalty:g}, ring of {n:,}"
        ours = f"{timing.engine:.3g} s, after {timing.setup:.2g} s of set-up; {timing.status}"
        yield Row(work, ours, megabytes=timing.megabytes)


if __name__ == "__main__":
    for row in rows():
        print(row, flush=True)
