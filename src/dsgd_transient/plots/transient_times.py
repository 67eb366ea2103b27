"""Figures of the transient time K_T."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from dsgd_transient.algorithms.rule import BITS_PER_NUMBER
from dsgd_transient.analysis import fits
from dsgd_transient.analysis.comparisons import OWN_DATA, WORST_CASE
from dsgd_transient.analysis.fits import CASE, measured
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.errors import InputError
from dsgd_transient.exponents import log_slope
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.plots.catalogue import topic_of
from dsgd_transient.plots.drawing import (
    DASHES,
    NOTE,
    THEORY,
    add_key,
    draw_guide,
    draw_lines,
    draw_markers,
    label_axes,
    rows_of,
    tick_at,
)
from dsgd_transient.plots.labels import STATUSES, wrapped
from dsgd_transient.plots.panel import (
    TRAITS,
    TRAITS_ACROSS_SIZES,
    TRAITS_ACROSS_VARIANTS,
    Layout,
    Panel,
    best,
    joined_text,
    public,
    tidy,
)

FEWEST_SIZES = 3
"""For a fitted power. Any two points lie on a power law."""
SOURCES = {
    "from_heterogeneity": ("heterogeneity", "#332288"),
    "from_hessians": ("unequal Hessians", "#CC6677"),
    "from_noise": ("noise", "#DDCC77"),
}
TARGETS = {WORST_CASE: "worst case", OWN_DATA: "same data"}
COMPARISON = ["experiment", "algorithm", "n"]


def draw_times(ax: Axes, cases: pd.DataFrame, x: Any, unit: Any = 1.0, joined: Any = True) -> None:
    """Draw K_T / `unit` against `x`, for a table of series. `joined` is a flag, or one for each row.

    Simulated points are filled and have intervals. Exact ones are hollow, and approximate ones half filled.
    """
    for first in rows_of(cases.drop_duplicates("series")):
        add_key(ax, first.series, color=first.colour, marker=first.marker, linestyle="")
    scaled = {"y": cases.transient_time / unit, "low": cases.ci_low / unit, "high": cases.ci_high / unit}
    points = measured(cases.assign(x=x, joined=joined, **scaled)).dropna(subset=["x", "y"])
    simulated, computed = points[points.sampled], points[~points.sampled]

    draw_lines(ax, computed[computed.joined])
    # With no computed line to follow, a hairline guides the eye.
    draw_lines(ax, simulated[simulated.joined & ~simulated.series.isin(computed.series)].assign(weight=0.45))
    # A computed value gets a marker only where there is no simulated one.
    marked = points[points.sampled | ~points.groupby(["series", "x"]).sampled.transform("any")]
    faces: dict[str, dict[str, Any]] = {
        "exact": {"markerfacecolor": "white" if points.joined.any() else "none"},
        "approximate": {"fillstyle": "bottom", "markerfacecoloralt": "white"},
        "simulated": {},
    }
    for accuracy, face in faces.items():
        draw_markers(ax, marked[marked.accuracy == accuracy], **face)
    if len(simulated):
        bounded = np.isfinite(simulated.high)
        top = simulated.high.where(bounded, simulated.y)
        ax.vlines(simulated.x, simulated.low, top, colors=list(simulated.colour), linewidth=0.8)
        for point in rows_of(simulated[~bounded]):
            ax.plot(point.x, point.y, color=point.colour, marker=r"$\uparrow$", markersize=12, markeredgewidth=0)

    for point in rows_of(pd.concat([computed, simulated]).drop_duplicates("engine")):
        # A standard network that no engine could afford has the closed form's value.
        label = point.accuracy if point.engine in ENGINES else "approximate (closed form)"
        line = {"dashes": DASHES[point.accuracy]} if point.joined and not point.sampled else {"linestyle": ""}
        marker = {"marker": "o", **faces[point.accuracy]}
        add_key(ax, f"{label}, 95% interval" if point.sampled else label, gid=NOTE, color="0.3", **line, **marker)


def label_times(panel: Panel, ax: Axes, x: str, y: str = "transient_time", xscale: str = "log") -> None:
    """Label the axes by their keys. Say under the title how many cases have no place on a logarithmic one, and why."""
    statuses = best(panel.cases).status
    counts = statuses[statuses != "ok"].value_counts(sort=False)
    if len(counts):
        reasons = ", ".join(f"{STATUSES[str(status)]} ({cases})" for status, cases in counts.items())
        ax.set_title(f"{ax.get_title()}\nNot drawn: {reasons}".lstrip("\n"))
    label_axes(ax, panel.labels.axis(x), panel.labels.axis(y), xscale)


@public('entry="hard"')
def law(panel: Panel, ax: Axes) -> None:
    """K_T against n/gap². The law is a line of slope 1."""
    cases = panel.series(ax, TRAITS_ACROSS_SIZES)
    draw_times(ax, cases, fits.law(cases))
    draw_law(ax, cases, slope=1)
    label_times(panel, ax, "law")


@public('entry="hard"')
def law_ratio(panel: Panel, ax: Axes) -> None:
    """K_T·gap²/n against n/gap². It stays bounded if the law holds, and levels off if the law is sharp."""
    cases = panel.series(ax, TRAITS_ACROSS_SIZES)
    draw_times(ax, cases, fits.law(cases), unit=fits.law(cases))
    draw_law(ax, cases, slope=0)
    if len(found := measured(cases)):
        # The axis spans a decade at least, so that a flat line is not magnified into a trend.
        ratios = found.transient_time / fits.law(found)
        middle = np.sqrt(ratios.min() * ratios.max())
        ax.update_datalim([(1, middle / 10**0.5), (1, middle * 10**0.5)], updatex=False)
    label_times(panel, ax, "law", "law_ratio")


def draw_law(ax: Axes, cases: pd.DataFrame, slope: int) -> None:
    """A line through the point of largest n/gap², if one method on one problem spans a range of it."""
    found = measured(best(cases))
    scale = fits.law(found)
    if scale.nunique() > 1 and len(found.drop_duplicates(["experiment", "algorithm"])) == 1:
        ends = np.array([scale.min(), scale.max()])
        constant = found.transient_time[scale.idxmax()] / scale.max()
        draw_guide(ax, ends, constant * ends**slope, "the law, through the last point")


@public('entry="hard", topology=["ring", "grid"]')
def scaling(panel: Panel, ax: Axes) -> None:
    """K_T against the number of agents, with the power of n in it and in n/gap²."""
    cases = panel.series(ax, TRAITS_ACROSS_SIZES)
    for _, series in cases.groupby("series"):
        if len(fitted := fitted_cases(series)):
            law_power = log_slope(fitted.n, fits.law(fitted))
            cases.loc[series.index, "series"] += f": {fitted_power(panel, fitted)[0]}, law $n^{{{law_power:.1f}}}$"
    draw_times(ax, cases, cases.n)
    networks = measured(cases).drop_duplicates(["series", "n"])
    draw_lines(ax, networks.assign(x=networks.n, y=fits.law(networks), weight=0.8), style=None, linestyle=":", zorder=1)
    add_key(ax, f"the law, {panel.labels.axis('law')}", gid=NOTE, color=THEORY["color"], linestyle=":")
    label_times(panel, ax, "n")
    tick_at(ax, networks.n)


@public('entry="algorithms"')
def algorithms(panel: Panel, ax: Axes) -> None:
    """K_T of each algorithm against the number of agents, with the fitted power of n and the published one."""
    cases = panel.series(ax, TRAITS_ACROSS_SIZES, usual="algorithm")
    for _, series in cases.groupby("series"):
        if len(fitted := fitted_cases(series)):
            power, published = fitted_power(panel, fitted)
            beside = f", published $n^{{{published:.1f}}}$" if pd.notna(published) else ""
            cases.loc[series.index, "series"] += f": {power}{beside}"
        elif (statuses := set(best(series).status)) != {"ok"} and len(statuses) == 1:
            cases.loc[series.index, "series"] += f": {STATUSES[statuses.pop()]}"
    draw_times(ax, cases, cases.n)
    label_times(panel, ax, "n")
    tick_at(ax, measured(cases).n)


def fitted_cases(series: pd.DataFrame) -> pd.DataFrame:
    """For one method on one topology, the cases of the engine that spans the widest range of sizes; or none."""
    engines = [part for _, part in measured(series).groupby("engine") if part.n.nunique() >= FEWEST_SIZES]
    if not engines or len(series.drop_duplicates(["experiment", "algorithm", "topology"])) > 1:
        return series.head(0)
    return max(engines, key=lambda part: (part.n.max() / part.n.min(), part.exact.iloc[0]))


def fitted_power(panel: Panel, fitted: pd.DataFrame) -> tuple[str, float]:
    """The power of n as mathematics, and the published one. Both come from the table `orders`."""
    fit = panel.table("orders").merge(fitted[["experiment", "algorithm", "topology", "engine"]].head(1)).iloc[0]
    sign = r"{\approx}\," if fitted.accuracy.iloc[0] == "approximate" else ""
    return f"${sign}n^{{{fit.order:.1f}}}$", fit.published


@public('varied="threshold"')
def sensitivity(panel: Panel, ax: Axes) -> None:
    """K_T against a number that `vary` sets. If it sets several, choose one with `varied`."""
    panel = panel.showing(panel.cases[panel.cases.level.notna()])
    keys = panel.cases.varied.unique()
    if len(keys) != 1:
        remedy = f"Choose one, as in varied={keys[0]!r}" if len(keys) else "Add one under vary"
        raise InputError(f"this figure shows one varied number, and the results have {len(keys)}. {remedy}")
    cases = panel.series(ax, TRAITS_ACROSS_VARIANTS).assign(joined=True)
    for name, form in cases[cases.predicted >= 1].drop_duplicates(["series", "level"]).groupby("series"):
        if len(form := form.sort_values("level")) > 1:
            draw_guide(ax, form.level, form.predicted, "closed form")
            # A line through exact values would hide the closed form's.
            cases.loc[cases.series == name, "joined"] = not form.exact.all()
    draw_times(ax, cases, cases.level, joined=cases.joined)
    far_apart = 0 < 4 * cases.level.min() <= cases.level.max()
    label_times(panel, ax, keys[0], xscale="log" if far_apart else "linear")
    tick_at(ax, cases.level)


@public('topology="ring"')
def seeds(panel: Panel, ax: Axes) -> None:
    """K_T under each value of a varied `seed`, with the median and the quartiles of each network and algorithm."""
    panel = panel.showing(best(panel.where(varied="seed").cases))
    cases = panel.series(ax, TRAITS_ACROSS_VARIANTS)
    cases["place"], names = pd.factorize(cases.series)
    if len(found := measured(cases)):
        median = {"estimator": "median", "color": "0.55", "marker": "_", "markersize": 28, "markeredgewidth": 1}
        band = {"linewidth": 28, "color": "0.92", "solid_capstyle": "butt", "zorder": 0}
        options = median | {"errorbar": ("pi", 50), "err_kws": band, "linestyle": "", "legend": False}
        sns.pointplot(found, x="place", y="transient_time", native_scale=True, ax=ax, **options)
    # The seeds stand side by side in their order, so that none hides another.
    levels = cases.groupby("series")["level"]
    shifts = (levels.rank() - 0.5) / levels.transform("size") - 0.5
    draw_times(ax, cases, cases.place + 0.6 * shifts, joined=False)
    label_times(panel, ax, "seed", xscale="linear")
    ax.set_xticks(range(len(names)), [wrapped(name, 14) for name in names], rotation=90 if len(names) > 4 else 0)
    ax.set_xlim(-0.6, len(names) - 0.4)


@public('entry="compression"')
def compression(panel: Panel, ax: Axes) -> None:
    """K_T against the compression rate: the bits of a whole vector over the bits of a message."""
    cases = panel.series(ax, TRAITS_ACROSS_VARIANTS, usual="algorithm")
    draw_times(ax, cases, compression_rate(cases))
    label_times(panel, ax, "compression")


@public('entry="compression"')
def compression_bits(panel: Panel, ax: Axes) -> None:
    """The bits that an agent has sent by step K_T, against the compression rate."""
    cases = panel.series(ax, TRAITS_ACROSS_VARIANTS, usual="algorithm")
    draw_times(ax, cases, compression_rate(cases), unit=1 / cases.bits)
    label_times(panel, ax, "compression", "transient_bits")


def compression_rate(cases: pd.DataFrame) -> pd.Series:
    return BITS_PER_NUMBER * cases.dim * cases.messages / cases.bits


def ranked_networks(panel: Panel) -> Panel:
    """The rows of the table `topologies`, which has the standard networks beside one that stands alone."""
    of_experiment = ["entry", "title", "varied", "setting", "placement", "dim"]
    of_algorithm = ["algorithm_label", "algorithm_name", "algorithm_entry", "algorithm_series", "builtin"]
    table = panel.cases.drop_duplicates(COMPARISON)[COMPARISON + of_experiment + of_algorithm]
    cases = tidy(table.merge(panel.table("topologies")), panel.labels)
    # Targets that do not follow the network are the same data too, though there is no worst case beside them.
    targets = cases.targets.mask((cases.targets == "") & (cases.placement != ""), OWN_DATA)
    cases["targets_text"] = [panel.labels.name(each, TARGETS.get(each, "")) for each in targets]
    return Panel(panel.results, panel.labels, cases, pd.concat([panel.cases.assign(targets_text=""), cases]))


@public('n=64, targets="worst case"', rows=ranked_networks)
def topologies(panel: Panel, ax: Axes) -> None:
    """K_T against messages, for networks of one size. A single network is set among the standard ones.

    Where there are two comparisons, choose `targets="worst case"` or `targets="own data"`.
    """
    places = {family: place for place, family in enumerate(["", *FAMILIES])}
    panel = panel.showing(panel.cases.sort_values("family", key=lambda families: families.map(places), kind="stable"))
    cases = panel.series(ax, (*TRAITS, "targets"))
    draw_times(ax, cases.assign(weight=1.7), cases.messages, joined=False)
    label_times(panel, ax, "messages")


@public('entry="hard"')
def agreement(panel: Panel, ax: Axes) -> None:
    """Each simulated K_T, with its interval, over the exact value, or over the approximate one if there is none."""
    cases = paired(panel).series(ax, TRAITS_ACROSS_SIZES)
    against = " or ".join(cases.against.unique())
    xlabel = panel.labels.custom("computed") or f"{against} $K_T$"
    draw_ratios(ax, cases, cases.computed, xlabel, panel.labels.custom("agreement") or f"simulated / {against}")


def paired(panel: Panel) -> Panel:
    """The simulated cases that another engine also gave a positive value, in the column `computed`."""
    found = measured(panel.cases)
    others = best(found[~found.sampled]).rename(columns={"transient_time": "computed", "accuracy": "against"})
    return panel.showing(found[found.sampled].merge(others[[*CASE, "computed", "against"]], on=CASE))


@public('entry="hard"')
def prediction(panel: Panel, ax: Axes) -> None:
    """K_T over the closed form's value."""
    panel, labels = predicted(panel), panel.labels
    swept = bool(panel.cases.level.notna().all())
    cases = panel.series(ax, ("experiment" if swept else "variant", "algorithm", "topology", "metric"))
    if swept and cases.varied.nunique() == 1 < panel.figure_cases.varied.nunique():  # No axis names it here.
        ax.set_title(f"{ax.get_title()}, varying {labels.axis(cases.varied.iloc[0])}")
    draw_ratios(ax, cases, cases.predicted, labels.axis("predicted"), labels.axis("prediction"), joined=not swept)


