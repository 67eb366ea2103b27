"""What a measurement takes. The constants were fitted to timings on one core."""

from dsgd_transient.engines.protocol import Cost
from dsgd_transient.model.estimates import Goal
from dsgd_transient.model.trial import Trial


def approximate_cost(trial: Trial, goal: Goal) -> Cost:
    return Cost(1, 100)
