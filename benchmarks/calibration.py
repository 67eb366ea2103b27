"""The estimator's bias and its interval's coverage. `python -m benchmarks.calibration` rewrites calibration.md."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import dsgd_transient as dt

SEEDS = 400
"""One estimate on the hard instance scatters by 7%, so 100 seeds could not tell a bias of 2% from none."""
HEAD = "| Case | Exact K_T | Bias | Spread | Covered |\n| --- | --- | --- | --- | --- |"


@dataclass(frozen=True)
class Check:
    words: str
    problem: Any
    topology: str
    n: int
    settings: dict[str, Any] = field(default_factory=dict)
    truth: int | None = None
    """From a step-by-step recursion of the moments, where the exact engine does not apply."""

    def run(self) -> tuple[str, float]:
        """The table's row, and the share of the intervals that cover the truth."""
        network = dt.network(self.topology, self.n)
        exact = self.truth or dt.transient_time(self.problem, network, engine="exact", **self.settings).value
        found = [
            dt.transient_time(
                self.problem, network, engine="simulation", seed=seed, threads=1, progress=False, **self.settings
            )
            for seed in range(SEEDS)
        ]
        errors = np.array([each.value for each in found]) / exact - 1
        covered = float(np.mean([each.ci_low <= exact <= each.ci_high for each in found]))
        bias = f"{errors.mean():+.1%} ± {errors.std() / SEEDS**0.5:.1%}"
        case = ", ".join(filter(None, [self.problem.kind, f"{self.topology} of {self.n}", self.words]))
        return f"| {case} | {exact:,} | {bias} | {errors.std():.1%} | {covered:.1%} |", covered


HARD, ORDERED = dt.Quadratic(), dt.Quadratic(placement="ordered")
CHECKS = [
    Check("", HARD, "ring", 8),
    Check("", HARD, "grid", 9),
    Check("", dt.Ridge(), "grid", 9),
    Check("2 to 32 runs", HARD, "ring", 8, {"runs": 2}),
    Check("2 to 32 runs", dt.Ridge(), "grid", 9, {"runs": 2}),
    Check("64 runs", HARD, "ring", 8, {"runs": 64}),
    Check("precision 0.06", HARD, "ring", 8, {"precision": 0.06}),
    Check("edas", HARD, "ring", 16, {"algorithm": "edas"}),
    Check("edas, 2 to 32 runs", HARD, "ring", 16, {"algorithm": "edas", "runs": 2}),
    Check("dsgt", HARD, "ring", 16, {"algorithm": "dsgt"}),
    Check("", ORDERED, "directed_ring", 8),
    Check("", ORDERED, "one_peer_exponential", 16),
    Check("links fail one time in five", ORDERED, "ring", 8, {"link_failure": 0.2}, truth=1545),
    Check("power 0.75", ORDERED, "ring", 6, {"step": {"scale": 1, "offset": 6, "power": 0.75}}),
]

if __name__ == "__main__":
    rows, least = [HEAD], 1.0
    print(HEAD)
    for check in CHECKS:
        row, coverage = check.run()
        print(row, flush=True)
        rows.append(row)
        least = min(least, coverage)
    Path(__file__).with_suffix(".md").write_text("\n".join(rows) + "\n", "utf-8")
    sys.exit(0 if least >= 0.9 else "An interval covers the truth less than nine times in ten.")
