"""The exact engine: its entry points, and the trials that it refuses. docs/exact.md is the guide to this folder.

A linear rule on a quadratic problem has a closed recursion for the mean and covariance of its state. `segments` solves
it by repeated squaring where the noise is additive, and by Chebyshev collocation where it grows with the error.
`transient.py` then reads curves and K_T off the segments.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from dsgd_transient.algorithms.linear import NotLinearError, linear_form
from dsgd_transient.engines.exact.blocks import BlockLayout, Sizes, layout_of, weights_drift
from dsgd_transient.engines.exact.collocation import DEGREE, collocation_segments
from dsgd_transient.engines.exact.segments import Segment, oscillates, own_form
from dsgd_transient.engines.exact.squaring import by_matrix_powers, squaring_segments
from dsgd_transient.engines.exact.transient import curves_at, follow
from dsgd_transient.engines.protocol import Engine, Workspace
from dsgd_transient.networks.network import Network
from dsgd_transient.steps import Decaying
from dsgd_transient.trials.curves import Curves
from dsgd_transient.trials.estimates import Goal, Measurement
from dsgd_transient.trials.trial import Trial

SIMULATE = "Use the simulation engine"
MAX_MODE_ENTRIES = 10**6
MAX_SIDE = 1300
MAX_PERIOD_ENTRIES = 25 * 10**6
"""In the matrices of all the different steps of one period."""
MAX_STEPPING = 10**12
"""Operations that have to go step by step: through a period, an oscillation, or the settling of push-sum's weights."""
CALL = 10**6
"""What Python's own share of one such step counts for."""
DAMPED = 40
"""An oscillation has sunk below the tolerances once its square has fallen by this power of e."""
MAX_SPAN_NUMBERS = 8 * 10**7
"""In the linear systems of one span: 640 MB, and as much again for their inverses."""
LEAST_WEIGHT = 1e-4
"""Push-sum divides by its weights. At this one rounding moves K_T by about 10⁻⁷, and at a tenth of it by 10⁻⁴."""


def segments(trial: Trial) -> Iterator[Segment]:
    """The errors from step 0 on, without end, by the method that fits the trial's noise."""
    return collocation_segments(trial) if layout_of(trial).collocated else squaring_segments(trial)


