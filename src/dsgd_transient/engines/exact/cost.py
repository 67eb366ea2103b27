"""What a measurement will take. The constants were fitted on one core; benchmarks/exact.py checks them.

Time goes with the logarithm of K_T, so a crude guess at K_T is enough.
"""

import math
from itertools import pairwise

import numpy as np

from dsgd_transient.algorithms.properties import disagreement
from dsgd_transient.engines.exact.collocation.spans import DEGREE
from dsgd_transient.engines.exact.collocation.walk import FIRST_SKIP, shortest_skip
from dsgd_transient.engines.exact.following import OVERSHOOT
from dsgd_transient.engines.exact.forms import oscillates, own_form
from dsgd_transient.engines.exact.sizes import Blocking, Sizes, one_symmetric, weights_drift
from dsgd_transient.engines.exact.squaring.jumps import BATCH_BYTES
from dsgd_transient.engines.exact.squaring.ladder import KEPT_BYTES
from dsgd_transient.engines.exact.squaring.samples import JUMPS
from dsgd_transient.engines.exact.squaring.windows import ENDLESS_NODES, OCTAVE_NODES
from dsgd_transient.engines.exact.stopping import LAST_STEP
from dsgd_transient.engines.protocol import Cost
from dsgd_transient.model.estimates import Goal
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial

QUICK_GAP = 600
"""Up to this many agents the gap takes a tenth of a second. Past it, a graph without symmetry has its gap guessed."""
DAMPED = 40
"""A transient has sunk below the tolerances once its square has fallen by this power of e."""
CALL_SECONDS = 1.5e-4
"""Python's share of one step, or of one doubling, for both methods."""


def forecast(trial: Trial, goal: Goal) -> Cost:
    sizes, n = Sizes.of(trial), trial.network.n
    by_squaring = sizes.layout in (Blocking.MODES, Blocking.AGENTS)
    seconds, size = (squaring if by_squaring else collocation)(trial, sizes, octaves(trial, goal))
    if not has_waves(trial):
        seconds, size = seconds + 2e-10 * n**3, max(size + 8 * n**2, 40 * n**2)
    assert trial.oracle.linear is not None
    targets = trial.oracle.linear.targets.size
    return Cost(0.01 + seconds + 1e-6 * targets, 3 + round((size + 300 * targets) / 1e6))


def has_waves(trial: Trial) -> bool:
    """Whether the eigenvectors are known without an eigendecomposition."""
    mixing = trial.network.mixing
    return mixing.rounds[0].graph.cycles is not None if one_symmetric(mixing) else mixing.circulant


def rough_gap(trial: Trial) -> float:
    network = trial.network
    return network.gap if network.n <= QUICK_GAP or has_waves(trial) else 1 / (network.n * network.mixing.period)


def octaves(trial: Trial, goal: Goal) -> float:
    """How many times the step's number doubles, counted afresh from each breakpoint."""
    model, schedule, gap, n = trial.oracle.linear, trial.schedule, rough_gap(trial), trial.network.n
    assert model is not None
    if isinstance(schedule, Decaying):
        cancels = math.isinf(disagreement(own_form(trial)).from_heterogeneity)
        log_crossing = math.log2(n / gap if cancels else n / gap**2) / schedule.power
        if schedule.power < 1:
            # SGD itself forgets its start only once k·α_k·μ has passed 1.
            log_crossing = max(log_crossing, -math.log2(schedule.scale * model.curvatures.min()) / (1 - schedule.power))
        last = max(OVERSHOOT * 2 ** min(log_crossing, math.log2(LAST_STEP)), 256, 4 * schedule.offset)
    else:
        last = max(50 / (schedule.sizes[-1] * model.curvatures.min()), 4 / gap, 256, 4 * schedule.warm_up)
    edges = (0, *schedule.breakpoints, max(last, goal.horizon or 0))
    return sum(math.log2(1 + (end - start) / (JUMPS * trial.network.mixing.period)) for start, end in pairwise(edges))


def merged_blocks(trial: Trial, sizes: Sizes) -> float:
    """Modes of equal decay share a block. Waves come in pairs at least."""
    if sizes.layout not in (Blocking.MODES, Blocking.POOLED_MODES) or not has_waves(trial):
        return sizes.blocks
    if one_symmetric(trial.network.mixing):
        return sizes.blocks * len(np.unique(trial.network.spectrum.decays.round(15))) / trial.network.n
    return sizes.blocks / 2


