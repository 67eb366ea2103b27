"""Simulate until the transient time is known."""

import numpy as np

from dsgd_transient.analysis.crossing import established, estimate, past_the_start
from dsgd_transient.engines.protocol import Cost, Engine, Workspace
from dsgd_transient.engines.simulation.runs import Runs
from dsgd_transient.model.curves import Curves, recorded_steps
from dsgd_transient.model.estimates import Estimate, Goal, Measurement
from dsgd_transient.model.trial import Trial


class Simulation(Engine):
    def obstacle(self, trial: Trial) -> str | None:
        return None

    def cost(self, trial: Trial, goal: Goal) -> Cost:
        steps = trial.network.n / trial.network.gap**2
        return Cost(3e-9 * steps * trial.start.size * goal.runs, 100, steps, goal.runs)

    def curves(self, trial: Trial, steps: np.ndarray, runs: int, workspace: Workspace) -> Curves:
        simulation = Runs(trial, range(runs), steps, workspace.threads)
        for _ in simulation.advance(int(steps[-1])):
            workspace.progress(simulation.done)
        return simulation.curves(int(steps[-1]))

    def measure(self, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
        runs = Runs(trial, range(goal.runs), recorded_steps(goal.max_steps), workspace.threads)
        for step in [*(int(step) for step in runs.marks[:-1:4] if step >= 256), int(runs.marks[-1])]:
            for _ in runs.advance(step):
                workspace.progress(runs.done)
            curves = runs.curves(step)
            if curves.diverged:
                return Measurement(Estimate("diverged"), curves)
            if past_the_start(curves, trial.network.gap, trial.schedule.warm_up) and established(
                curves, goal.threshold
            ):
                return Measurement(estimate(curves, goal.threshold), curves)
        return Measurement(Estimate("not_reached"), curves)


ENGINE = Simulation()