class Exact(Engine):
    """An unstable trial overflows. That is reported by its status, so NumPy's warnings are off."""

    def obstacle(self, trial: Trial) -> str | None:
        return size_or_kind_obstacle(trial)

    def operations(self, trial: Trial, goal: Goal) -> float:
        """Some 2,000 products of the blocks over all the octaves, 100 for each step of a period, and the spectrum."""
        network = trial.network
        spectrum = 0 if network.graph.cycles or network.mixing.circulant else network.n**3 / 5
        return 5e7 + spectrum + Sizes.of(trial).operations * (2000 + 100 * network.mixing.period)

    def curves(self, trial: Trial, steps: np.ndarray, runs: int, workspace: Workspace) -> Curves:
        self.require(trial)
        with np.errstate(all="ignore"):
            if not layout_of(trial).collocated and (errors := by_matrix_powers(trial, steps)) is not None:
                return trial.curves(steps, errors[None])
            return curves_at(trial, segments(trial), steps, workspace.progress)

    def measure(self, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
        with np.errstate(all="ignore"):
            return follow(trial, segments(trial), goal, workspace.progress)


ENGINE = Exact()


def size_or_kind_obstacle(trial: Trial) -> str | None:
    """Why the engine cannot take the trial, with a remedy; or None."""
    if reason := unsupported(trial):
        return f"the exact engine {reason}. {SIMULATE}"
    sizes = Sizes.of(trial)
    too_large = too_large_to_collocate if sizes.layout.collocated else too_large_to_square
    return too_large(trial, sizes)


def unsupported(trial: Trial) -> str | None:
    """What keeps the moments from having a closed linear recursion, if anything does."""
    model, mixing = trial.oracle.linear, trial.network.mixing
    if model is None:
        return "needs a quadratic or ridge problem"
    if trial.metric.axis_weights is None:
        return f"has no metric {trial.metric.name}, since that does not follow from second moments"
    if mixing.random:
        return "needs links that are not random, so neither link_failure nor random_matching"
    if model.coupling and not mixing.modal:
        return "takes ridge only on a fixed symmetric network, without local steps, though quadratic on any"
    try:
        linear_form(trial.rule)
    except NotLinearError as cause:
        return f"needs a linear algorithm, and {trial.rule.name} {cause}"
    return None


def too_large_to_square(trial: Trial, sizes: Sizes) -> str | None:
    n, mixing = trial.network.n, trial.network.mixing
    if sizes.layout is BlockLayout.MODES and sizes.entries > MAX_MODE_ENTRIES:
        most = MAX_MODE_ENTRIES // sizes.side**2
        return f"the exact engine takes at most {most:,} agents × distinct curvatures for {trial.rule.name}. Use fewer"
    if sizes.layout is BlockLayout.AGENTS and sizes.entries > MAX_SIDE**2:
        size, room = sizes.side // n, MAX_SIDE**2 // sizes.blocks
        most = min(math.isqrt(room), room // sizes.columns) // size
        return (
            f"with unequal curvatures or a network that is neither symmetric nor circulant, the exact engine takes at "
            f"most {most:,} agents for this problem and {trial.rule.name}. Use fewer, or the simulation engine"
        )
    # In each stage, the first periods are stepped through, and so is one at each node of the lowest level.
    stepping = mixing.period * (1 + len(trial.schedule.breakpoints)) * (2 * CALL + 100 * sizes.operations)
    if len(mixing.rounds) * sizes.entries > MAX_PERIOD_ENTRIES or stepping > MAX_STEPPING:
        return (
            f"a period of {mixing.period:,} steps on {n:,} agents is too long for the exact engine. "
            "Use a shorter one, fewer agents, or the simulation engine"
        )
    if weights_drift(trial) and 25 / trial.network.gap * (CALL + 150 * sizes.entries) > MAX_STEPPING:
        return (
            f"the exact engine follows {trial.rule.name} step by step until its weights settle, which takes too long "
            f"on {n:,} agents with a gap of {trial.network.gap:.2g}. Use push_pull, or the simulation engine"
        )
    if weights_drift(trial) and least_weight(trial.network) < LEAST_WEIGHT:
        return (
            f"some agents hear so little that the weights of {trial.rule.name} fall below 10⁻⁴, where rounding errors "
            "would swamp the exact engine. Use push_pull, or give those agents more links"
        )
    return None


def too_large_to_collocate(trial: Trial, sizes: Sizes) -> str | None:
    most = MAX_SPAN_NUMBERS // (DEGREE * sizes.side**2) ** 2
    if sizes.blocks > most:
        agents = math.isqrt(2 * most) - 1 if sizes.layout is BlockLayout.PAIRS_OF_MODES else most
        return f"the exact engine takes at most {agents:,} agents for this problem, graph and algorithm. Use fewer"
    if oscillating_spans(trial) * sizes.blocks * 25 * (DEGREE * sizes.side**2) ** 2 > MAX_STEPPING:
        return (
            f"{trial.rule.name} oscillates for about 1/gap steps, which the exact engine has to follow on ridge, and "
            f"that takes too long on {trial.network.n:,} agents. Use fewer, a larger scale of the step, or quadratic"
        )
    return None


def oscillating_spans(trial: Trial) -> float:
    """Collocation follows each turn of about 1/√gap steps, until the mixing or the gradients have damped them."""
    model, schedule = trial.oracle.linear, trial.schedule
    assert model is not None
    if not oscillates(own_form(trial)):
        return 0.0
    gap, lifetime = trial.network.gap, DAMPED / float(schedule.at(0) * model.curvatures.min())
    if isinstance(schedule, Decaying) and schedule.power == 1:
        lifetime = schedule.offset * math.expm1(min(lifetime / schedule.offset, 100))
    return min(lifetime, DAMPED / gap) * gap**0.5 / DEGREE


def least_weight(network: Network) -> float:
    """The least that any of push-sum's weights gets, on its way to settling."""
    mixing, weights, least = network.mixing, np.ones(network.n), 1.0
    pushes = [mixing.push(phase) for phase in range(mixing.period) if mixing.exchanges(phase)]
    # A weight of 10⁻⁴ shows once the transient is below that, after 9/gap steps.
    for push in pushes * math.ceil(10 / (network.gap * mixing.period) + 1):
        weights = push @ weights
        least = min(least, weights.min())
    return least
