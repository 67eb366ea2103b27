"""The networks, and their gaps against n."""

import math

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from dsgd_transient.networks.network import Network
from dsgd_transient.pipeline.case import Case
from dsgd_transient.plots.results import Results
from dsgd_transient.plots.theme import AGENTS, finish, label, style_of

DRAWN_SIZE = 25
MAX_DRAWN_AGENTS = 400
MAX_DRAWINGS = 12


def draw(results: Results) -> Figure:
    cases = results.cases.drop_duplicates(["topology", "weights", "n", "gap"])
    small = cases[cases.n <= MAX_DRAWN_AGENTS]
    drawn = small.loc[(small.n - DRAWN_SIZE).abs().groupby(small.topology, sort=False).idxmin()].head(MAX_DRAWINGS)
    columns = max(1, min(len(drawn), 3))
    rows = max(1, math.ceil(len(drawn) / columns))
    figure = Figure(figsize=(3 + 1.4 * columns, max(2.5, 1.4 * rows)), layout="constrained")
    grid = figure.add_gridspec(rows, columns + 1, width_ratios=[1] * columns + [2])
    for index, row in enumerate(drawn.itertuples()):
        case = Case.model_validate(results.plan["jobs"][row.case]["settings"])
        portrait(figure.add_subplot(grid[divmod(index, columns)]), case.network.build(case.seed), row.topology)

    axes, rules = figure.add_subplot(grid[:, -1]), list(cases.weights.unique())
    for (topology, weights), group in cases.sort_values("n").groupby(["topology", "weights"], sort=False):
        name = label(topology, weights) if len(rules) > 1 else label(topology)
        linestyle = ["-", "--", ":"][rules.index(weights)] if group.n.is_unique else ""
        axes.plot(group.n, group.gap, label=name, linestyle=linestyle, markersize=2.5, **style_of(topology))
    finish(axes, f"{rules[0]} weights" if len(rules) == 1 else "", AGENTS, r"gap $1-\rho_w$")
    return figure


def portrait(axes: Axes, network: Network, topology: str) -> None:
    places, colour = layout(network), style_of(topology)["color"]
    axes.add_collection(LineCollection(list(places[network.graph.links]), colors="0.6", linewidths=0.5, zorder=1))
    axes.scatter(places[:, 0], places[:, 1], s=min(14, 400 / network.n), color=colour, linewidths=0)
    axes.set(title=f"{label(topology)}\n$n$ = {network.n}", aspect="equal")
    axes.set_axis_off()


def layout(network: Network) -> np.ndarray:
    agents = np.arange(network.n)
    if network.topology in ("grid", "torus") and (side := math.isqrt(network.n)) ** 2 == network.n:
        return np.column_stack(np.divmod(agents, side))
    if network.graph.cycles or network.topology == "expander":
        return np.column_stack([np.cos(agents * math.tau / network.n), np.sin(agents * math.tau / network.n)])
    places = nx.kamada_kawai_layout(nx.Graph(network.graph.links.tolist()))
    return np.array([places[agent] for agent in agents])
