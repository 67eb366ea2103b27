"""What each experiment of a config sets out to show, read off its cases before they run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from dsgd_transient.engines.catalogue import ENGINES

if TYPE_CHECKING:
    import pandas as pd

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
class Entry:
    """One entry of the config's `experiments`, with all its variants."""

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
        return self.ranked and (not all(self.cases.family) or self.count("topology", "n") == 1)

    @cached_property
    def scaled(self) -> bool:
        """It is about how one algorithm's K_T grows with n. Two sizes of many topologies are only a ranking."""
        sizes = self.cases.groupby("topology").n.nunique().max()
        return sizes >= (3 if self.ranked else 2) and not (self.topics or self.compared)

    @cached_property
    def leading(self) -> bool:
        """It is in the law's own setting: fixed symmetric networks, with nothing varied."""
        return all(self.cases.modal) and (self.single or (self.scaled and not self.varied))

    @cached_property
    def followed(self) -> bool:
        """Its errors are worth following step by step: it has one network, several algorithms, or simulates."""
        simulated = set(self.cases.topology[self.sampled]) == set(self.cases.topology)
        return self.topics <= {"sensitivity"} and (self.single or self.compared or simulated)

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


Test = Callable[[Entry], bool]


def entries_of(cases: "pd.DataFrame") -> list[Entry]:
    return [Entry(str(name), members) for name, members in cases.groupby("entry", sort=False)]


def chosen(entries: list[Entry], tests: tuple[Test, ...]) -> list[Entry]:
    """The entries that pass the first test that any of them passes."""
    for test in tests:
        if passed := [entry for entry in entries if test(entry)]:
            return passed
    return []
