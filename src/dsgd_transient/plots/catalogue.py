"""Which figures a config calls for, and their captions. Planning a run imports this, and so no Matplotlib."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.seeds import digest

if TYPE_CHECKING:
    import pandas as pd

TRANSIENT_TIMES = "dsgd_transient.plots.transient_times"
COMPARISONS = "dsgd_transient.plots.comparisons"
DESIGNS = "dsgd_transient.plots.designs"
ERROR_CURVES = "dsgd_transient.plots.error_curves"
NETWORKS_AND_LEDGERS = "dsgd_transient.plots.networks_and_ledgers"

TOPICS = {
    "seed": "seeds",
    "problem.concentration": "concentration",
    "local_steps": "communication",
    "link_failure": "communication",
    "algorithm.compressor": "compression",
    "algorithm.compressor.share": "compression",
    "algorithm.compressor.levels": "compression",
}
"""The varied keys that have a figure of their own. All other numbers go to `sensitivity`."""


def topic_of(key: str) -> str:
    return TOPICS.get(key, "sensitivity")


@dataclass(frozen=True, eq=False)
class Experiment:
    """One of the config's `experiments`, with all its variants. What it sets out to show is read off its cases."""

    name: str
    cases: "pd.DataFrame"

    def count(self, *columns: str) -> int:
        return len(set(zip(*(self.cases[column] for column in columns), strict=True)))

    @cached_property
    def topics(self) -> set[str]:
        """The figures that put one of its varied numbers on an axis."""
        return {topic_of(key) for key in self.cases.varied[self.cases.level.notna()]}

    @cached_property
    def varied(self) -> bool:
        return any(self.cases.varied)

    @cached_property
    def compared(self) -> bool:
        """Several algorithms meet on one problem."""
        return self.count("experiment", "algorithm") > self.count("experiment")

    @cached_property
    def ranked(self) -> bool:
        """Several networks of one size are set side by side."""
        return any(self.cases.ranked)

    @cached_property
    def single(self) -> bool:
        """It is about one network, or about the user's own."""
        return not all(self.cases.family) or self.count("topology", "n") == 1

    @cached_property
    def growing(self) -> bool:
        return self.cases.groupby("topology").n.nunique().max() > 1

    @cached_property
    def scaled(self) -> bool:
        """It is about how one algorithm's K_T grows with n. Two sizes of many topologies are only a ranking."""
        sizes = self.cases.groupby("topology").n.nunique().max()
        return sizes >= (3 if self.ranked else 2) and not (self.topics or self.compared)

    @cached_property
    def leading(self) -> bool:
        """It is in the law's own setting: growing fixed symmetric networks, with nothing varied."""
        return all(self.cases.modal) and not any(self.cases.tuned) and self.scaled and not self.varied

    @cached_property
    def followed(self) -> bool:
        """Its errors are worth following step by step: it has one network, several algorithms, or simulates."""
        simulated = set(self.cases.topology[self.sampled]) == set(self.cases.topology)
        alone = self.single and not (self.topics or any(self.cases.designed & (self.cases.family != "")))
        return self.topics <= {"sensitivity"} and not any(self.cases.tuned) and (alone or self.compared or simulated)

    @cached_property
    def sampled(self) -> "pd.Series":
        return self.cases.engine.map(lambda name: ENGINES[name].sampled)

    @cached_property
    def checked(self) -> bool:
        """Some case is both simulated and computed."""
        keys = [self.cases[column] for column in ("experiment", "algorithm", "topology", "n")]
        return self.sampled.groupby(keys).nunique().max() > 1

    @cached_property
    def predictable(self) -> bool:
        """The closed form applies to some of its cases."""
        cases = self.cases
        linear = (cases.algorithm_name == "dsgd") | ~self.sampled
        return any(linear & cases.modal & (cases.step_power == 1) & (cases.problem != "custom"))

    @cached_property
    def on_data(self) -> bool:
        return any(self.cases.problem.isin(["logistic", "softmax", "least_squares"]))


@dataclass(frozen=True)
class FigureKind:
    name: str
    functions: tuple[str, ...]
    """The public functions whose panels it is made of."""
    applies: tuple[Callable[[Experiment], bool], ...]
    """Which experiments it shows. Each test is tried only if no experiment passed the one before."""
    caption: str
    """It is true of any experiment that the figure applies to."""
    per_experiment: bool = False
    """Each experiment gets a file, KIND_NAME, where otherwise all share one."""
    ledger: str = ""
    """The config's key that asks for it, if it draws a ledger and no experiment."""
    module: str = TRANSIENT_TIMES
    """It holds the functions, and the arrangement of their panels in `LAYOUTS[name]`."""

    def shown_of(self, experiments: list[Experiment]) -> list[Experiment]:
        for test in self.applies:
            if passed := list(filter(test, experiments)):
                return passed
        return []


