"""Tuned steps: their time, and the coverage of their simulated intervals."""

from collections.abc import Iterator

import numpy as np

import dsgd_transient as dt
from benchmarks.timing import Row, seconds

TUNED = {"constant": "tuned"}
ORDERED = dt.Quadratic(placement="ordered", start=1)
QUIETLY = {"threads": 1, "progress": False}
SEEDS = 100


def against_untuned(name: str, problem: object, budget: int) -> Row:
    """Tuning DSGD and centralized SGD, against one measurement of both with a given step."""
    ring = dt.network("ring", 16)
    plain = seconds(lambda: dt.simulate(problem, ring, budget, step=1e-3, **QUIETLY), 2)
    tuned = seconds(lambda: dt.compare(problem, ring, ["dsgd"], step=TUNED, budget=budget, runs=200, **QUIETLY), 2)
    return Row(f"simulated tuning: {name}, {budget:,} steps", f"{tuned:.1f} s", f"{plain:.2f} s", tuned / plain)


def coverage(column: str, ends: tuple[str, str], **settings: object) -> Row:
    def first_row(**more: object):
        return dt.compare(ORDERED, dt.network("ring", 8), ["dsgd"], step=TUNED, **settings, **more).table.iloc[0]

    truth, rows = first_row(engine="exact")[column], [first_row(runs=200, seed=seed) for seed in range(SEEDS)]
    covered = np.mean([row[ends[0]] <= truth <= row[ends[1]] for row in rows])
    bias = np.mean([row[column] for row in rows]) / truth - 1
    return Row(f"tuned `{column}` on a ring of 8, {SEEDS} seeds", f"{covered:.0%} covered, bias {bias:+.1%}")


def rows() -> Iterator[Row]:
    took = seconds(lambda: dt.transient_time(ORDERED, dt.network("ring", 1024), step=TUNED, engine="exact", **QUIETLY))
    yield Row("the exact tuned K_T of a ring of 1,024", f"{took:.1f} s")
    yield against_untuned("ridge", dt.Ridge(), 30_000)
    yield against_untuned("the digits", dt.Logistic(), 5000)
    ring = dt.network("ring", 12)
    plain = seconds(lambda: dt.transient_time(dt.Ridge(), ring, runs=200, **QUIETLY), 2)
    tuned = seconds(lambda: dt.transient_time(dt.Ridge(), ring, step=TUNED, runs=200, **QUIETLY))
    yield Row(
        "the simulated tuned K_T of ridge, against the untuned", f"{tuned:.1f} s", f"{plain:.2f} s", tuned / plain
    )
    yield coverage("error", ("error_low", "error_high"), budget=2000)
    yield coverage("steps_to_target", ("steps_to_target_low", "steps_to_target_high"), target=1e-3)
    yield coverage("transient_time", ("ci_low", "ci_high"))