def predicted(panel: Panel) -> Panel:
    return panel.showing(measured(panel.cases[panel.cases.predicted >= 1]))


def draw_ratios(
    ax: Axes, cases: pd.DataFrame, reference: pd.Series, xlabel: str, ylabel: str, joined: bool = False
) -> None:
    """K_T over a reference value, against that value."""
    draw_times(ax, cases, reference, unit=reference, joined=joined)
    label_axes(ax, xlabel, ylabel, yscale="linear")
    if len(cases):
        ax.axhline(1, **THEORY)


@public('entry="digits", topology="ring"')
def shares(panel: Panel, ax: Axes) -> None:
    """The shares of K_T that come from heterogeneity, from unequal Hessians and from noise: a bar for each case."""
    panel = explained(panel)
    cases = panel.cases.sort_values(["level", "n"], kind="stable").assign(place=range(len(panel.cases)))
    swept = cases.level.notna().all() and cases.varied.nunique() == 1 and cases.level.nunique() > 1
    traits = TRAITS_ACROSS_VARIANTS if swept else TRAITS
    apart = panel.differing(traits)
    panel.set_title(ax, [trait for trait in traits if trait not in apart])
    if swept and not apart:
        key, names = cases.varied.iloc[0], [f"{level:g}" for level in cases.level]
    elif not swept and apart in ([], ["n"]):
        key, names = "n", [f"{n:,}" for n in cases.n]
    else:
        key, names = "", joined_text(cases, ["variant", *apart] if swept else apart)

    palette = {source: colour for source, (_, colour) in reversed(SOURCES.items())}
    if len(cases):
        parts = cases[["place", *SOURCES]].melt("place", var_name="source")
        bars = {"multiple": "fill", "discrete": True, "shrink": 0.8, "alpha": 1, "linewidth": 0, "legend": False}
        sns.histplot(parts, x="place", weights="value", hue="source", hue_order=palette, palette=palette, ax=ax, **bars)
    for source, (usual, colour) in SOURCES.items():
        add_key(ax, panel.labels.name(source, usual), color=colour, linewidth=5, solid_capstyle="butt")
    label_axes(ax, panel.labels.axis(key), panel.labels.axis("share"), "linear", "linear")
    stride = len(names) // 12 + 1 if key else 1
    crowded = len(" ".join(names[::stride])) > 21
    ax.set_xticks(cases.place[::stride], names[::stride], rotation=90 if crowded else 0)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def explained(panel: Panel) -> Panel:
    return panel.showing(best(panel.cases[panel.cases.predicted > 0]))


