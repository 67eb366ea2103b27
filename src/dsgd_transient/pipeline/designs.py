"""The designs of a study: those that its config asks for, and the suggestions for a user's own networks."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from dsgd_transient.designs.search import Designer, require_designable
from dsgd_transient.engines.choice import suited_engine
from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.mixing import Mixing
from dsgd_transient.networks.network import Network
from dsgd_transient.networks.rounds import SHORTEST, Round
from dsgd_transient.pipeline.case import Case

SUGGESTED_LINKS = 2
SUGGESTION_OPERATIONS = 4e9
"""The most that an engine may spend on one choice of a design that nobody asked for."""


@dataclass(frozen=True)
class StoredDesign:
    """A design as plain values."""

    rule: str
    links: list[list[int]]
    weights: list[float]
    added_links: list[list[int]]
    note: str
    choices: list[dict[str, Any]]

    def encoded(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def network(self, given: Network) -> Network:
        mixing = Mixing((Round.symmetric(Graph(given.n, np.array(self.links)), np.array(self.weights)),))
        return Network(given.topology, self.rule, mixing, given.summary, given.names, given.origin or given)


def design_of(case: Case, given: Network) -> StoredDesign:
    """A comparison has no K_T to shorten, so its network is designed for the problem's default step."""
    case, source = case.but(step=None) if case.compares or case.tuned else case, case.network
    if source.design:
        found = Designer(case.trial, given, case.threshold).design(source.design, source.add_links)
    elif obstacle := suggestion_obstacle(case, given):
        links, weights = given.graph.links.tolist(), given.mixing.rounds[0].pull_weights.tolist()
        return StoredDesign(given.weights, links, weights, [], obstacle, [{"weights": given.weights, "note": obstacle}])
    else:
        found = Designer(case.trial, given, case.threshold, SUGGESTION_OPERATIONS).design(SHORTEST, SUGGESTED_LINKS)
    network, added = found.chosen.network, [list(link) for link in found.chosen.added_links]
    weights = network.mixing.rounds[0].pull_weights.tolist()
    return StoredDesign(network.weights, network.graph.links.tolist(), weights, added, found.note, found.records())


def suggestion_obstacle(case: Case, given: Network) -> str:
    trial = case.trial(given)
    try:
        require_designable(trial, SUGGESTED_LINKS)
    except InputError as cause:
        return f"Nothing is suggested: {cause}."
    if suited_engine(trial, most_operations=SUGGESTION_OPERATIONS).sampled:
        return f"A design would take long to confirm. Ask for one with weights: {SHORTEST}."
    return ""
