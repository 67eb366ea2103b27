"""What the exact engine cannot take, each with a remedy."""

import math

from dsgd_transient.algorithms.linear import NotLinearError, linear_form
from dsgd_transient.engines.exact.collocation.spans import DEGREE
from dsgd_transient.engines.exact.cost import period_seconds, settling_seconds
from dsgd_transient.engines.exact.forms import oscillates, own_form
from dsgd_transient.engines.exact.sizes import Layout, Sizes
from dsgd_transient.model.trial import Trial

SIMULATE = "Use the simulation engine"
MAX_MODE_ENTRIES = 10**6
MAX_SIDE = 1300
MAX_PERIOD_ENTRIES = 25 * 10**6
"""In the matrices of all the different steps of one period."""
MAX_STEPPING_SECONDS = 300
"""For work that has to go step by step: through a period, or until push-sum's weights have settled."""
MAX_SPAN_NUMBERS = 8 * 10**7
"""In the linear systems of one span: 640 MB, and as much again for their inverses."""
MAX_OSCILLATIONS = 2_000_000


def obstacle(trial: Trial) -> str | None:
    if reason := wrong_kind(trial):
        return f"the exact engine {reason}. {SIMULATE}"
    sizes = Sizes.of(trial)
    too_large = too_large_to_square if sizes.layout in (Layout.MODES, Layout.AGENTS) else too_large_to_collocate
    return too_large(trial, sizes)


def wrong_kind(trial: Trial) -> str | None:
    model, mixing = trial.oracle.linear, trial.network.mixing
    if model is None:
        return "needs a quadratic or ridge problem"
    if trial.metric == "worst":
        return "has no metric worst, since the expected maximum does not follow from the moments"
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
    if sizes.layout is Layout.MODES and sizes.entries > MAX_MODE_ENTRIES:
        most = MAX_MODE_ENTRIES // sizes.side**2
        return f"the exact engine takes at most {most:,} agents × distinct curvatures for {trial.rule.name}. Use fewer"
    if sizes.layout is Layout.AGENTS and sizes.entries > MAX_SIDE**2:
        size, room = sizes.side // n, MAX_SIDE**2 // sizes.blocks
        most = min(math.isqrt(room), room // sizes.columns) // size
        return (
            f"with unequal curvatures or a network that is neither symmetric nor circulant, the exact engine takes at "
            f"most {most:,} agents for this problem and {trial.rule.name}. Use fewer, or the simulation engine"
        )
    if len(mixing.rounds) * sizes.entries > MAX_PERIOD_ENTRIES or period_seconds(trial, sizes) > MAX_STEPPING_SECONDS:
        return (
            f"a period of {mixing.period:,} steps on {n:,} agents is too long for the exact engine. "
            "Use a shorter one, fewer agents, or the simulation engine"
        )
    if settling_seconds(trial, sizes) > MAX_STEPPING_SECONDS:
        return (
            f"the exact engine follows {trial.rule.name} step by step until its weights settle, which takes too long "
            f"on {n:,} agents with a gap of {trial.network.gap:.2g}. Use push_pull, or the simulation engine"
        )
    return None


def too_large_to_collocate(trial: Trial, sizes: Sizes) -> str | None:
    most = MAX_SPAN_NUMBERS // (DEGREE * sizes.side**2) ** 2
    if sizes.blocks > most:
        agents = math.isqrt(2 * most) - 1 if sizes.layout is Layout.PAIRS_OF_MODES else most
        return f"the exact engine takes at most {agents:,} agents for this problem, graph and algorithm. Use fewer"
    if oscillates(own_form(trial)) and sizes.blocks / trial.network.gap**0.5 > MAX_OSCILLATIONS:
        return (
            f"{trial.rule.name} oscillates for about 1/gap steps, which the exact engine has to follow on ridge. It "
            f"takes (pairs of modes)/√gap up to {MAX_OSCILLATIONS:,}, as on a ring of 2,500. Use fewer agents"
        )
    return None
