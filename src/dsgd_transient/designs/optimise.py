"""The weights and the new links for which the closed form is least."""

from functools import partial

import numpy as np

from dsgd_transient.designs.objective import ClosedForm, ProblemTerms
from dsgd_transient.networks.barrier import ACCURACY, accuracies, centred, rounded
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.rounds import DEFAULT_WEIGHTS, WEIGHT_RULES, Round

SHORTLIST = 40
"""The links that are tried with all the weights that they change, after a quick estimate for every link."""
TYPICAL_WEIGHT = 0.2


def shortest_transient(terms: ProblemTerms, graph: Graph) -> np.ndarray:
    """A weight for each link. The closed form is not convex, so this is a local minimum."""
    weights = Round.by_rule(graph, DEFAULT_WEIGHTS).pull_weights
    for accuracy in accuracies(first=1):
        if 0 < (value := ClosedForm(terms, graph, weights).value) < np.inf:
            factor = (len(graph.links) + graph.n) / (accuracy * value)
            weights = centred(graph, weights, partial(terms.expansion, graph, factor, accuracy > ACCURACY), accuracy)
    return rounded(graph, weights)


def with_link(graph: Graph, link: np.ndarray) -> Graph:
    return Graph.from_pairs(graph.n, np.vstack([graph.links, link]))


def best_link(terms: ProblemTerms, graph: Graph, rule: str) -> np.ndarray:
    """Of the links that the graph lacks, the best under these weights. Metropolis stands in for optimised ones."""

    def closed_form(graph: Graph) -> ClosedForm:
        weights = Round.by_rule(graph, rule if rule in WEIGHT_RULES else "metropolis").pull_weights
        return ClosedForm(terms, graph, weights)

    linked = np.tri(graph.n, dtype=bool)
    linked[*graph.links.T] = True
    missing = np.argwhere(~linked)
    shortlist = missing[ranked(closed_form(graph).changes_by(missing, TYPICAL_WEIGHT))[:SHORTLIST]]
    return shortlist[ranked(np.array([closed_form(with_link(graph, link)).value for link in shortlist]))[0]]


def ranked(values: np.ndarray) -> np.ndarray:
    """The positions from the least value up. Those that only rounding tells apart keep their order."""
    return np.argsort(values.astype(np.float32), kind="stable")
