"""The networks, and their gaps against n."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from dsgd_transient.errors import InputError
from dsgd_transient.networks.network import Network
from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.looks import topology_look
from dsgd_transient.plots.series import series_of
from dsgd_transient.plots.view import Panel, Panelling, View, plot

DRAWN_SIZE = 25
MAX_DRAWN_AGENTS = 400
MAX_DRAWINGS = 11


@plot(names_metric=False)
def gaps(view: View, ax: Axes) -> None:
    """The gap of each network against its number of agents."""
    cases = view.cases.assign(weights_words=[weights_words(view, case) for case in view.cases.itertuples()])
    networks = cases.drop_duplicates(["topology", "weights_words", "n", "gap"])
    for series in series_of(View(view.results, view.words, cases, networks), ax, ("topology", "weights")):
        sizes = series.cases.sort_values("n")
        joined = "-" if sizes.n.is_unique else ""
        ax.plot(sizes.n, sizes.gap, label=series.label, linestyle=joined, **series.look)
    label_axes(ax, view.words.axis("n"), view.words.axis("gap"))


def weights_words(view: View, case: Any) -> str:
    """All that sets the gap besides the graph."""
    usual = {"gossip_rounds": 1, "local_steps": 1, "link_failure": 0}
    changed = [view.words.setting(key, f"{getattr(case, key):g}") for key in usual if getattr(case, key) != usual[key]]
    return ", ".join([view.words.setting("weights", case.weights), *changed])


@plot(names_metric=False)
def network(view: View, ax: Axes) -> None:
    """The agents and links of one network: of those chosen, the one nearest to 25 agents."""
    small = view.cases[view.cases.n <= MAX_DRAWN_AGENTS]
    if small.empty:
        raise InputError(f"a drawing takes at most {MAX_DRAWN_AGENTS} agents. Choose a smaller network")
    case = min(small.itertuples(), key=lambda case: abs(case.n - DRAWN_SIZE))
    built = view.results.network_of(case)
    places = places_of(built, case.family)
    senders, receivers = places[built.graph.links].transpose(1, 0, 2)
    if built.directed:
        arrows: dict[str, Any] = {
            "angles": "xy",
            "scale_units": "xy",
            "scale": 1.1,
            "width": 0.005,
            "headwidth": 6,
            "headlength": 8,
        }
        ax.quiver(*senders.T, *(receivers - senders).T, color="0.55", zorder=1, **arrows)
    else:
        ax.add_collection(LineCollection(list(places[built.graph.links]), colors="0.6", linewidths=0.5, zorder=1))
    ax.scatter(places[:, 0], places[:, 1], s=min(14, 400 / built.n), color=topology_look(view, case)[0], linewidths=0)
    ax.set(title=f"{case.topology_words}, {case.n_words}", aspect="equal", adjustable="datalim")
    ax.margins(0.1)
    ax.set_axis_off()


def places_of(network: Network, family: str) -> np.ndarray:
    agents = np.arange(network.n)
    if family in ("grid", "torus"):
        return np.column_stack(np.divmod(agents, math.isqrt(network.n))).astype(float)
    if family in ("", "star", "geometric", "erdos_renyi"):
        import networkx as nx

        places = nx.kamada_kawai_layout(nx.Graph(network.graph.links.tolist()))
        return np.array([places[agent] for agent in agents])
    return np.column_stack([np.cos(agents * math.tau / network.n), np.sin(agents * math.tau / network.n)])


def layout(view: View, kind: str) -> Panelling:
    drawn = view.showing(view.cases[view.cases.n <= MAX_DRAWN_AGENTS]).each("topology")[:MAX_DRAWINGS]
    return Panelling(
        [*(Panel(network, part) for part in drawn), Panel(gaps, view, span=2)], columns=5, narrowest=1.3, height=1.9
    )