def every(experiment: Experiment) -> bool:
    return True


LAW = (
    "K_T·gap²/n, which the law says stays bounded, and which levels off where the law is sharp; "
    "and K_T itself against n/gap², with a grey line of slope 1."
)

KINDS = (
    FigureKind(
        "law",
        ("law", "law_ratio"),
        (lambda each: each.leading, lambda each: each.scaled and not (each.on_data or any(each.cases.tuned))),
        LAW,
    ),
    FigureKind(
        "scaling",
        ("scaling",),
        (lambda each: each.scaled and not any(each.cases.tuned),),
        "K_T against the number of agents. Dotted lines are n/gap² itself, so they run parallel to K_T where the law "
        "is sharp. Where a topology has three sizes or more, the legend gives the power of n fitted to each.",
        per_experiment=True,
    ),
    FigureKind(
        "tuned",
        ("law", "law_ratio"),
        (lambda each: any(each.cases.tuned) and each.scaled,),
        f"The tuned transient time, with each method at its best step for each K. {LAW}",
    ),
    FigureKind(
        "data",
        ("law", "law_ratio"),
        (lambda each: each.on_data and each.scaled and not each.leading,),
        LAW,
    ),
    FigureKind(
        "concentration",
        ("sensitivity",),
        (lambda each: "concentration" in each.topics,),
        "K_T against the concentration of the Dirichlet split. The lower it is, the more the agents' labels differ. "
        "Each point is one draw of the split.",
    ),
    FigureKind(
        "shares",
        ("shares",),
        (lambda each: each.on_data and each.predictable and "seeds" not in each.topics,),
        "What K_T comes from, by the closed form: differences between the agents' gradients at the optimum "
        "(heterogeneity), differences between their Hessians, and gradient noise. The form is asymptotic, so the "
        "shares are approximate, most of all where K_T is short.",
        per_experiment=True,
    ),
    FigureKind(
        "seeds",
        ("seeds",),
        (lambda each: "seeds" in each.topics,),
        "K_T under each seed, which draws all that is random: shuffles, graphs and runs. "
        "A grey band spans the middle half of the seeds, and its line is their median.",
    ),
    FigureKind(
        "errors",
        ("errors", "bits", "error_ratio"),
        (lambda each: each.followed, every),
        "The error of each decentralized method and of centralized SGD, on one network of each topology. A marker "
        "stands at K_T, from which on their ratio stays within the threshold; a value after ≈ is simulated or "
        "approximate. Where methods are compared, their errors are also set against the bits that an agent has sent, "
        "and over SGD's. A curve that rises far above its start leaves the frame.",
        per_experiment=True,
        module=ERROR_CURVES,
    ),
    FigureKind(
        "rates",
        ("rates", "disagreement"),
        (lambda each: each.leading,),
        "The two parts of the agents' mean squared error, U + V/n: the squared error U of their average, and their "
        "disagreement V. Where the step falls as 1/k, grey lines show the rates 1/k and 1/k² that are known for DSGD.",
        module=ERROR_CURVES,
    ),
    FigureKind(
        "networks",
        ("gaps", "network"),
        (lambda each: each.leading, lambda each: each.count("topology", "n") > 1),
        "A small network of each topology, and the gap against the number of agents.",
        module=NETWORKS_AND_LEDGERS,
    ),
    FigureKind(
        "design",
        ("design", "design_choices"),
        (lambda each: any(each.cases.designed),),
        "The designed network, each link as wide as its weight and unused links dotted; and K_T under each choice, "
        "with the chosen one filled. The design is for these data, placed on these agents. The table designs shows "
        "how it fares when they are shuffled.",
        per_experiment=True,
        module=DESIGNS,
    ),
    FigureKind(
        "topologies",
        ("topologies",),
        (lambda each: each.ranked and (each.single or not each.scaled), lambda each: each.ranked),
        "K_T against the messages that an agent sends in a step, for networks of equal size. Down and to the left is "
        "better. A panel marked “worst case” moves the agents' data to where each network mixes slowest. "
        "With “same data” every network gets the same data.",
    ),
    FigureKind(
        "communication",
        ("sensitivity",),
        (lambda each: "communication" in each.topics,),
        "K_T as the agents communicate less, by choice or by failure.",
    ),
    FigureKind(
        "sensitivity",
        ("sensitivity",),
        (lambda each: "sensitivity" in each.topics,),
        "K_T as one setting changes at a time.",
    ),
    FigureKind(
        "algorithms",
        ("algorithms",),
        (lambda each: each.compared and each.growing and not each.topics,),
        "K_T of each algorithm against the number of agents. With three sizes or more, the legend gives the fitted "
        "power of n, and that of the published bound, if any, over the same sizes. An instance may beat such a bound, "
        "and some bounds are for another step or metric.",
    ),
    FigureKind(
        "comparison",
        ("comparison",),
        (every,),
        "Each method's error against the steps, with centralized SGD's. A tuned step is the best for the budget, or "
        "without one for the target. Bands on simulated curves are 95% intervals.",
        per_experiment=True,
        module=COMPARISONS,
    ),
    FigureKind(
        "speedup",
        ("speedup",),
        (lambda each: each.cases.budget.notna().all() and each.growing,),
        "The error at the budget against the number of agents. A method has the linear speed-up of centralized SGD for "
        "as long as it follows SGD's line.",
        per_experiment=True,
        module=COMPARISONS,
    ),
    FigureKind(
        "compression",
        ("compression", "compression_bits"),
        (lambda each: "compression" in each.topics,),
        "K_T against the compression rate, the bits of a whole vector over the bits of a message; "
        "and the bits that an agent has sent by step K_T.",
    ),
    FigureKind(
        "agreement",
        ("agreement",),
        (lambda each: each.checked,),
        "Each simulated K_T over the computed one. Against exact values, about one interval in twenty should miss "
        "the line.",
    ),
    FigureKind(
        "prediction",
        ("prediction",),
        (lambda each: each.predictable and each.scaled,),
        "K_T over the closed form, which has no fitted constant. "
        "The form is asymptotic, so it is least accurate where the transient is short.",
    ),
    FigureKind(
        "bounds",
        ("bounds", "disagreement_bounds"),
        (every,),
        "The lecture notes' bounds on the squared error U of the agents' average and on their disagreement V, each "
        "drawn where it is claimed, over the exact U and V of DSGD on the hard instance, on a ring of 16.",
        ledger="claims",
        module=NETWORKS_AND_LEDGERS,
    ),
    FigureKind(
        "literature",
        ("literature",),
        (every,),
        "Each published transient time beside the measured one, as powers of n on each topology. "
        "A higher order than a claim for another set-up is not comparable.",
        ledger="literature",
        module=NETWORKS_AND_LEDGERS,
    ),
)
FIGURES = {kind.name: kind for kind in KINDS}
FUNCTIONS = {function: kind.module for kind in KINDS for function in kind.functions}
"""The module of each public function."""


