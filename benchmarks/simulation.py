"""The compiled kernel against batched NumPy, on one core, with sampling and recording included."""

import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import dsgd_transient as dt
from benchmarks import baseline
from benchmarks.timing import Row, apart, peak_megabytes, seconds, steps_per_second
from dsgd_transient.model.curves import recorded_steps
from dsgd_transient.model.trial import Trial

# Problem, dimension, topology, agents, runs, algorithm, and the ratio aimed at.
CASES = [
    ("ridge", 10, "ring", 25, 256, "dsgd", 8),
    *(("ridge", 10, "ring", 25, 200, algorithm, 5) for algorithm in ("dgd", "edas", "dsgt", "clipped")),
    *(("quadratic", 1, "ring", 25, 200, algorithm, 5) for algorithm in ("dsgd", "dgd", "edas", "dsgt", "clipped")),
    ("ridge", 10, "ring", 5, 2000, "dsgd", 5),
    ("ridge", 1, "grid", 49, 101, "dsgd", 5),
    ("ridge", 37, "expander", 100, 203, "dsgd", 5),
    ("ridge", 10, "ring", 1000, 100, "dsgd", 5),
    ("ridge", 785, "ring", 11, 100, "dsgd", 5),
    ("ridge", 100, "grid", 100, 100, "dsgt", 5),
    ("quadratic", 1, "ring", 5, 2000, "dsgd", 5),
    ("quadratic", 1, "expander", 1000, 100, "dsgd", 5),
    ("quadratic", 7, "grid", 64, 333, "edas", 5),
    ("quadratic", 785, "ring", 11, 100, "dsgd", 5),
    ("ridge", 10, "ring", 5, 20, "dsgd", 2),
    ("ridge", 10, "grid", 100, 20, "dsgd", 2),
    ("quadratic", 3, "ring", 1000, 20, "dsgd", 2),
    ("ridge", 10, "hypercube", 64, 200, "dsgd", 2),
    ("ridge", 10, "complete", 25, 200, "dsgd", 2),
    ("ridge", 10, "complete", 1000, 50, "dsgd", 2),
    ("ridge", 10, "dense", 100, 200, "dsgd", 2),
    ("ridge", 10, "dense", 1000, 50, "dsgd", 2),
    ("quadratic", 1, "dense", 1000, 200, "dsgd", 2),
    ("logistic", 14, "ring", 7, 20, "dsgd", 2),
    ("logistic", 65, "grid", 16, 200, "dsgd", 2),
    ("logistic", 65, "ring", 25, 200, "dsgt", 2),
    ("logistic", 785, "ring", 25, 200, "dsgd", 2),
]


def write_data(path: Path, features: int, rows: int) -> None:
    """Pixels from 0 to 255, in two classes."""
    rng = np.random.default_rng(0)
    table = np.column_stack([np.arange(rows) % 2, rng.integers(256, size=(rows, features))])
    np.savetxt(path, table, "%d", ",", header=",".join(["label", *(f"x{c}" for c in range(features))]), comments="")


def trial_of(kind: str, dim: int, topology: str, n: int, algorithm: str) -> Trial:
    network = dt.network("erdos_renyi", n, probability=0.5) if topology == "dense" else dt.network(topology, n)
    rule = runpy.run_path(str(Path(__file__).parents[1] / "examples/algorithm.py")).get(algorithm, algorithm)
    if kind == "ridge":
        return Trial.of(dt.Ridge(dim=dim), network, rule, dt.Step(scale=20, offset=max(20, 2 * dim)))
    if kind == "quadratic":
        return Trial.of(dt.Quadratic(curvatures=[1] * dim), network, rule)
    with tempfile.TemporaryDirectory() as folder:
        write_data(path := Path(folder, "rows.csv"), dim - 1, 12_000 if dim > 100 else 360)
        return Trial.of(dt.Logistic(data=path), network, rule)


def ours(trial: Trial, steps: int, runs: int) -> None:
    from dsgd_transient.engines.simulation.runs import Runs

    simulation = Runs(trial, range(runs), recorded_steps(steps))
    list(simulation.advance(steps))
    simulation.curves(steps).columns()


def compare(kind: str, dim: int, topology: str, n: int, runs: int, algorithm: str, target: int) -> Row:
    trial = trial_of(kind, dim, topology, n, algorithm)
    rate = steps_per_second(lambda steps: ours(trial, steps, runs), budget=1)
    memory = peak_megabytes()
    other = steps_per_second(lambda steps: baseline.simulate(trial, kind, steps, runs))
    work = f"{kind}, dim {dim}, {topology} of {n:,}, {runs:,} runs, {algorithm}"
    return Row(
        work,
        f"{rate * n * runs / 1e6:.3g} M/s",
        f"{other * n * runs / 1e6:.3g} M/s",
        rate / other,
        f"{target}×",
        memory,
    )


def rows() -> Iterator[Row]:
    for case in CASES:
        yield apart(compare, *case)


def limit_rows() -> Iterator[Row]:
    """Where the kernel meets the hardware: the caches for long vectors, the multipliers for dense graphs."""
    for dim in (10, 37, 100, 785):
        trial = trial_of("ridge", dim, "ring", 11, "dsgd")
        rate = steps_per_second(lambda steps, trial=trial: ours(trial, steps, 16), budget=1)
        work = f"ridge, dim {dim}: {5 * dim * 64 / 1024:.0f} KB in use per agent"
        yield Row(work, f"{1e9 / (rate * 11 * 16 * dim):.2f} ns a coordinate")
    trial, square = trial_of("quadratic", 1, "dense", 1000, "dsgd"), np.ones((1000, 1000))
    flops = 2e-3 * 200 * steps_per_second(lambda steps: ours(trial, steps, 200), budget=1)
    peak = 2 / seconds(lambda: square @ square, repeats=5)
    yield Row(
        "dense of 1,000, against BLAS alone on square matrices",
        f"{flops:.0f} GFlop/s",
        f"{peak:.0f} GFlop/s",
        flops / peak,
    )


def timed(topology: str, n: int, steps: int, runs: int, threads: int = 1) -> tuple[float, float]:
    network = dt.network(topology, n)
    took = seconds(lambda: dt.simulate(dt.Ridge(), network, steps, runs, threads=threads), repeats=3)
    return took, peak_megabytes()


def scaling_rows() -> Iterator[Row]:
    base, memory = apart(timed, "ring", 25, 5000, 200)
    yield Row("`simulate`: ridge, ring of 25, 5,000 steps, 200 runs", f"{base:.2f} s", megabytes=memory)
    for what, case in (("steps", (25, 50_000, 200)), ("runs", (25, 5000, 2000)), ("links", (250, 5000, 200))):
        took, memory = apart(timed, "ring", *case)
        yield Row(f"ten times the {what}", f"{took:.2f} s", f"{base:.2f} s", took / base, "≤ 12×", memory)
    one, two = (apart(timed, "ring", 25, 50_000, 200, threads)[0] for threads in (1, 2))
    yield Row("two threads against one", f"{two:.2f} s", f"{one:.2f} s", one / two, "1.8×")
