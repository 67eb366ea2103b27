"""What the engine refuses, and what it takes but can say nothing about."""

from dsgd_transient.algorithms.basis import stable_form
from dsgd_transient.algorithms.linear import NotLinearError, linear_form
from dsgd_transient.algorithms.properties import cancels_heterogeneity
from dsgd_transient.analysis.prediction import is_anchored, is_noiseless
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial
from dsgd_transient.problems.instance import QuadraticModel
from dsgd_transient.problems.sampled import MAX_DIAGONALISED

MAX_NUMBERS = 10**7
"""Agents × coordinates × parts of the rule's state."""
LEAST_THETA = 1.5


def unmet_need(trial: Trial) -> str | None:
    try:
        size = linear_form(trial.rule).size
    except NotLinearError as cause:
        return f"a linear algorithm, and {trial.rule.name} {cause}"
    if not trial.network.mixing.modal:
        return "a fixed symmetric network, without local steps or failing links"
    if trial.metric == "worst":
        return "the metric agents, average or objective"
    if trial.schedule.breakpoints:
        return "a step that is constant or a power of k, without stages"
    model, dim = trial.oracle.model, len(trial.instance.optimum)
    if model is None and not trial.instance.rows:
        return "a built-in problem, or one of your own with rows"
    if model is None or not model.diagonalised:
        return f"at most {MAX_DIAGONALISED:,} coordinates on a problem with data, not {dim:,}"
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