def product_seconds(trial: Trial, sizes: Sizes) -> float:
    """One product of matrices in every block, with its share of the interpolation."""
    entries = sizes.entries / sizes.blocks
    if sizes.layout is Blocking.AGENTS:
        return sizes.blocks * (2e-7 + entries * (3e-9 + 4.5e-11 * sizes.side) + 2e-8 * sizes.side * sizes.columns)
    return merged_blocks(trial, sizes) * (3e-8 + 3e-8 * entries)


def period_seconds(trial: Trial, sizes: Sizes) -> float:
    """The first periods are stepped through, and so is one at each node of the lowest level."""
    steps = trial.network.mixing.period * (1 + len(trial.schedule.breakpoints))
    return steps * (JUMPS * CALL_SECONDS + 130 * product_seconds(trial, sizes))


def settling_seconds(trial: Trial, sizes: Sizes) -> float:
    """Push-sum's weights settle at the rate of the gap."""
    if not weights_drift(trial):
        return 0.0
    return 25 / trial.network.gap * (6 * CALL_SECONDS + 1.5e-7 * sizes.entries + 3 * product_seconds(trial, sizes))


def squaring(trial: Trial, sizes: Sizes, octaves: float) -> tuple[float, float]:
    """Seconds and bytes."""
    schedule, product = trial.schedule, product_seconds(trial, sizes)
    nodes, rebuilt, periods = 1, 0.0, 1.0
    if isinstance(schedule, Decaying) and schedule.power < 1:
        nodes, rebuilt, periods = OCTAVE_NODES, octaves / 2, octaves
    elif isinstance(schedule, Decaying):
        assert trial.oracle.linear is not None
        stiffness = schedule.scale * trial.oracle.linear.curvatures.max()
        nodes, rebuilt = ENDLESS_NODES, min(1.5 * math.log2(max(stiffness / 6, 1)), octaves / 2)
    doubling = 2 * CALL_SECONDS + 3 * nodes * product
    sampling = 10 * CALL_SECONDS + 2 * (JUMPS + 3) * product
    seconds = octaves * (sampling + (1 + rebuilt) * doubling)
    if sizes.layout is Blocking.AGENTS and oscillates(own_form(trial)):
        # The search for the last crossing cannot leave out smooth modes there, and takes about as long as the walk.
        seconds *= 1.7
    seconds += (periods if trial.network.mixing.period > 1 else 0.3) * period_seconds(trial, sizes)

    blocks, mixing = merged_blocks(trial, sizes), trial.network.mixing
    matrices = (
        blocks * sizes.entries / sizes.blocks * (8 if sizes.layout is Blocking.AGENTS or not mixing.directed else 16)
    )
    levels = min(octaves * nodes * 2.5 * matrices, KEPT_BYTES)
    working = (80 + 4 * len(mixing.rounds)) * matrices + 2000 * blocks
    stepping = min(JUMPS * mixing.period * (1000 + 10 * matrices), 2 * BATCH_BYTES)
    return seconds + settling_seconds(trial, sizes), levels + working + stepping


def collocation(trial: Trial, sizes: Sizes, octaves: float) -> tuple[float, float]:
    """Seconds and bytes."""
    blocks, stages = merged_blocks(trial, sizes), 1 + len(trial.schedule.breakpoints)
    plain_steps = FIRST_SKIP * shortest_skip(sizes.side)
    spans = 1.8 * max(octaves - stages * math.log2(plain_steps / JUMPS), 0)
    seconds = stages * plain_steps * (CALL_SECONDS + 1e-8 * blocks * sizes.side**4) + spans * span_seconds(trial, sizes)
    return seconds + oscillation_seconds(trial, sizes), 25 * blocks * (
        DEGREE * sizes.side**2
    ) ** 2 + 1000 * sizes.blocks


def span_seconds(trial: Trial, sizes: Sizes) -> float:
    """A span inverts a matrix for each block."""
    unknowns = DEGREE * sizes.side**2
    return 10 * CALL_SECONDS + merged_blocks(trial, sizes) * (5e-8 * unknowns**2 + 1e-10 * unknowns**3)


def oscillation_seconds(trial: Trial, sizes: Sizes) -> float:
    """Collocation follows each turn of about 1/√gap steps, until the mixing or the gradients have damped them."""
    model, schedule = trial.oracle.linear, trial.schedule
    assert model is not None
    if not oscillates(own_form(trial)):
        return 0.0
    gap, rate = rough_gap(trial), float(schedule.at(0) * model.curvatures.min())
    lifetime = DAMPED / rate
    if isinstance(schedule, Decaying) and schedule.power == 1:
        lifetime = schedule.offset * math.expm1(min(lifetime / schedule.offset, 100))
    return min(lifetime, DAMPED / gap) * gap**0.5 / DEGREE * span_seconds(trial, sizes)
