"""The article's extensions: each a figure and a paragraph about an experiment of the default config.

A paragraph is true only of the settings that it was written for, so it names their digest, and is left out for any
others. After a change to config.yaml, a test prints the new digest: read the paragraph again, and then copy it here.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dsgd_transient.analysis.comparisons import most_trusted
from dsgd_transient.analysis.fits import CASE


@dataclass(frozen=True)
class Numbers:
    """Looks one value up in the tables."""

    tables: Mapping[str, pd.DataFrame]

    def row(self, table: str, experiment: str, **wanted: Any) -> Any:
        rows = self.tables[table]
        wanted = {"experiment": experiment, "algorithm": "dsgd"} | wanted
        return rows[(rows[list(wanted)] == pd.Series(wanted)).all(axis=1)].iloc[-1]

    def time(self, experiment: str, topology: str, n: int, algorithm: str = "dsgd") -> float:
        trusted = Numbers({"times": most_trusted(self.tables["transient_times"], CASE)})
        return trusted.row("times", experiment, topology=topology, n=n, algorithm=algorithm).transient_time

    def slope(self, experiment: str, topology: str, engine: str = "exact") -> str:
        return f"{self.row('fits', experiment, topology=topology, engine=engine).slope:.2f}"

    def order(self, experiment: str, topology: str, algorithm: str = "dsgd") -> str:
        return f"{self.row('orders', experiment, topology=topology, algorithm=algorithm, engine='exact').order:.1f}"


@dataclass(frozen=True)
class Extension:
    heading: str
    figure: str
    experiment: str
    digest: str
    paragraph: Callable[[Numbers], str]


EXTENSIONS: list[Extension] = []


def extension(heading: str, figure: str, experiment: str, digest: str) -> Callable[[Callable[[Numbers], str]], None]:
    return lambda paragraph: EXTENSIONS.append(Extension(heading, figure, experiment, digest, paragraph))


def extensions_of(digests: Mapping[str, str]) -> list[Extension]:
    return [each for each in EXTENSIONS if digests.get(each.experiment) == each.digest]


@extension("Ridge regression", "scaling_ridge", "ridge", "2f5a4efd")
def ridge(found: Numbers) -> str:
    return f"""Here each agent draws fresh samples for a linear model, and the agents' true models grow in node order.
    On a ring or a grid that order runs along the slowest directions, and the law is sharp: the slope of log K_T against
    log n/gap² is {found.slope("ridge", "ring")} and {found.slope("ridge", "grid")}. A random expander has no such
    order, and its slope is {found.slope("ridge", "expander")}."""


@extension("Real data", "data", "digits", "ff977d4a")
def digits(found: Numbers) -> str:
    def slopes(split: str) -> str:
        each = [found.slope(f"digits split={split}", name, "approximate") for name in ("ring", "grid", "expander")]
        return "{} on rings, {} on grids and {} on expanders".format(*each)

    return f"""Logistic regression tells the handwritten digits 1 and 2 apart. Each agent draws 50 rows, so the problem
    is alike for every n. Small networks are simulated, and large ones approximated to within 5%. When half of the
    agents see only ones and the others only twos, the slopes against the law are {slopes("by_label")}. When each sees
    both, they are {slopes("random")}, each size being one random draw."""


@extension("Where the law is slack", "scaling_heterogeneity", "heterogeneity", "3d408064")
def slack(found: Numbers) -> str:
    slowest, shuffled, identical = (f"heterogeneity placement={name}" for name in ("slowest", "random", "identical"))
    return f"""The law is a worst case, because a network averages other differences away sooner than those along its
    slowest direction. On rings the slope against n/gap² falls from {found.slope(slowest, "ring")} to
    {found.slope(shuffled, "ring")} when the same targets are shuffled, and to {found.slope(identical, "ring")} when all
    agents are alike. With 100 agents, K_T falls from {found.time(slowest, "ring", 100):,.0f} to
    {found.time(shuffled, "ring", 100):,.0f} and {found.time(identical, "ring", 100):,.0f}."""


@extension("Tuned steps", "tuned", "tuned", "03e162bc")
def tuned(found: Numbers) -> str:
    rings = found.row("ratios", "tuned", topology="ring")
    return f"""So far both methods shared one decaying step. If each takes instead its best constant step for every
    horizon, K_T·gap²/n no longer levels off: it climbs from {rings.least_ratio:.1f} on a ring of {rings.least_n} to
    {rings.last_ratio:.1f} on one of {rings.greatest_n:,}. That is the law times a logarithm, which a constant step
    costs in forgetting the start."""


@extension("Algorithms that cancel heterogeneity", "algorithms", "algorithms", "fb18dd7d")
def algorithms(found: Numbers) -> str:
    dsgd, edas, tracking = (found.order("algorithms", "ring", name) for name in ("dsgd", "edas", "dsgt"))
    return f"""Exact diffusion (EDAS) and gradient tracking remember how each agent's gradient differs from the others',
    and subtract it. On the hard instance on rings, their K_T grows as n to the powers {edas} and {tracking}, where
    DSGD's has {dsgd}. With 64 agents they need {found.time("algorithms", "ring", 64, "edas"):,.0f} and
    {found.time("algorithms", "ring", 64, "dsgt"):,.0f} steps, and DSGD {found.time("algorithms", "ring", 64):,.0f}."""


@extension("Each method at its best step", "comparison_methods", "methods", "32358927")
def methods(found: Numbers) -> str:
    rows = {
        name: found.row("comparison", "methods", algorithm=name) for name in ("sgd", "dsgd", "dsmt", "edas", "cedas")
    }
    steps = {name: f"{float(f'{row.steps_to_target:.2g}'):,.0f}" for name, row in rows.items()}
    return f"""Tuning does not close the distance between the methods. On ridge regression on a ring of 32, centralized
    SGD reaches an error of 0.01 in about {steps["sgd"]} steps, DSMT in {steps["dsmt"]}, EDAS in {steps["edas"]} and
    DSGD in {steps["dsgd"]}. CEDAS compresses its messages, and gets there in {steps["cedas"]} steps with
    {rows["cedas"].bits_to_target / rows["edas"].bits_to_target:.0%} of EDAS's bits. The figure has the shorter steps
    that are best for a budget of 5,000."""


@extension("Where the speed-up ends", "speedup_speedup", "speedup", "fb95b8c6")
def speedup(found: Numbers) -> str:
    table = found.tables["comparison"].query("experiment == 'speedup'")
    best = table.loc[table.groupby("algorithm").error.idxmin()].set_index("algorithm").n
    return f"""After a fixed number of steps, centralized SGD's error falls almost as 1/n. A decentralized method shares
    that speed-up only while its transient is shorter than the budget. On rings with 10,000 steps, DSGD does best with
    {best.dsgd} agents and gradient tracking with {best.dsgt}, and more agents make them worse. EDAS levels off."""


@extension("Which network?", "topologies", "same_data", "e7f72430")
def topologies(found: Numbers) -> str:
    names = ("ring", "grid", "expander", "complete", "directed_exponential")
    ring, grid, expander, complete, directed = (f"{found.time('same_data', name, 64):,.0f}" for name in names)
    return f"""With the same data on 64 agents, K_T is {ring} on a ring, {grid} on a grid, and {expander} on an expander
    with about the grid's number of links. The complete graph ({complete}) loses to the far sparser directed exponential
    graph ({directed}), because its weights are lazy: each agent keeps half of its own value, so its gap is only ½."""


@extension("Directed and changing networks", "scaling_directed", "directed", "38b0b8ca")
def directed(found: Numbers) -> str:
    return f"""The paper's bound is for fixed, symmetric weights. On a directed ring an agent's lag goes by |1 − λ|,
    which is far larger than the gap 1 − |λ|. So K_T grows as n to the power {found.order("directed", "directed_ring")},
    where n/gap² has 5. The one-peer exponential graph sends a single message a step, and its power is
    {found.order("directed", "one_peer_exponential")}."""


@extension("Designing the network", "design_radio", "radio", "3e885012")
def design(found: Numbers) -> str:
    lazy, fastest, shortest = (
        found.row("designs", "radio", weights=name, added_links=0)
        for name in ("lazy_metropolis", "fastest_mixing", "shortest_transient")
    )
    linked = found.row("designs", "radio", weights="shortest_transient", added_links=2)
    return f"""The weights that mix fastest are not those with the shortest transient. For ridge regression on a random
    geometric graph of 30 agents, they take K_T from {lazy.transient_time:,.0f} to {fastest.transient_time:,.0f}.
    Weights that are designed for these data reach {shortest.transient_time:,.0f}, and with two new links
    {linked.transient_time:,.0f}. That is a gain of {linked.gain:.1f} times, and by the closed form still
    {linked.shuffled_gain:.1f} in the median when the agents swap their data."""
