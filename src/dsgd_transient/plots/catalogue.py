"""Every figure: when it applies, what its caption says, and where it goes in the report."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dsgd_transient.plots.captions import caption
from dsgd_transient.plots.entries import Entry, Test, chosen, entries_of
from dsgd_transient.seeds import digest

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FigureKind:
    name: str
    section: str
    functions: tuple[str, ...]
    """The public functions whose panels it is made of. The first names its module."""
    applies: tuple[Test, ...]
    """Which experiments it shows. Each test is tried only if no experiment passed the one before."""
    shows: str
    """The caption's opening, which is true of any experiment that the figure applies to."""
    per_entry: bool = False
    """Each experiment gets a file, KIND_NAME, where otherwise all share one."""
    of_times: bool = True
    """Whether it shows K_T, so that its caption goes on to name the problem and the metric."""
    ledger: str = ""
    """The config's key that asks for it, if it draws a ledger and no experiment."""

    @property
    def module(self) -> str:
        return f"dsgd_transient.plots.figures.{self.functions[0]}"


def every(entry: Entry) -> bool:
    return True


LAW = (
    "K_T·gap²/n, which the law says stays bounded, and which levels off where the law is sharp; "
    "and K_T itself against n/gap², with a grey line of slope 1."
)

KINDS = (
    FigureKind(
        "law", "law", ("law", "law_ratio"), (lambda entry: entry.leading, lambda entry: entry.scaled, every), LAW
    ),
    FigureKind(
        "scaling",
        "law",
        ("scaling",),
        (lambda entry: entry.scaled,),
        "K_T against the number of agents. Dotted lines are n/gap² itself, so they run parallel to K_T where the law "
        "is sharp. Where a topology has three sizes or more, the legend gives the power of n fitted to each.",
        per_entry=True,
    ),
    FigureKind(
        "data",
        "data",
        ("law", "law_ratio"),
        (lambda entry: entry.on_data and entry.scaled and entry.varied,),
        f"{LAW} The data set is fixed, so with more agents each has fewer rows. That changes their noise and their "
        "heterogeneity, and with them the law's constant.",
    ),
    FigureKind(
        "concentration",
        "data",
        ("sensitivity",),
        (lambda entry: "concentration" in entry.topics,),
        "K_T against the concentration of the Dirichlet split. The lower it is, the more the agents' labels differ. "
        "Each point is one draw of the split.",
    ),
    FigureKind(
        "shares",
        "data",
        ("shares",),
        (lambda entry: entry.on_data and entry.predictable and "seeds" not in entry.topics,),
        "What K_T comes from, by the closed form: differences between the agents' gradients at the optimum "
        "(heterogeneity), differences between their Hessians, and gradient noise. The form is asymptotic, so the "
        "shares are approximate, most of all where K_T is short.",
        per_entry=True,
    ),
    FigureKind(
        "seeds",
        "data",
        ("seeds",),
        (lambda entry: "seeds" in entry.topics,),
        "K_T under each seed, which draws all that is random: shuffles, graphs and runs. "
        "A grey band spans the middle half of the seeds, and its line is their median.",
    ),
    FigureKind(
        "errors",
        "errors",
        ("errors", "bits", "error_ratio"),
        (lambda entry: entry.followed, every),
        "The error of each decentralized method and of centralized SGD, on one network of each topology. A marker "
        "stands at K_T, from which on their ratio stays within the threshold; a value after ≈ is simulated or "
        "approximate. Where methods are compared, their errors are also set against the bits that an agent has sent, "
        "and over SGD's. A curve that rises far above its start leaves the frame.",
        per_entry=True,
    ),
    FigureKind(
        "rates",
        "errors",
        ("rates", "disagreement"),
        (lambda entry: entry.leading, lambda entry: entry.followed, every),
        "The two parts of the agents' mean squared error, U + V/n: the squared error U of their average, and their "
        "disagreement V. Where the step falls as 1/k, grey lines show the rates 1/k and 1/k² that are known for DSGD.",
        of_times=False,
    ),
    FigureKind(
        "networks",
        "networks",
        ("gaps", "network"),
        (lambda entry: entry.leading, every),
        "A small network of each topology, and the gap against the number of agents.",
        of_times=False,
    ),
    FigureKind(
        "topologies",
        "networks",
        ("topologies",),
        (lambda entry: entry.single or (entry.ranked and not entry.scaled), lambda entry: entry.ranked),
        "K_T against the messages that an agent sends in a step, for networks of equal size. Down and to the left is "
        "better. A panel marked “worst case” moves the agents' data to where each network mixes slowest. "
        "With “same data” every network gets the same data.",
    ),
    FigureKind(
        "communication",
        "networks",
        ("sensitivity",),
        (lambda entry: "communication" in entry.topics,),
        "K_T as the agents communicate less, by choice or by failure.",
    ),
    FigureKind(
        "sensitivity",
        "settings",
        ("sensitivity",),
        (lambda entry: "sensitivity" in entry.topics,),
        "K_T as one setting changes at a time.",
    ),
    FigureKind(
        "algorithms",
        "algorithms",
        ("algorithms",),
        (lambda entry: entry.compared and not entry.topics,),
        "K_T of each algorithm against the number of agents. With three sizes or more, the legend gives the fitted "
        "power of n, and that of the published bound, if any, over the same sizes. An instance may beat such a bound, "
        "and some bounds are for another step or metric.",
    ),
    FigureKind(
        "compression",
        "algorithms",
        ("compression", "compression_bits"),
        (lambda entry: "compression" in entry.topics,),
        "K_T against the compression rate, the bits of a whole vector over the bits of a message; "
        "and the bits that an agent has sent by step K_T.",
    ),
    FigureKind(
        "agreement",
        "checks",
        ("agreement",),
        (lambda entry: entry.checked,),
        "Each simulated K_T over the computed one. Against exact values, about one interval in twenty should miss "
        "the line.",
    ),
    FigureKind(
        "prediction",
        "checks",
        ("prediction",),
        (lambda entry: entry.predictable and entry.scaled, lambda entry: entry.predictable),
        "K_T over the closed form, which has no fitted constant. "
        "The form is asymptotic, so it is least accurate where the transient is short.",
    ),
    FigureKind(
        "bounds",
        "claims",
        ("bounds", "disagreement_bounds"),
        (every,),
        "The lecture notes' bounds on the squared error U of the agents' average and on their disagreement V, each "
        "drawn where it is claimed, over the exact U and V of DSGD on the hard instance, on a ring of 16.",
        of_times=False,
        ledger="claims",
    ),
    FigureKind(
        "literature",
        "literature",
        ("literature",),
        (every,),
        "Each published transient time beside the measured one, as powers of n on each topology. "
        "A measured order above a claim made for another set-up refutes nothing.",
        of_times=False,
        ledger="literature",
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
    caption: str
    section: str
    module: str


def planned_figures(cases: "pd.DataFrame", claims: bool = False, literature: bool = False) -> list[PlannedFigure]:
    """The figures that these cases call for, in the order of the report."""
    entries, asked = entries_of(cases), {"": True, "claims": claims, "literature": literature}
    planned = []
    for kind in KINDS:
        shown = chosen(entries, kind.applies) if asked[kind.ledger] else []
        files = (
            {f"{kind.name}_{slug(entry.name)}": [entry] for entry in shown} if kind.per_entry else {kind.name: shown}
        )
        for name, members in files.items():
            if members:
                names = tuple(entry.name for entry in members)
                words = caption(kind.shows, members) if kind.of_times else kind.shows
                planned.append(PlannedFigure(name, kind.name, names, words, kind.section, kind.module))
    return planned


def slug(name: str) -> str:
    """The name if it is safe in a path on any file system, or else a safe form that no other name shares."""
    safe = re.sub(r"[^a-z0-9_]+", "_", name.lower())[:40]
    return name if safe == name else f"{safe}_{digest(name)[:6]}"
