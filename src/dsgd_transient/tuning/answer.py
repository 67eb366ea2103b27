"""K_T of any trial, tuned or not, by the engine that is named or chosen."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dsgd_transient.engines.catalogue import EngineKind
from dsgd_transient.engines.choice import APPROXIMATE, SIMULATION, out_of_reach
from dsgd_transient.engines.measure import measure
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.engines.simulation.sizes import step_operations
from dsgd_transient.trials.estimates import Goal, Measurement
from dsgd_transient.trials.trial import Trial
from dsgd_transient.tuning.envelope import tuned_transient_time
from dsgd_transient.tuning.search import Method

EARLY_OPERATIONS = 1e10
"""The most that is spent on simulating the steps before an approximate curve begins."""


@dataclass(frozen=True)
class Answer:
    kind: EngineKind
    trial: Trial
    """With the step that the algorithm took."""
    found: Measurement
    threads: int

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """Of the curves. The approximate engine has none for the early steps, so a few runs are simulated there, as
        far as that is quick. The column `simulated` is then 1 at those steps."""
        late, trial = self.found.curves.columns(), self.trial
        if self.kind is not APPROXIMATE or self.found.estimate.status != "ok" or SIMULATION.load().obstacle(trial):
            return late
        runs = 8 if trial.rule.dim >= 50 else 32
        operations = min(EARLY_OPERATIONS, self.kind.load().operations(trial, Goal()))
        simulated = np.isnan(late["dsgd_error"]) & (late["step"] <= operations / (runs * step_operations(trial)))
        if simulated.sum() < 2:
            return late
        early = SIMULATION.load().curves(trial, late["step"][simulated], runs, Workspace(self.threads)).columns()
        joined = {name: np.append(early[name], late[name][~simulated]) for name in late}
        return joined | {"simulated": simulated.astype(float)}


def answer(kind: EngineKind, trial: Trial, goal: Goal, workspace: Workspace, automatic: bool = False) -> Answer:
    """If the choice was `automatic` and the approximate engine declines, the simulation takes over where it can."""
    if trial.tuned:
        found, schedule = tuned_transient_time(Method.of(kind, trial, goal.runs, workspace), goal)
        return Answer(kind, replace(trial, schedule=schedule), found, workspace.threads)
    found = measure(kind.load(), trial, goal, workspace)
    if automatic and found.estimate.status == "out_of_range":
        if reason := SIMULATION.load().obstacle(trial) or out_of_reach(trial, goal):
            found = replace(found, estimate=found.estimate.noting(f"But {reason}."))
        else:
            return answer(SIMULATION, trial, goal, workspace)
    return Answer(kind, trial, found, workspace.threads)
