"""What every measurement shares, whichever the engine."""

from dsgd_transient.engines.protocol import Cost, Engine, Workspace
from dsgd_transient.model.estimates import Goal, Measurement
from dsgd_transient.model.trial import Trial


def measure(engine: Engine, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
    engine.require(trial)
    return engine.measure(trial, goal, workspace)


def gather(engine: Engine, trial: Trial, goal: Goal, workspace: Workspace, numbers: range | None = None) -> None:
    """Do the costly part of `measure` for a sampling engine, and leave its runs in the store."""
    engine.require(trial)
    engine.gather(trial, goal, workspace, numbers)


def cost(engine: Engine, trial: Trial, goal: Goal) -> Cost:
    return engine.cost(trial, goal)
