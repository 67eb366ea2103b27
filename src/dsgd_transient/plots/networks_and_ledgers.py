"""Figures that show no K_T of an experiment: the networks, the lecture notes' bounds, and the literature's orders."""

import math
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from dsgd_transient.analysis.fits import is_approximate, is_sampled
from dsgd_transient.errors import InputError
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.networks.network import Network
from dsgd_transient.plots.drawing import COLOURS, NOTE, add_key, draw_lines, draw_markers, label_axes, rows_of
from dsgd_transient.plots.labels import Labels, wrapped
from dsgd_transient.plots.panel import Layout, Panel, public
from dsgd_transient.trials.trial import Conditions

DRAWN_SIZE = 25
MAX_DRAWN_AGENTS = 400
MAX_DRAWINGS = 11
NOT_OF_MIXING = {"step", "batch", "metric", "seed"}
"""Any other of a trial's conditions is taken to change the gap."""
CLAIM: dict[str, Any] = {"color": "black", "marker": "|", "markersize": 8, "markeredgewidth": 1.2, "linestyle": ""}
FOOTNOTES = {"no": ("*", "claimed for another set-up"), "unknown": ("†", "set-up not known")}
SPACE = 0.7
"""Between two methods, in rows."""


@public('topology=["ring", "grid"]', names_metric=False)
def gaps(panel: Panel, ax: Axes) -> None:
    """The gap of each network against its number of agents."""
    cases = panel.cases.assign(mixing_text=[mixing_text(panel.labels, case) for case in rows_of(panel.cases)])
    networks = cases.drop_duplicates(["topology", "mixing_text", "n", "gap"])
    networks = Panel(panel.results, panel.labels, networks, cases).series(ax, ("topology", "mixing"))
    networks = networks.assign(x=networks.n, y=networks.gap).drop(columns="accuracy")
    for first in rows_of(networks.drop_duplicates("series")):
        add_key(ax, first.series, color=first.colour, marker=first.marker)
    draw_lines(ax, networks.groupby("series").filter(lambda series: series.n.is_unique))
    draw_markers(ax, networks)
    label_axes(ax, panel.labels.axis("n"), panel.labels.axis("gap"))


def mixing_text(labels: Labels, case: Any) -> str:
    """All that sets the gap besides the graph: the weights, and the conditions that are not at their defaults."""
    texts = [labels.setting("weights", case.weights)]
    for key, field in Conditions.model_fields.items():
        if key not in NOT_OF_MIXING and (value := getattr(case, key, field.default)) != field.default:
            texts.append(labels.setting(key, f"{value:g}"))
    return ", ".join(texts)


@public('topology="grid"', names_metric=False)
def network(panel: Panel, ax: Axes) -> None:
    """The agents and links of one network: of those chosen, the one nearest to 25 agents."""
    small = panel.cases[panel.cases.n <= MAX_DRAWN_AGENTS]
    if small.empty:
        raise InputError(f"a drawing takes at most {MAX_DRAWN_AGENTS} agents. Choose a smaller network")
    case = min(rows_of(small), key=lambda case: abs(case.n - DRAWN_SIZE))
    built = panel.results.network_of(case)
    draw_network(ax, built, positions_of(built, case.family), colour=panel.topology_style(case)[0])
    ax.set_title(f"{case.topology_text}, {case.n_text}")


def positions_of(network: Network, family: str = "") -> np.ndarray:
    """The agents' coordinates, of shape (n, 2): on a lattice, by Kamada and Kawai's layout, or on a circle."""
    agents = np.arange(network.n)
    if family in ("grid", "torus"):
        return np.column_stack(np.divmod(agents, math.isqrt(network.n))).astype(float)
    if family in ("", "star", "geometric", "erdos_renyi"):
        import networkx as nx

        positions = nx.kamada_kawai_layout(nx.Graph(network.graph.links.tolist()))
        return np.array([positions[agent] for agent in agents])
    return np.column_stack([np.cos(agents * math.tau / network.n), np.sin(agents * math.tau / network.n)])


def draw_network(ax: Axes, network: Network, positions: np.ndarray, colour: Any = "black", widths: Any = 0.5) -> None:
    """Directed links are arrows. Others are lines, of one width in points or one for each of `network.graph.links`."""
    links = positions[network.graph.links]
    if network.directed:
        senders, receivers = links.transpose(1, 0, 2)
        arrows: dict[str, Any] = {"scale": 1.1, "width": 0.005, "headwidth": 6, "headlength": 8, "color": "0.55"}
        ax.quiver(*senders.T, *(receivers - senders).T, angles="xy", scale_units="xy", zorder=1, **arrows)
    else:
        ax.add_collection(LineCollection(list(links), colors="0.6", linewidths=widths, zorder=1))
    ax.scatter(positions[:, 0], positions[:, 1], s=min(14, 400 / network.n), color=colour, linewidths=0)
    ax.set(aspect="equal", adjustable="datalim")
    ax.margins(0.1)
    ax.set_axis_off()


