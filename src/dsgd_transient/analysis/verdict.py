"""How DSGD's measured growth stands to the law, and whether the law replicates. docs/results.md states the rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from dsgd_transient.analysis import fits
from dsgd_transient.analysis.comparisons import agreement
from dsgd_transient.analysis.fits import is_exact, is_sampled, law, log_error, measured, regress
from dsgd_transient.exponents import LAW_TOLERANCE, compare_exponent

WIDEST_BRACKET = 0.25
"""A slope whose brackets reach further than this shows nothing, however near it is to 1."""
BOUNDED = 10
"""The factor within which K_T·gap²/n must stay on each topology of the hard instance."""
ENOUGH_DECADES = 4
"""Of n/gap². Over fewer, a constant that is still settling looks like another exponent."""
GROWING = ["experiment", "algorithm", "topology"]
"""The cases that share these differ only in size and engine."""

EXPONENTS = {"n_exponent": 1, "gap_exponent": 2}

SlopeClass = Literal["follows", "slack", "outgrows", "violates", "unclear"]
Outcome = Literal["replicates", "does not replicate", "undecided"]


@dataclass(frozen=True)
class Slope:
    """Of ln K_T against ln n/gap², for DSGD on one topology of one experiment."""

    case: Any
    """The first of its cases."""
    value: float
    slope_class: SlopeClass
    covered: bool
    """Whether the published bound is about this set-up."""


def of_dsgd(cases: pd.DataFrame) -> pd.DataFrame:
    return cases[cases.builtin & (cases.algorithm_name == "dsgd")]


def is_covered(cases: pd.DataFrame) -> pd.Series:
    """The paper's metric, a fixed symmetric network, and a step that makes SGD's error fall as 1/k.

    The closed form exists only for such a step, so it stands in for that last condition.
    """
    long_enough = cases.predicted.notna().groupby(cases.experiment).transform("any")
    return (cases.metric == "agents") & cases.modal & (cases.step_power == 1) & long_enough


def fittable(cases: pd.DataFrame) -> pd.DataFrame:
    """The cases whose topology was measured at three sizes or more."""
    cases = measured(cases)
    return cases[cases.groupby(GROWING).n.transform("nunique") >= 3]


def widest(cases: pd.DataFrame) -> pd.DataFrame:
    """The measured cases of the one engine that spans the most of n/gap². A tie goes to the exact engine."""
    series = [group for _, group in measured(cases).groupby("engine", sort=False)]
    return max(series, key=lambda group: (round(decades(group), 6), is_exact(group.engine).all()), default=cases[:0])


def decades(cases: pd.DataFrame) -> float:
    return float(np.ptp(np.log10(law(cases))))


def slopes(cases: pd.DataFrame) -> Iterator[Slope]:
    """Wherever there are three sizes or more."""
    cases = fittable(of_dsgd(cases).assign(covered=is_covered))
    for _, group in cases.groupby(GROWING, sort=False):
        series = widest(group)
        if (line := slope_of(series)) is None:
            continue
        slope_class, covered = classify_slope(*line), bool(series.covered.all())
        if slope_class == "outgrows" and covered and keeps_outgrowing(series):
            slope_class = "violates"
        yield Slope(next(series.itertuples()), line[0], slope_class, covered)


def slope_of(series: pd.DataFrame) -> np.ndarray | None:
    """The slope and its brackets."""
    if len(series) < 3:
        return None
    line = regress(np.log(series.transient_time), log_error(series), np.log(law(series)))
    return None if line is None else line[1]


def classify_slope(slope: float, low: float, high: float) -> SlopeClass:
    if compare_exponent(slope, 1, LAW_TOLERANCE) == "equal":
        return "follows" if high - slope <= WIDEST_BRACKET else "unclear"
    if high < 1:
        return "slack"
    return "outgrows" if low > 1 else "unclear"


def keeps_outgrowing(series: pd.DataFrame) -> bool:
    """O(·) is about large networks, so only the larger half can violate it."""
    line = slope_of(series[series.n >= series.n.median()])
    return decades(series) >= ENOUGH_DECADES and line is not None and classify_slope(*line) == "outgrows"


@dataclass(frozen=True)
class Replication:
    """The test of Θ(n/gap²) on the hard instance."""

    cases: pd.DataFrame
    """Of every engine."""
    series: pd.DataFrame
    """The cases on which it is judged."""
    fit: Any
    """Their joint fit on the largest sizes, with a constant per topology where that is determined."""

    @property
    def ratio(self) -> pd.Series:
        return self.series.transient_time / law(self.series)

    @property
    def bounded(self) -> bool:
        by_topology = self.ratio.groupby(self.series.topology)
        return bool((by_topology.max() <= BOUNDED * by_topology.min()).all())

    @property
    def endless(self) -> int:
        """The number of cases that are shown to have no transient time."""
        return int(self.cases.status.isin(["never", "diverged"]).sum())

    @property
    def disagreements(self) -> int:
        return int((~agreement(self.cases).agrees).sum())

    @property
    def outcome(self) -> Outcome:
        if self.disagreements or decades(self.series) < ENOUGH_DECADES:
            return "undecided"
        off = [
            name
            for name, claimed in EXPONENTS.items()
            if compare_exponent(self.fit[name], claimed, LAW_TOLERANCE) != "equal"
        ]
        clearly_off = [
            name for name in off if not self.fit[f"{name}_low"] <= EXPONENTS[name] <= self.fit[f"{name}_high"]
        ]
        if self.endless or clearly_off or not self.bounded:
            return "does not replicate"
        return "undecided" if off else "replicates"


def replication(cases: pd.DataFrame) -> Replication | None:
    """Judged on the first experiment that runs DSGD on the hard instance over several topologies, if there is one."""
    cases = of_dsgd(cases[(cases.varied == "") & ~(cases.designed & (cases.family != ""))])
    # With less heterogeneity than noise, the networks would have to be larger before the law shows.
    strong = cases.heterogeneity >= cases.noise * (1 - 1e-6)
    hard = cases[(cases.problem == "quadratic") & (cases.placement == "slowest") & is_covered(cases) & strong]
    for _, group in hard.groupby(["experiment", "algorithm"], sort=False):
        series = widest(group)
        if len(joint := fits.joint_fits(series)):
            return Replication(group, series, joint.iloc[-1])
    return None


def same_sizes(cases: pd.DataFrame) -> tuple[Any, Any] | None:
    """The simulation's plain joint fit, and the exact engine's on the sizes that were simulated."""
    plain = fits.joint_fits(cases)[lambda table: table.constants == "one"]
    simulated = plain[is_sampled(plain.engine) & (plain.sizes == "all")]
    exact = plain[is_exact(plain.engine) & (plain.sizes == "simulated")]
    if len(simulated) and len(exact) and simulated.points.iloc[0] == exact.points.iloc[0]:
        return simulated.iloc[0], exact.iloc[0]
    return None
