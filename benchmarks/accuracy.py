"""Set the approximate engine against simulations with narrow intervals: `python -m benchmarks.accuracy`."""

import argparse
import json
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.accuracy_cases import DEVELOPMENT, HELD_OUT, Specimen
from dsgd_transient.engines.catalogue import engine_named
from dsgd_transient.engines.measure import measure
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.seeds import digest
from dsgd_transient.trials.estimates import MAX_RUNS, Estimate, Goal
from dsgd_transient.trials.trial import Trial

PILOT_RUNS = 96
PRECISION = 0.025
WORK = 1.6e10
"""The most for one case, in updates of a coordinate up to K_T: about half a minute."""
ACCURACY = 0.05
ALWAYS_ABOVE = 20_000
"""For dsgd and dgd, the engine should answer wherever K_T is above this."""
GROUPS = {"development": DEVELOPMENT, "held-out": HELD_OUT}


@dataclass(frozen=True)
class Outcome:
    case: Specimen
    simulated: Estimate
    approximate: Estimate

    @property
    def answered(self) -> bool:
        return self.approximate.status != "out_of_range"

    @property
    def error(self) -> float:
        return self.approximate.value / self.simulated.value - 1 if self.simulated.value else float("inf")

    @property
    def owed(self) -> bool:
        return self.case.algorithm in ("dsgd", "dgd") and self.simulated.value > ALWAYS_ABOVE

    def __str__(self) -> str:
        truth = f"{self.simulated.value:,.0f} [{self.simulated.low:,.0f}, {self.simulated.high:,.0f}]"
        if self.answered:
            verdict = f"{self.error:+.1%}" + ("" if abs(self.error) <= ACCURACY else " **miss**")
            return f"| {self.case} | {truth} | {self.approximate.value:,.0f} | {verdict} |"
        return f"| {self.case} | {truth} | out_of_range | {'**no answer**' if self.owed else ''} |"


def simulated(case: Specimen, folder: Path) -> Estimate:
    file = folder / f"{digest(str(case), PRECISION, WORK)}.json"
    if not file.exists():
        file.write_text(json.dumps(asdict(simulate(case.trial()))))
    return Estimate(**json.loads(file.read_text()))


def simulate(trial: Trial) -> Estimate:
    """A pilot says how many runs the precision needs, and how many `WORK` pays for."""
    with tempfile.TemporaryDirectory() as store:
        engine, workspace = engine_named("simulation"), Workspace(store=Path(store))
        pilot = measure(engine, trial, Goal(runs=PILOT_RUNS), workspace).estimate
        if not pilot.high:
            return pilot
        size = pilot.value or pilot.high
        needed = PILOT_RUNS * ((pilot.high - pilot.low) / (2 * size * PRECISION)) ** 2
        # An agent's step costs about as much as 20 more coordinates, and no run stops before four offsets.
        work_of_a_run = max(size, 3 * trial.schedule.warm_up) * trial.network.n * (trial.start.shape[1] + 20)
        runs = max(PILOT_RUNS, round(min(needed, WORK / work_of_a_run, MAX_RUNS)))
        return measure(engine, trial, Goal(runs=runs), workspace).estimate


def summary(outcomes: list[Outcome]) -> str:
    errors = [abs(outcome.error) for outcome in outcomes if outcome.answered]
    owed = [outcome for outcome in outcomes if outcome.owed]
    return (
        f"Answered {len(errors)} of {len(outcomes)}; {sum(error <= ACCURACY for error in errors)} of those are within "
        f"{ACCURACY:.0%}, and the largest error is {max(errors, default=0):.1%}. Of the {len(owed)} cases of dsgd and "
        f"dgd with K_T above {ALWAYS_ABOVE:,}, it answered {sum(outcome.answered for outcome in owed)}."
    )


def report(group: str, folder: Path) -> None:
    print(f"\n### The {group} cases\n")
    print("| Data, problem, penalty, split, network, algorithm | Simulated [95%] | Approximate | Error |")
    print("| --- | --- | --- | --- |")
    outcomes = []
    for case in GROUPS[group]:
        approximate = measure(engine_named("approximate"), case.trial(), Goal(), Workspace()).estimate
        outcomes.append(Outcome(case, simulated(case, folder), approximate))
        print(outcomes[-1], flush=True)
    print(f"\n{summary(outcomes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=GROUPS, help="one group of cases")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the simulated values for a later call")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for group in [options.only] if options.only else GROUPS:
            report(group, folder)
    print(f"\n{time.process_time() / 60:.1f} minutes of processor time.")


if __name__ == "__main__":
    main()
