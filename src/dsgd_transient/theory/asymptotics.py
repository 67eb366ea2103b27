"""The asymptotic ratio of the two errors, as far as the rule and the problem show it without a run."""

from dataclasses import dataclass

import numpy as np

from dsgd_transient.algorithms.asymptotics import Drift, Power, disagreement, drift
from dsgd_transient.algorithms.fitness import average_follows_sgd
from dsgd_transient.algorithms.linear import LinearForm, linear_form_if_any
from dsgd_transient.algorithms.stability import UNSTABLE, VANISHING_STEP, growth_rates
from dsgd_transient.problems.models import QuadraticModel
from dsgd_transient.steps import Decaying
from dsgd_transient.trials.trial import Trial

SGD_DRIFT = Drift(gain=Power(1.0, 1.0), leak=None)


@dataclass(frozen=True)
class AsymptoticRatio:
    never: str | None = None
    """The cause, if the ratio is known to end above the threshold."""
    settles: bool = False
    """Whether it is known to end below."""
    limit: float | None = None
    gain: float | None = None
    """The rule's effective step, in units of α_k, if it is a known multiple."""
    may_drift: bool = False
    """Whether the average might fall behind SGD's point later than any run shows."""


def asymptotic_ratio(trial: Trial, threshold: float) -> AsymptoticRatio:
    """Whether the ratio ends above the threshold or below it, from how the rule's average moves as α vanishes."""
    form = linear_form_if_any(trial.rule)
    motion = average_motion(trial, form)
    if motion is None or not trial.instance.has_optimum:
        return AsymptoticRatio(may_drift=True)
    gain = motion.gain.factor if motion.gain.order == 1 else None
    if not isinstance(trial.schedule, Decaying):
        return AsymptoticRatio(gain=gain, may_drift=gain is None)
    if cause := wrong_destination(trial, motion) or lasting_disagreement(trial, form):
        return AsymptoticRatio(never=cause, gain=gain)
    leak = motion.leak if motion.leak and motion.leak.order <= 1.5 else None
    if gain is None or (leak and (leak.order < 1 or leak.factor < 0 or trial.instance.optimum.any())):
        return AsymptoticRatio(gain=gain, may_drift=True)

    # A leak towards an optimum at 0 is no bias. It only adds to every curvature.
    pull = leak.factor / gain if leak and leak.order == 1 else 0.0
    limit = limiting_ratio(trial, trial.schedule, gain, pull)
    if limit is not None and limit > threshold:
        outcome = "grows without bound" if np.isinf(limit) else f"tends to {limit:.3g}"
        cause = f"The rule moves with {gain:.3g} times the step of SGD, so the ratio of their errors {outcome}."
        return AsymptoticRatio(never=f"{cause} Divide the step in the rule by {gain:.3g}.", limit=limit, gain=gain)
    may_drift = limit is None and gain != 1
    if form is None or leak or not agents_agree(trial, form):
        return AsymptoticRatio(gain=gain, may_drift=may_drift)
    return AsymptoticRatio(settles=limit is not None and limit < threshold, limit=limit, gain=gain, may_drift=may_drift)


def average_motion(trial: Trial, form: LinearForm | None) -> Drift | None:
    if form is None:
        return SGD_DRIFT if average_follows_sgd(trial.rule) else None
    start = np.asarray(trial.instance.start)
    motion = drift(form, starts_at_zero=abs(trial.start.mean(axis=0)).max() <= 1e-12 * abs(start).max())
    if motion and {exchange.function for exchange in trial.rule.exchanges} == {"mix", "push"}:
        # C leaves the gradients where π_C says, and R heeds the agents as π_R says.
        gain = float(f"{motion.gain.factor * trial.network.mixing.overlap:.3g}")
        return Drift(Power(gain, motion.gain.order), motion.leak)
    return motion


def wrong_destination(trial: Trial, motion: Drift) -> str | None:
    """A rule's average must come as close to the optimum as SGD does: as a rule, within √α."""
    assert isinstance(trial.schedule, Decaying)
    gain, leak, order = motion.gain, motion.leak, sgd_order(trial)
    if gain.factor < 0:
        return "The rule moves up the gradient, away from the optimum. Subtract the gradient."
    if leak and leak.order - gain.order < order / 2 and trial.instance.optimum.any():
        penalty = f"{leak.factor / gain.factor:.3g}" + (f"·α^{leak.order - gain.order:g}" * (leak.order != gain.order))
        return f"The rule is biased: it adds {penalty} times x to the gradient, and so heads for another point."
    if not leak and gain.order * trial.schedule.power > 1:
        return f"The rule moves with α^{gain.order:g}, whose sum is finite, so it stops short of the optimum."
    if not leak and gain.order < order and is_noisy(trial):
        return f"The rule moves with α^{gain.order:g}, so its noise shrinks more slowly than that of SGD."
    return None


