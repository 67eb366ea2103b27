"""The approximate engine: K_T from the problem's quadratic model at x*. docs/approximate.md is the guide to this
folder.

`moments.py` integrates the model's means and variances, `error_estimates.py` measures what the model leaves out, and
`integrator.py` runs both and reads K_T. This file refuses what the method cannot take, and says how far to go.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from dsgd_transient.algorithms.asymptotics import cancels_heterogeneity
from dsgd_transient.algorithms.linear import NotLinearError, linear_form, stable_form
from dsgd_transient.engines.approximate.error_estimates import UnstableError
from dsgd_transient.engines.approximate.integrator import REMEDY, CorrectedErrors, Integrator, Point, out_of_range
from dsgd_transient.engines.approximate.moments import LAST_STEP, STEPS_PER_OCTAVE, StalledError
from dsgd_transient.engines.protocol import Engine, Workspace
from dsgd_transient.problems.models import MAX_DIAGONALISED, QuadraticModel
from dsgd_transient.steps import Decaying
from dsgd_transient.theory.asymptotics import asymptotic_ratio, earliest_stop
from dsgd_transient.theory.closed_form import is_anchored, is_noiseless, predicted
from dsgd_transient.trials.curves import Curves, Errors, log_grid
from dsgd_transient.trials.estimates import Estimate, Goal, Measurement
from dsgd_transient.trials.trial import Trial

MAX_NUMBERS = 10**7
"""Agents × coordinates × parts of the rule's state."""
LEAST_THETA = 1.5

REACH = 64
"""An integration is good from the closed form's K_T divided by this, or from earlier."""
OVERSHOOT = 4
FORGOTTEN_START = 0.01
"""The share of the start and of any oscillation, below which they can no longer hide a rise in the ratio."""
STILL = 1e-3
"""A ratio's change over an octave."""