def split_by_setting(whole: Panel) -> list[Panel]:
    """The values of a varied number share a panel, where the values of any other setting get one each."""
    return whole.split("entry", whole.cases.experiment.where(whole.cases.level.isna(), whole.cases.varied))


def on_topic(whole: Panel, topic: str) -> Panel:
    return whole.showing(whole.cases[whole.cases.varied.map(topic_of) == topic])


def law_layout(whole: Panel) -> Layout:
    return Layout([(each, part) for part in split_by_setting(whole) for each in (law_ratio, law)], columns=2)


def scaling_layout(whole: Panel) -> Layout:
    return Layout([(scaling, part) for part in whole.split("experiment")], height=2.5, own_legends=True)


def algorithms_layout(whole: Panel) -> Layout:
    panels = [(algorithms, part) for part in whole.split("experiment", "topology")]
    return Layout(panels, columns=2, least_width=3, height=2.8, own_legends=True)


def sensitivity_layout(whole: Panel) -> Layout:
    numbers = whole.showing(whole.cases[whole.cases.level.notna()])
    return Layout([(sensitivity, part) for part in numbers.split("entry", "varied")])


def seeds_layout(whole: Panel) -> Layout:
    panels = [(seeds, part) for part in on_topic(whole, "seeds").split("entry")]
    return Layout(panels, columns=2, height=2.5, own_legends=True)