@dataclass(frozen=True)
class PlannedFigure:
    name: str
    """Its files are NAME.png and NAME.pdf."""
    kind: str
    entries: tuple[str, ...]
    """The names of its experiments, as in the column `entry`."""
    caption: str
    module: str


def planned_figures(cases: "pd.DataFrame", ledgers: Collection[str] = ()) -> list[PlannedFigure]:
    """The figures that these cases call for, in the order of the report."""
    from dsgd_transient.analysis.comparisons import compared, timed

    def experiments_of(rows: "pd.DataFrame") -> list[Experiment]:
        return [Experiment(str(name), members) for name, members in rows.groupby("entry", sort=False)]

    with_times, with_endpoints = experiments_of(timed(cases)), experiments_of(compared(cases))
    planned = []
    for kind in KINDS:
        shown = kind.shown_of(
            with_endpoints if kind.module == COMPARISONS else with_times or with_endpoints * bool(kind.ledger)
        )
        if not shown or kind.ledger not in ("", *ledgers):
            continue
        files = {kind.name: shown}
        if kind.per_experiment:
            files = {f"{kind.name}_{slug(each.name)}": [each] for each in shown}
        for name, members in files.items():
            names = tuple(each.name for each in members)
            planned.append(PlannedFigure(name, kind.name, names, kind.caption, kind.module))
    return planned


def slug(name: str) -> str:
    """The name if it is safe in a path on any file system, or else a safe form that no other name shares."""
    safe = re.sub(r"[^a-z0-9_]+", "_", name.lower())[:40]
    return name if safe == name else f"{safe}_{digest(name)[:6]}"
