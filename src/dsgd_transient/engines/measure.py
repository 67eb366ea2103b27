"""What every measurement shares, whichever the engine."""

from bisect import bisect_left
from dataclasses import replace

from dsgd_transient.algorithms.asymptotics import cancels_heterogeneity
from dsgd_transient.algorithms.linear import linear_form_if_any
from dsgd_transient.algorithms.stability import stabilised
from dsgd_transient.engines.protocol import Engine, Workspace
from dsgd_transient.steps import Decaying, offset_for
from dsgd_transient.theory.asymptotics import asymptotic_ratio, too_short
from dsgd_transient.trials.curves import Curves, log_grid
from dsgd_transient.trials.estimates import Estimate, Goal, Measurement
from dsgd_transient.trials.trial import Trial

GLIMPSE = 10_000
"""Where the rule itself shows that there is no transient time, its curves are followed only this far."""
GLIMPSE_RUNS = 32
TRIED_OFFSETS = 6
LEAST_NOISE = 1e-26


def measure(engine: Engine, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
    engine.require(trial)
    if trial.unstable:
        steps = log_grid(min(GLIMPSE, goal.max_steps), trial.network.mixing.period)
        note = "The rule is unstable on these weights, however short the step."
        return Measurement(Estimate("diverged", note=note), before_blow_up(engine.curves(trial, steps, 8, workspace)))
    if foregone := foregone_conclusion(trial, goal):
        steps = log_grid(goal.horizon or min(GLIMPSE, goal.max_steps), trial.network.mixing.period)
        runs = goal.runs if goal.horizon else min(goal.runs, GLIMPSE_RUNS)
        found = Measurement(foregone, engine.curves(trial, steps, runs, workspace))
    else:
        found = engine.measure(trial, goal, workspace)
    if found.estimate.status == "diverged":
        return replace(found, estimate=Estimate("diverged", note=why_diverged(engine, trial, found.curves.steps[-1])))
    return replace(found, estimate=found.estimate.noting(too_short(trial)))


def gather(engine: Engine, trial: Trial, goal: Goal, workspace: Workspace, numbers: range | None = None) -> None:
    """Do the costly part of `measure` for a sampling engine, and leave its runs in the store."""
    engine.require(trial)
    if not (trial.unstable or foregone_conclusion(trial, goal)):
        engine.gather(trial, goal, workspace, numbers)


def foregone_conclusion(trial: Trial, goal: Goal) -> Estimate | None:
    """What the rule and the problem show without a run."""
    if cause := asymptotic_ratio(trial, goal.threshold).never:
        return Estimate("never", note=cause)
    form, model = linear_form_if_any(trial.uncompressed), trial.oracle.model
    if form and model and 0 < model.total_noise < LEAST_NOISE * model.heterogeneity and cancels_heterogeneity(form):
        note = (
            "The rule cancels the agents' gradients at the optimum, and what floating point leaves of them can "
            f"outweigh a noise of under {LEAST_NOISE:.0e} times their square."
        )
        return Estimate("not_reached", note=note)
    return None


def before_blow_up(curves: Curves) -> Curves:
    """Up to the first step that shows the divergence."""
    last = bisect_left(curves.steps, True, key=lambda step: curves.between(0, step).diverged)
    return curves.between(0, curves.steps[min(last, len(curves.steps) - 1)])


def why_diverged(engine: Engine, trial: Trial, blow_up: float) -> str:
    schedule = trial.schedule
    if not isinstance(schedule, Decaying):
        return "The error grew more than 10²⁰-fold. Use a shorter step."
    if offset := curing_offset(engine, trial, schedule, blow_up):
        return (
            "The early steps are too long, and so unstable: the error grew more than 10²⁰-fold before shorter ones "
            f"could bring it back. An offset of {offset:,.0f} cures that."
        )
    return "The error grew more than 10²⁰-fold, and it grew with much shorter steps too. The rule may be unstable."


def curing_offset(engine: Engine, trial: Trial, schedule: Decaying, blow_up: float) -> float | None:
    """Start as cautiously as the problem's own step does, or more so, until a run stays calm past the `blow_up`."""
    instance = trial.instance
    first_step = min(instance.step.schedule(instance.curvature_range).at(0).item(), schedule.at(0).item() / 2)
    if instance.curvature_range:
        cautious = replace(schedule, offset=offset_for(first_step, schedule.scale, schedule.power))
        first_step = stabilised(cautious, trial.uncompressed, trial.network, instance.curvature_range).at(0).item()
    steps = log_grid(max(2000, blow_up), trial.network.mixing.period)
    for attempt in range(TRIED_OFFSETS):
        offset = offset_for(first_step / 3**attempt, schedule.scale, schedule.power)
        curves = engine.curves(replace(trial, schedule=replace(schedule, offset=offset)), steps, 8, Workspace())
        if curves.diverged:
            continue
        errors = curves.decentralized.mean(axis=0)
        if errors.max() <= 1e4 * max(errors[:3].max(), curves.centralized.mean(axis=0).max()):
            return offset
    return None