def compression_layout(whole: Panel) -> Layout:
    parts = on_topic(whole, "compression").split("entry", "topology", "n")
    return Layout([(each, part) for part in parts for each in (compression, compression_bits)], columns=2, height=2.5)


def topologies_layout(whole: Panel) -> Layout:
    whole = ranked_networks(whole)
    cases = whole.cases
    # An experiment with many sizes is about growth. Its largest networks stand for the rest.
    sizes = cases.groupby("experiment").n
    shown = (sizes.transform("nunique") <= 3) | (cases.n == sizes.transform("max"))
    own = cases.assign(own=cases.family == "").groupby(COMPARISON).own.transform("any")
    parts = whole.showing(cases[shown | own]).split(*COMPARISON, "targets")
    return Layout([(topologies, part) for part in parts], height=2.6)


def shares_layout(whole: Panel) -> Layout:
    cases = explained(whole).cases
    by_size = whole.showing(cases[cases.level.isna()]).split("experiment", "algorithm", "topology")
    by_level = whole.showing(cases[cases.level.notna()]).split("varied", "algorithm_text", "topology", "n")
    return Layout([(shares, part) for part in by_size + by_level], height=2.1)


LAYOUTS = {
    "law": law_layout,
    "data": law_layout,
    "tuned": law_layout,
    "scaling": scaling_layout,
    "algorithms": algorithms_layout,
    "sensitivity": lambda whole: sensitivity_layout(on_topic(whole, "sensitivity")),
    "concentration": lambda whole: sensitivity_layout(on_topic(whole, "concentration")),
    "communication": lambda whole: sensitivity_layout(on_topic(whole, "communication")),
    "seeds": seeds_layout,
    "compression": compression_layout,
    "topologies": topologies_layout,
    "shares": shares_layout,
    "agreement": lambda whole: Layout(
        [(agreement, part) for part in whole.split("experiment") if len(paired(part).cases)]
    ),
    "prediction": lambda whole: Layout([(prediction, part) for part in split_by_setting(predicted(whole))], height=1.9),
}