class Approximate(Engine):
    def obstacle(self, trial: Trial) -> str | None:
        need = unmet_need(trial)
        return need and f"the approximate engine needs {need}. {REMEDY}"

    def suits(self, trial: Trial) -> bool:
        return not (self.obstacle(trial) or beyond_the_model(trial))

    def operations(self, trial: Trial, goal: Goal) -> float:
        """About a thousand Hessian-vector products, each with a change of basis before and after it."""
        n, dim = trial.network.n, trial.rule.dim
        values = sum(table.size for table in trial.instance.rows)
        scores = dim // trial.instance.rows[0].shape[1] + 1 if values else 0
        change_of_basis = n * dim * (25 + (min(dim, MAX_DIAGONALISED) + n * (trial.network.graph.cycles is None)) / 12)
        return 1000 * (2e5 + values * scores + change_of_basis)

    def curves(self, trial: Trial, steps: np.ndarray, runs: int, workspace: Workspace) -> Curves:
        if beyond_the_model(trial):
            return blank(trial, steps)
        try:
            integrator = Integrator(trial)
            # The probes come once an octave, and one of them has to lie past the last step.
            while (step := integrator.advance().step) < 2 * steps[-1]:
                workspace.progress(step)
        except (UnstableError, StalledError):
            return blank(trial, steps)
        return valid_curves(trial, CorrectedErrors.of(integrator.points, steps))

    def measure(self, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
        nothing = blank(trial, log_grid(goal.horizon or 1))
        shrinking = isinstance(trial.schedule, Decaying)
        if shrinking and trial.unstable:
            return Measurement(Estimate("diverged"), nothing)
        if cause := beyond_the_model(trial):
            return Measurement(out_of_range(cause), nothing)
        if shrinking and not asymptotic_ratio(trial, goal.threshold).settles:
            return Measurement(out_of_range("The ratio is not known to end below the threshold."), nothing)
        try:
            points = integrate(trial, goal, workspace.progress).points
        except UnstableError:
            return Measurement(out_of_range("The first steps are long enough to be unstable."), nothing)
        except StalledError:
            return Measurement(out_of_range("The agents' Hessians differ too much for so long a step."), nothing)

        corrected = CorrectedErrors.of(points, log_grid(points[-1].step))
        if points[-1].step > LAST_STEP:
            found = out_of_range("The ratio had not settled by step 10⁴⁰.")
        else:
            found = (None if shrinking else corrected.limit_above(goal.threshold)) or corrected.crossing(goal.threshold)
        return Measurement(found, valid_curves(trial, corrected))


def valid_curves(trial: Trial, corrected: CorrectedErrors) -> Curves:
    return trial.curves(corrected.steps, Errors(*corrected.valid.T[:, None]))


def blank(trial: Trial, steps: np.ndarray) -> Curves:
    return trial.curves(steps, np.full((1, len(steps), len(Errors._fields)), np.nan))


ENGINE = Approximate()


def unmet_need(trial: Trial) -> str | None:
    """What the method needs and the trial lacks, if anything."""
    try:
        size = linear_form(trial.rule).size
    except NotLinearError as cause:
        return f"a linear algorithm, and {trial.rule.name} {cause}"
    if not trial.network.mixing.modal:
        return "a fixed symmetric network, without local steps or failing links"
    if trial.metric.axis_weights is None:
        return f"a metric that follows from second moments, which {trial.metric.name} does not"
    if trial.schedule.breakpoints:
        return "a step that is constant or a power of k, without stages"
    model, dim = trial.oracle.model, len(trial.instance.optimum)
    if model is None:
        return "a strongly convex problem that is built in, or one of your own with rows"
    if (numbers := trial.network.n * dim * size) > MAX_NUMBERS:
        return f"agents × coordinates × parts of the rule's state to be at most {MAX_NUMBERS:,}, not {numbers:,}"
    return None


def beyond_the_model(trial: Trial) -> str | None:
    """A sentence, if the errors never become those of noise about x*."""
    model = trial.oracle.model
    assert model is not None
    if is_anchored(stable_form(linear_form(trial.rule))):
        return "The rule draws the agents towards the origin or their start, and not only towards the optimum."
    if not model.shared_hessian and cancels_heterogeneity(linear_form(trial.rule)):
        return "The rule cancels the agents' differences, and what is left depends on each one's own Hessian."
    if not model.shared_hessian and theta(trial, model) < LEAST_THETA:
        return f"The agents' Hessians differ, and with scale·μ below {LEAST_THETA} the first steps are not forgotten."
    if is_noiseless(model):
        return "The gradients have no noise at the optimum, so the start is never forgotten."
    if model.curvatures.min() <= 0:
        return "The objective is not strongly convex at the optimum."
    return None


def theta(trial: Trial, model: QuadraticModel) -> float:
    """The power of k at which the mean error forgets its past. It is infinite unless the step falls as 1/k."""
    schedule = trial.schedule
    return schedule.scale * model.curvatures.min() if isinstance(schedule, Decaying) and schedule.power == 1 else 1e300


def guess(trial: Trial, goal: Goal) -> float:
    prediction = predicted(trial, goal.threshold)
    return prediction.total if prediction else 0.0


def integrate(trial: Trial, goal: Goal, progress: Callable[[int], None]) -> Integrator:
    """An integration that covers the last crossing. It is begun again if the closed form put that far too late."""
    expected = guess(trial, goal)
    least = max(OVERSHOOT * expected, earliest_stop(trial), goal.horizon or 0)
    for reach in (expected / REACH, 0):
        integrator = Integrator(trial, goal.threshold, reach)
        while (point := integrator.advance()).step <= LAST_STEP:
            progress(point.step)
            if (
                point.step >= least
                and point.corrections is not None
                and ratio_has_settled(trial, integrator.points, goal.threshold)
            ):
                break
        if not integrator.reach or above_since(integrator.points, 2 * integrator.reach, goal.threshold):
            break
    return integrator


def ratio_has_settled(trial: Trial, points: list[Point], threshold: float) -> bool:
    """Under a constant step the ratio is still. Otherwise it has long been below the threshold, and is not rising."""
    now, octave_ago = points[-1], points[-1 - STEPS_PER_OCTAVE]
    climb = now.ratio / octave_ago.ratio - 1
    if octave_ago.start + octave_ago.oscillation > FORGOTTEN_START:
        return False
    if not isinstance(trial.schedule, Decaying):
        return abs(climb) < STILL
    return climb < STILL and not above_since(points, now.step / OVERSHOOT, threshold)


def above_since(points: list[Point], step: float, threshold: float) -> bool:
    return any(point.ratio > threshold for point in points if point.step >= step)