@public(names_metric=False)
def bounds(panel: Panel, ax: Axes) -> None:
    """The bounds on U, the squared error of the agents' average, over its exact value. It needs `claims: true`."""
    draw_bounds(panel, ax, "U", "mean_error")


@public(names_metric=False)
def disagreement_bounds(panel: Panel, ax: Axes) -> None:
    """The bounds on the agents' disagreement V, over its exact value. It needs `claims: true`."""
    draw_bounds(panel, ax, "V", "consensus_error")


def draw_bounds(panel: Panel, ax: Axes, quantity: str, axis: str) -> None:
    curves = panel.table("bounds").query("step > 0")
    colours = dict(zip(curves.series.unique(), ["black", *COLOURS], strict=False))
    for name, curve in curves[curves.quantity == quantity].groupby("series", sort=False):
        line: dict[str, Any] = {"linewidth": 1.4} if name == "exact" else {"linewidth": 0.9, "linestyle": "--"}
        ax.plot(curve.step, curve.value, color=colours[name], label=panel.labels.name(str(name), str(name)), **line)
    label_axes(ax, panel.labels.axis("step"), panel.labels.axis(axis))


@public(names_metric=False)
def literature(panel: Panel, ax: Axes) -> None:
    """A row for each published claim and topology: the claimed power of n, the measured one, and the verdict.

    It needs `literature: true`.
    """
    ledger, labels = panel.table("literature"), panel.labels
    ledger = ledger.assign(block=pd.factorize(ledger.method)[0]).sort_values("block", kind="stable")
    ledger["y"] = np.arange(len(ledger)) + SPACE * ledger.block
    families = {name: FAMILIES[name] for name in ledger.topology}
    palette = {name: family.colour for name, family in families.items()}
    markers = {name: family.marker for name, family in families.items()}

    ax.hlines(ledger.y, ledger.claimed_order, ledger.measured_order, list(ledger.topology.map(palette)), linewidth=0.8)
    if len(simulated := ledger[is_sampled(ledger.engine)]):
        ends = simulated.measured_order_low, simulated.measured_order_high
        ax.hlines(simulated.y, *ends, list(simulated.topology.map(palette)), linewidth=4, alpha=0.25)
        add_key(ax, "simulated, 95% interval", gid=NOTE, color="0.8", linewidth=4)
    ax.plot(ledger.claimed_order, ledger.y, label="published", gid=NOTE, **CLAIM)
    points = {"palette": palette, "markers": markers, "s": 28, "linewidth": 0, "zorder": 3, "legend": False}
    sns.scatterplot(ledger, x="measured_order", y="y", hue="topology", style="topology", ax=ax, **points)
    for name, family in families.items():
        add_key(ax, labels.name(name, family.label), color=family.colour, marker=family.marker, linestyle="")
    for row in rows_of(ledger.assign(approximate=is_approximate(ledger.engine))):
        verdict = row.verdict.replace("_", " ") + " (approximate)" * row.approximate
        ax.text(1.02, row.y, verdict, transform=ax.get_yaxis_transform(), va="center", fontsize="small")

    margin, names = (1 + SPACE) / 2, {}
    for method, rows in ledger.groupby("method", sort=False):
        if rows.block.iloc[0] % 2 == 0:
            ax.axhspan(rows.y.min() - margin, rows.y.max() + margin, color="0.95", linewidth=0, zorder=0)
        footnotes = [FOOTNOTES[setup] for setup in rows.same_setup.unique() if setup in FOOTNOTES]
        for footnote in footnotes:
            add_key(ax, " ".join(footnote), gid=NOTE, linestyle="")
        names[rows.y.mean()] = labels.name(str(method), str(method)) + "".join(sign for sign, _ in footnotes)
    ax.set_title(f"Measured in the {' or '.join(map(labels.metric, ledger.metric.unique()))}")
    label_axes(ax, labels.axis("order"), "", "linear", "linear")
    ax.set_yticks(list(names), [wrapped(name, letters=18) for name in names.values()])
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(ledger.y.max() + margin, -margin)


def networks_layout(whole: Panel) -> Layout:
    drawn = whole.showing(whole.cases[whole.cases.n <= MAX_DRAWN_AGENTS]).split("topology")[:MAX_DRAWINGS]
    panels = [*((network, part) for part in drawn), (gaps, whole)]
    return Layout(panels, columns=5, least_width=1.3, height=1.9, wide=gaps)


def literature_layout(whole: Panel) -> Layout:
    ledger = whole.table("literature")
    rows = len(ledger) + SPACE * ledger.method.nunique()
    return Layout([(literature, whole)], height=1.2 + 0.125 * rows, beside=False)


LAYOUTS = {
    "networks": networks_layout,
    "bounds": lambda whole: Layout([(bounds, whole), (disagreement_bounds, whole)], height=2.4),
    "literature": literature_layout,
}
