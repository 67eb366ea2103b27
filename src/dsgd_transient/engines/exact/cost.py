"""What a measurement will take."""

from dsgd_transient.engines.exact.sizes import Layout, Sizes, weights_drift
from dsgd_transient.engines.protocol import Cost
from dsgd_transient.model.estimates import Goal
from dsgd_transient.model.trial import Trial


def forecast(trial: Trial, goal: Goal) -> Cost:
    sizes = Sizes.of(trial)
    if sizes.layout in (Layout.MODES, Layout.AGENTS):
        return Cost(0.05 + 2000 * product_seconds(sizes), round(1500 * sizes.entries / 1e6))
    numbers = sizes.blocks * sizes.side**4
    return Cost(3e-6 * numbers * 80, round(6000 * numbers / 1e6))


def product_seconds(sizes: Sizes) -> float:
    return 2e-8 * sizes.entries + 5e-11 * sizes.entries * sizes.side


def period_seconds(trial: Trial, sizes: Sizes) -> float:
    return 100 * trial.network.mixing.period * product_seconds(sizes)


def settling_seconds(trial: Trial, sizes: Sizes) -> float:
    return 28 / trial.network.gap * (1e-3 + 5 * product_seconds(sizes)) if weights_drift(trial) else 0.0
