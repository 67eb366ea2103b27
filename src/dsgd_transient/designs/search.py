"""Design a network for one trial: the closed form proposes links and weights, and an engine has to confirm them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dsgd_transient.algorithms.linear import NotLinearError, linear_form
from dsgd_transient.designs.objective import ClosedForm, ProblemTerms
from dsgd_transient.designs.optimise import best_link, shortest_transient, with_link
from dsgd_transient.engines.choice import SIMULATION, SMALL, suited_engine
from dsgd_transient.engines.measure import measure
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.engines.simulation.sizes import MIN_RUNS
from dsgd_transient.errors import InputError
from dsgd_transient.networks.barrier import require_small
from dsgd_transient.networks.building import reweighted
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.mixing import Mixing
from dsgd_transient.networks.network import Network
from dsgd_transient.networks.rounds import DEFAULT_WEIGHTS, SHORTEST, STANDARD_WEIGHTS, Round
from dsgd_transient.trials.estimates import Estimate, Goal
from dsgd_transient.trials.trial import Trial

SHUFFLES = 15
Link = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Choice:
    """One choice of links and weights, and its K_T on the data that are held fixed."""

    network: Network
    added_links: list[Link]
    engine: str
    estimate: Estimate

    @property
    def time(self) -> float:
        return float(np.nan_to_num(float(self.estimate.value), nan=np.inf))

    def beats(self, other: "Choice") -> bool:
        """Beyond what their intervals leave open."""
        return bool(self.estimate.high < (other.estimate.low if np.isfinite(other.time) else np.inf))


def require_designable(trial: Trial, add_links: int) -> None:
    network, graph = trial.network, trial.network.graph
    if not network.mixing.modal:
        raise InputError("a design needs an undirected network that does not change: no local steps or failing links")
    require_small(graph)
    if add_links > (missing := (graph.n * (graph.n - 1) - graph.arrows) // 2):
        raise InputError(f"add_links is {add_links}, but the graph lacks only {missing} links. Ask for fewer")
    try:
        linear_form(trial.rule)
    except NotLinearError as cause:
        raise InputError(f"a design needs a linear algorithm, and {trial.rule.name} {cause}") from None
    if trial.oracle.model is None or trial.metric.axis_weights is None:
        raise InputError(
            "a design needs a strongly convex problem that is built in or has rows, and a metric other than worst"
        )


@dataclass(frozen=True, eq=False)
class Designer:
    trial_on: Callable[[Network], Trial]
    """Puts the trial together on any network."""
    given: Network
    threshold: float
    largest_simulation: float = 2 * SMALL
    """In operations."""

    @property
    def origin(self) -> Network:
        """The data are those that the problem has on this network."""
        return self.given.origin or self.given

    @cached_property
    def terms(self) -> ProblemTerms:
        """A rule may adapt to its weights, so it is traced on weights that are not lazy, as optimised ones are not."""
        return ProblemTerms(self.trial_on(self.network(self.given.graph, "metropolis")))

    def network(self, graph: Graph, rule: str) -> Network:
        given = self.given
        if rule == SHORTEST:
            mixing = Mixing((Round.symmetric(graph, shortest_transient(self.terms, graph)),))
        else:
            mixing = reweighted(replace(given, mixing=Mixing.of_graphs([graph], DEFAULT_WEIGHTS)), rule).mixing
        return Network(given.topology, rule, mixing, given.summary, given.names, self.origin)

    def new_links(self, count: int, rule: str) -> list[Link]:
        """One at a time, each the best beside those before it."""
        graph, links = self.given.graph, []
        for _ in range(count):
            link = best_link(self.terms, graph, rule)
            graph = with_link(graph, link)
            links.append((int(link[0]), int(link[1])))
        return links

    def choice(self, rule: str, added_links: list[Link]) -> Choice:
        graph = with_link(self.given.graph, np.array(added_links)) if added_links else self.given.graph
        if rule == self.given.weights and not added_links and rule != SHORTEST:
            network = replace(self.given, origin=self.origin)
        else:
            network = self.network(graph, rule)
        kept = set(map(tuple, network.graph.links.tolist()))
        return Choice(network, [link for link in added_links if link in kept], *self.confirmed(network))

    def confirmed(self, network: Network) -> tuple[str, Estimate]:
        """K_T by the exact or the approximate engine, or failing those by a small simulation."""
        trial, found = self.trial_on(network), Estimate("not_reached")
        # A run of many coordinates averages over them, so fewer runs will do.
        goal = Goal(threshold=self.threshold, runs=max(MIN_RUNS, min(200, 640 // trial.rule.dim)))
        if not (kind := suited_engine(trial, goal)).sampled:
            found = measure(kind.load(), trial, goal, Workspace()).estimate
        simulation, undecided = SIMULATION.load(), kind.sampled or found.status == "out_of_range"
        if undecided and simulation.suits(trial) and simulation.operations(trial, goal) <= self.largest_simulation:
            return SIMULATION.name, measure(simulation, trial, goal, Workspace()).estimate
        return kind.name, found

    def design(self, rule: str, add_links: int) -> "Design":
        """New links must shorten the transient, and optimised weights must beat every standard choice."""
        require_designable(self.trial_on(self.given), add_links)
        links = self.new_links(add_links, rule)
        rules = [*STANDARD_WEIGHTS, SHORTEST] if rule == SHORTEST else [rule]
        choices = [self.choice(each, []) for each in rules]
        if rule == SHORTEST and self.given.weights == "given":  # A user's matrix competes too, but has no new links.
            choices.insert(0, self.choice("given", []))
        if links:
            choices += [self.choice(each, links) for each in rules]
        *others, proposed = choices
        if not others:
            return Design(self, choices, proposed, "")
        # Of two that are equally quick, the earlier is the plainer.
        rival = min(others, key=lambda choice: choice.time)
        if proposed.beats(rival):
            return Design(self, choices, proposed, "")
        if np.isinf(rival.time):
            rival = min(others, key=lambda choice: self.closed_form(choice.network))
            cause = "No engine found a transient time for any choice"
        else:
            cause = "No engine confirmed a gain from what the closed form proposed"
        links_text = "the new links" if rival.added_links else "no new link"
        return Design(
            self, choices, rival, f"{cause}. These are the weights {rival.network.weights}, with {links_text}."
        )

    def closed_form(self, network: Network, places: np.ndarray | None = None) -> float:
        """With the data of agent `places[i]` at node i."""
        links = network.graph.links if places is None else places[network.graph.links]
        return ClosedForm(self.terms, Graph(network.n, links), network.mixing.rounds[0].pull_weights).value


@dataclass(frozen=True, eq=False)
class Design:
    designer: Designer
    choices: list[Choice]
    chosen: Choice
    note: str

    def records(self) -> list[dict[str, Any]]:
        """A row for each choice. The gains are over the first: on these data, and by the closed form on shuffles."""
        first, rng = self.choices[0], np.random.default_rng(0)
        names = first.network.names or range(first.network.n)
        shuffles = [rng.permutation(first.network.n) for _ in range(SHUFFLES)]
        shuffled = np.array(
            [[self.designer.closed_form(choice.network, places) for places in shuffles] for choice in self.choices]
        )
        with np.errstate(all="ignore"):
            gains = np.array([first.time]) / [choice.time for choice in self.choices]
            shuffled_gains = np.quantile(shuffled[0] / shuffled, [0.5, 0, 1], axis=1).T
        return [
            {
                "weights": choice.network.weights,
                "added_links": len(choice.added_links),
                "gap": choice.network.gap,
                "engine": choice.engine,
                "transient_time": float(choice.estimate.value),
                "ci_low": float(choice.estimate.low),
                "ci_high": float(choice.estimate.high),
                "status": choice.estimate.status,
                "gain": float(gain) if 0 < gain < np.inf else np.nan,
                **dict(zip(("shuffled_gain", "shuffled_gain_low", "shuffled_gain_high"), spread.tolist(), strict=True)),
                "chosen": choice is self.chosen,
                "new_links": ", ".join(f"{names[i]} – {names[j]}" for i, j in choice.added_links),
                "note": self.note if choice is self.chosen else "",
            }
            for choice, gain, spread in zip(self.choices, gains, shuffled_gains, strict=True)
        ]
