"""Which engine takes a trial. The choice goes by sizes, never by timings, so it is the same on every machine."""

import math
from dataclasses import replace

from dsgd_transient.engines.catalogue import AUTO, ENGINES, EngineKind
from dsgd_transient.engines.measure import foregone_conclusion
from dsgd_transient.engines.simulation.sizes import expected_steps
from dsgd_transient.errors import InputError
from dsgd_transient.theory.asymptotics import earliest_stop
from dsgd_transient.theory.closed_form import predicted, unreliable
from dsgd_transient.trials.estimates import Endpoint, Goal
from dsgd_transient.trials.metrics import METRICS
from dsgd_transient.trials.trial import Trial

SMALL = 2e10
"""Operations that take some twenty seconds of one core."""
SIMULATION, EXACT, APPROXIMATE = (ENGINES[name] for name in ("simulation", "exact", "approximate"))


def chosen_engine(name: str, trial: Trial, goal: Goal, endpoint: Endpoint | None = None) -> EngineKind:
    """The named engine, or for `auto` the exact one, or else a small simulation, or else the approximate engine.

    A simulation that cannot reach K_T within the default `max_steps` is refused.
    """
    if not isinstance(name, str) or name not in (AUTO, *ENGINES):
        raise InputError(f"there is no engine {name!r}. Use {', '.join([AUTO, *ENGINES])}")
    endpoint = endpoint or Endpoint()
    kind = automatic(trial, goal, endpoint) if name == AUTO else ENGINES[name]
    if kind.sampled and not endpoint.compares and (reason := out_of_reach(trial, goal)):
        raise InputError(reason)
    return kind


def automatic(trial: Trial, goal: Goal, endpoint: Endpoint) -> EngineKind:
    if goal.asks_for_runs:
        return SIMULATION
    exact_suits = EXACT.load().suits(trial)
    if exact_suits and operations(EXACT, trial, goal, endpoint) <= SMALL:
        return EXACT
    feasible = SIMULATION.load().suits(trial) and (endpoint.budget or expected_steps(trial, goal) <= goal.max_steps)
    small = feasible and operations(SIMULATION, trial, goal, endpoint) <= SMALL
    # The exact engine gives way only where it would take minutes for what a simulation of few runs does in seconds.
    if exact_suits and not (small and (endpoint.compares or trial.tuned)):
        return EXACT
    if small or endpoint.compares or trial.tuned or not APPROXIMATE.load().suits(trial):
        return SIMULATION
    return APPROXIMATE


def suited_engine(trial: Trial, goal: Goal | None = None, most_operations: float = math.inf) -> EngineKind:
    """The exact engine if it suits the trial and is affordable, or else the approximate one, or else the simulation."""
    for kind in (EXACT, APPROXIMATE):
        if kind.load().suits(trial) and kind.load().operations(trial, goal or Goal()) <= most_operations:
            return kind
    return SIMULATION


def operations(kind: EngineKind, trial: Trial, goal: Goal, endpoint: Endpoint) -> float:
    """Roughly, as `Engine.operations`. A search for a step takes dozens of curves, which a simulation keeps small."""
    if endpoint.budget:
        goal = goal.model_copy(update={"max_steps": endpoint.budget, "horizon": endpoint.budget})
    return kind.load().operations(trial, goal) * ((4 if kind.sampled else 20) if trial.tuned else 1)


def out_of_reach(trial: Trial, goal: Goal) -> str | None:
    """Why a simulation plainly cannot establish K_T within the default `max_steps`, and what would work; or None.

    Failing links, local steps, compression and the worst agent only lengthen the transient, so the closed form
    without them is a lower bound.
    """
    if "max_steps" in goal.model_fields_set or trial.tuned or trial.unstable or foregone_conclusion(trial, goal):
        return None
    convexity, _ = trial.instance.curvature_range or (0, 0)
    if trial.schedule.at(50) * convexity > 3:  # Fifty steps that each double the error end the run soon enough.
        return None
    metric = METRICS["agents"] if trial.metric.worst_agent else trial.metric
    easier = replace(trial, rule=trial.uncompressed, network=trial.network.used(trial.network.mixing.gossip_rounds))
    easier = replace(easier, metric=metric)
    steps = earliest_stop(trial)
    if (prediction := predicted(easier, goal.threshold)) and prediction.total > 1.2 * goal.max_steps:
        sure = prediction.total > 10 * goal.max_steps or not unreliable(easier, goal.threshold, prediction)
        steps = max(steps, sure * prediction.total)
    if steps <= goal.max_steps:
        return None
    other = suited_engine(trial)
    remedy = "fewer agents or a better-connected network" if other.sampled else f"the {other.name} engine"
    return (
        f"a simulation needs about {steps:.0e} steps here, and max_steps is {goal.max_steps:,}. Use {remedy}; "
        "or set max_steps, to simulate that far all the same"
    )
