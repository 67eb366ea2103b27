"""K_T from the problem's quadratic model at x*, wherever the engine's own checks find that within 5%."""

from dataclasses import replace

import numpy as np

from dsgd_transient.analysis.outlook import outlook
from dsgd_transient.engines.approximate.limits import beyond_the_model, unmet_need
from dsgd_transient.engines.approximate.means import StalledError
from dsgd_transient.engines.approximate.path import Path
from dsgd_transient.engines.approximate.reading import REMEDY, DoubtedErrors, out_of_range
from dsgd_transient.engines.approximate.stability import UnstableError
from dsgd_transient.engines.approximate.stopping import followed
from dsgd_transient.engines.approximate.strides import LAST_STEP
from dsgd_transient.engines.protocol import Engine, Workspace
from dsgd_transient.model.curves import Curves, recorded_steps
from dsgd_transient.model.estimates import Estimate, Goal, Measurement
from dsgd_transient.model.metrics import METRICS
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial


class Approximate(Engine):
    def obstacle(self, trial: Trial) -> str | None:
        need = unmet_need(trial)
        return need and f"the approximate engine needs {need}. {REMEDY}"

    def suits(self, trial: Trial) -> bool:
        return not (self.obstacle(trial) or beyond_the_model(trial))

    def operations(self, trial: Trial, goal: Goal) -> float:
        """About a thousand Hessian-vector products, each with a change of basis before and after it."""
        n, dim = trial.network.n, trial.rule.dim
        cells = sum(map(len, trial.instance.rows)) * dim
        change_of_basis = n * dim * (25 + (dim + n * (trial.network.graph.cycles is None)) / 12)
        return 1000 * (2e5 + cells + change_of_basis)

    def curves(self, trial: Trial, steps: np.ndarray, runs: int, workspace: Workspace) -> Curves:
        if beyond_the_model(trial):
            return blank(trial, steps)
        try:
            path = Path(trial)
            # The probes come once an octave, and one of them has to lie past the last step.
            while (step := path.advance().step) < 2 * steps[-1]:
                workspace.progress(step)
        except (UnstableError, StalledError):
            return blank(trial, steps)
        return vouched(trial, DoubtedErrors.of(path.points, steps))

    def measure(self, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
        nothing = blank(trial, recorded_steps(goal.horizon or 1))
        shrinking = isinstance(trial.schedule, Decaying)
        if shrinking and trial.unstable:
            return Measurement(Estimate("diverged"), nothing)
        if cause := beyond_the_model(trial):
            return Measurement(out_of_range(cause), nothing)
        if shrinking and not outlook(trial, goal.threshold).settles:
            return Measurement(out_of_range("The ratio is not known to end below the threshold."), nothing)
        try:
            points = followed(trial, goal, workspace.progress).points
        except UnstableError:
            return Measurement(out_of_range("The first steps are long enough to be unstable."), nothing)
        except StalledError:
            return Measurement(out_of_range("The agents' Hessians differ too much for so long a step."), nothing)

        reading = DoubtedErrors.of(points, recorded_steps(points[-1].step))
        if points[-1].step > LAST_STEP:
            found = out_of_range("The ratio had not settled by step 10⁴⁰.")
        else:
            found = (None if shrinking else reading.limit_above(goal.threshold)) or reading.crossing(goal.threshold)
        return Measurement(found, vouched(trial, reading))


def vouched(trial: Trial, reading: DoubtedErrors) -> Curves:
    curves = blank(trial, reading.steps)
    return replace(curves, errors=reading.vouched[None, :, : curves.errors.shape[-1]])


def blank(trial: Trial, steps: np.ndarray) -> Curves:
    columns = 5 if METRICS[trial.metric].recorded else 3
    return trial.curves(steps, np.full((1, len(steps), columns), np.nan))


ENGINE = Approximate()