def lasting_disagreement(trial: Trial, form: LinearForm | None) -> str | None:
    if form is None or not trial.metric.counts_disagreement or not trial.network.mixing.modal:
        return None
    orders, order = disagreement(form), sgd_order(trial)
    model = trial.oracle.model if orders.from_heterogeneity < order else None
    if (model is not None and is_heterogeneous(model)) or (orders.from_noise < order and is_noisy(trial)):
        return "The agents' disagreement shrinks more slowly than the error of SGD, since the rule mixes too weakly."
    return None


def is_heterogeneous(model: QuadraticModel) -> bool:
    """Whether the agents' gradients at x* differ by more than rounding."""
    return model.heterogeneity > 1e-24 * np.sum((model.curvatures.max() * model.optimum) ** 2)


def agents_agree(trial: Trial, form: LinearForm) -> bool:
    """Whether V is known to vanish against R. Memory can be unstable on a changing network, so there it is not."""
    orders, mixing = disagreement(form), trial.network.mixing
    if min(orders.from_heterogeneity, orders.from_noise) <= 1:
        return False
    if mixing.modal:
        return not trial.unstable
    any_real_delta = np.linspace(0, 2, 9)[None]
    return form.size == 1 and growth_rates(form, any_real_delta, 1, VANISHING_STEP, 0).max() <= UNSTABLE


def limiting_ratio(trial: Trial, schedule: Decaying, gain: float, pull: float) -> float | None:
    """The limit of U/R. A step α = scale/k leaves scale²σ²/(2·scale·h − 1) on each curvature h, per n·k."""
    if not is_noisy(trial):
        return None
    if schedule.power < 1 and not pull:
        return gain
    if gain == 1 and not pull:
        return None if too_short(trial) else 1.0
    model = trial.oracle.model
    if model is None:
        return None
    weights = model.noise.mean(axis=0) * trial.metric.weights(model.curvatures)
    thetas, weights = schedule.scale * model.curvatures[weights > 0], weights[weights > 0]
    own_thetas = gain * (thetas + schedule.scale * pull)
    if schedule.power < 1:
        return float(gain**2 * np.sum(weights / own_thetas) / np.sum(weights / thetas))
    if own_thetas.min() <= 0.5 and own_thetas.min() < thetas.min():
        return np.inf
    if thetas.min() <= 0.5:
        return None
    return float(gain**2 * np.sum(weights / (2 * own_thetas - 1)) / np.sum(weights / (2 * thetas - 1)))


def is_noisy(trial: Trial) -> bool:
    """Whether the gradients at x* are random. Where they are not, SGD's error falls faster than its step."""
    if "noise" in trial.instance.facts:
        return trial.instance.facts["noise"] > 0
    return bool(trial.instance.rows or (trial.oracle.model is not None and trial.oracle.model.noise.any()))


def least_curvature(trial: Trial) -> float | None:
    """μ at the optimum, if the problem tells."""
    if trial.oracle.model is not None:
        return float(trial.oracle.model.curvatures.min())
    return trial.instance.curvature_range[0] if trial.instance.curvature_range else None


def short_theta(trial: Trial) -> float | None:
    """θ = scale·μ, if it is at most ½, where SGD itself is slow."""
    schedule, bounds = trial.schedule, trial.instance.curvature_range
    if not isinstance(schedule, Decaying) or schedule.power < 1 or (bounds and schedule.scale * bounds[0] > 0.5):
        return None
    curvature = least_curvature(trial)
    if curvature is None or curvature <= 0 or schedule.scale * curvature > 0.5:
        return None
    return schedule.scale * curvature


def sgd_order(trial: Trial) -> float:
    """SGD's error falls at least as fast as this power of its step."""
    return 2 * (short_theta(trial) or 0.5)


def too_short(trial: Trial) -> str:
    """A sentence if the step is too short for the law; or else nothing."""
    if (theta := short_theta(trial)) is None:
        return ""
    assert isinstance(trial.schedule, Decaying)
    return (
        f"The step has scale·μ = {theta:.2g}, which is not above ½, so SGD's own error does not "
        f"fall as 1/k, and the law does not apply. Use a scale of about {3 * trial.schedule.scale / theta:.2g}."
    )


def earliest_stop(trial: Trial) -> float:
    """The step before which the ratio of the errors can be low for reasons that pass. No engine stops sooner.

    The agents have not yet drifted apart as far as they will, the step has not taken on its final form, or it has
    hardly begun to make the starting error fade.
    """
    schedule = trial.schedule
    least = max(256, 16 * trial.network.mixing.period, 4 / trial.consensus_rate)
    if isinstance(schedule, Decaying) and schedule.power == 1:
        return max(least, 4 * schedule.offset)
    rate = (least_curvature(trial) or 1) * min(asymptotic_ratio(trial, np.inf).gain or 1, 1)
    if isinstance(schedule, Decaying):
        # The start fades as k^(−2μαk), which has to outrun the noise. Close to a power of 1 it always does alike.
        fading = (1.5 / (rate * schedule.scale)) ** (1 / max(1 - schedule.power, 0.25))
        return max(least, 4 * schedule.offset, fading)
    return 2 * (schedule.warm_up + max(least, 4 / abs(rate * schedule.sizes[-1])))
