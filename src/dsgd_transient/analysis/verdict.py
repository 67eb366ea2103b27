"""Whether the law replicates. docs/results.md states the rules."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from dsgd_transient.analysis import fits
from dsgd_transient.analysis.comparisons import agreement, covered, timed
from dsgd_transient.analysis.fits import is_exact, is_sampled, law, measured
from dsgd_transient.exponents import LAW_TOLERANCE, compare_exponent

BOUNDED = 10
"""The factor within which K_T·gap²/n must stay on each topology of the hard instance."""
ENOUGH_DECADES = 4
"""Of n/gap². Over fewer, a constant that is still settling looks like another exponent."""
EXPONENTS = {"n_exponent": 1, "gap_exponent": 2}

Outcome = Literal["replicates", "does not replicate", "undecided"]


def of_dsgd(cases: pd.DataFrame) -> pd.DataFrame:
    return cases[cases.builtin & (cases.algorithm_name == "dsgd")]


def is_covered(cases: pd.DataFrame) -> pd.Series:
    """The paper's metric and step, on a fixed symmetric network."""
    return (cases.metric == "agents") & cases.modal & (cases.step_power == 1)


def widest(cases: pd.DataFrame) -> pd.DataFrame:
    """The measured cases of the one engine that spans the most of n/gap². A tie goes to the exact engine."""
    series = [group for _, group in measured(cases).groupby("engine", sort=False)]
    return max(series, key=lambda group: (round(decades(group), 6), is_exact(group.engine).all()), default=cases[:0])


def decades(cases: pd.DataFrame) -> float:
    return float(np.ptp(np.log10(law(cases))))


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
    def coverage(self) -> tuple[int, int]:
        """How many simulated intervals cover the exact value, and of how many."""
        pairs = agreement(self.cases)[lambda table: is_sampled(table.engine) & is_exact(table.against)]
        return covered(pairs), int(pairs.agrees.count())

    @property
    def table(self) -> pd.DataFrame:
        """For each topology, its sizes, the range of K_T·gap²/n, and the slope against the law."""
        columns = ["topology", "least_n", "greatest_n", "least_ratio", "greatest_ratio"]
        return fits.ratios(self.series)[columns].merge(fits.fits(self.series)[["topology", "slope"]], how="left")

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


def candidates(cases: pd.DataFrame) -> pd.DataFrame:
    """The cases that, by the config alone, may test the claim."""
    cases = of_dsgd(cases[(cases.varied == "") & ~(cases.designed & (cases.family != ""))])
    return cases[(cases.problem == "quadratic") & (cases.placement == "slowest") & is_covered(cases)]


def replication(cases: pd.DataFrame) -> Replication | None:
    """Judged on the first experiment that runs DSGD on the hard instance over several topologies, if there is one."""
    cases = candidates(timed(cases))
    # The closed form exists only for a step that is long enough to make SGD's error fall as 1/k.
    long_enough = cases.predicted.notna().groupby(cases.experiment).transform("any")
    # With less heterogeneity than noise, the networks would have to be larger before the law shows.
    strong = cases.heterogeneity >= cases.noise * (1 - 1e-6)
    for _, group in cases[long_enough & strong].groupby(["experiment", "algorithm"], sort=False):
        series = widest(group)
        if len(joint := fits.joint_fits(series)):
            return Replication(group, series, joint.iloc[-1])
    return None
