"""The tidy table of cases, its split into panels and series, and the public function that draws one panel."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes

from dsgd_transient.analysis.comparisons import compared, most_trusted, timed, with_centralized
from dsgd_transient.analysis.fits import CASE, is_exact, is_sampled
from dsgd_transient.analysis.results import Results
from dsgd_transient.errors import InputError
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.plots.catalogue import COMPARISONS
from dsgd_transient.plots.drawing import (
    COLOURS,
    MARKERS,
    algorithm_styles,
    fit_texts,
    keys_of,
    legend_beside,
    nth_style,
    rows_of,
)
from dsgd_transient.plots.labels import Labels
from dsgd_transient.plots.style import FigureStyle
from dsgd_transient.settings import validated

TRAITS = ("variant", "algorithm", "topology", "n", "metric")
"""What can tell cases apart. Each has a column TRAIT_text."""
TRAITS_ACROSS_SIZES = ("variant", "algorithm", "topology", "metric")
TRAITS_ACROSS_VARIANTS = ("experiment", "algorithm", "topology", "n", "metric")


def tidy(cases: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """Add the columns NAME_text, and `accuracy`, which is simulated, exact or approximate."""
    rows = rows_of(cases)
    sampled, exact = is_sampled(cases.engine), is_exact(cases.engine)
    return cases.assign(
        experiment_text=[labels.experiment(row) for row in rows],
        variant_text=[labels.variant(row) for row in rows],
        algorithm_text=[labels.algorithm(row) for row in rows],
        topology_text=[labels.name(row.topology, row.topology_label) for row in rows],
        metric_text=[labels.metric(row.metric) for row in rows],
        n_text=[f"{row.n:,}\N{NO-BREAK SPACE}agents" for row in rows],
        sampled=sampled,
        exact=exact,
        accuracy=np.select([sampled, exact], ["simulated", "exact"], "approximate"),
    )


def best(cases: pd.DataFrame) -> pd.DataFrame:
    """One row for each case that several engines ran."""
    return most_trusted(cases, CASE)


@dataclass(frozen=True, eq=False)
class Panel:
    """Some rows of the tidy table, and the results that they come from."""

    results: Results
    labels: Labels
    cases: pd.DataFrame
    figure_cases: pd.DataFrame
    """The cases of all panels. Colours are dealt among these, so that they agree from one panel to the next."""

    @classmethod
    def of(cls, results: Results, style: FigureStyle, module: str, experiments: Iterable[str] | None = None) -> "Panel":
        """The cases that the figures of a `module` are about: those with a budget or a target, or the others."""
        cases = with_centralized(compared(results.cases)) if module == COMPARISONS else timed(results.cases)
        cases = cases if experiments is None else cases[cases.entry.isin(experiments)]
        labels = Labels(style)
        cases = tidy(cases, labels)
        return cls(results, labels, cases, cases)

    def showing(self, cases: pd.DataFrame) -> "Panel":
        return replace(self, cases=cases)

    def where(self, **wanted: Any) -> "Panel":
        """Keep the cases that have the given value, or one of a list of values, in each column."""
        cases = self.cases
        for column, value in wanted.items():
            if column not in cases:
                raise InputError(f"the cases have no column {column}. Use one such as entry, algorithm, topology or n")
            kept = cases[column].isin(value if pd.api.types.is_list_like(value) else [value])
            if not kept.any():
                present = ", ".join(map(str, cases[column].unique()[:12]))
                raise InputError(f"no case has {column}={value!r}. Use one of {present}")
            cases = cases[kept]
        return self.showing(cases)

    def split(self, *by: str | pd.Series) -> list["Panel"]:
        return [self.showing(cases) for _, cases in self.cases.groupby(list(by), sort=False)]

    def table(self, name: str) -> pd.DataFrame:
        if name in self.results.extra:  # A ledger needs none of the other tables derived.
            return self.results.extra[name]
        if name not in self.results.tables:
            raise InputError(f"these results have no table {name}, so there is nothing to draw. See docs/figures.md")
        return self.results.tables[name]

    @property
    def metric(self) -> str:
        """A line that names the metric, if the cases share one. If they do not, titles and legends name each."""
        return f"Metric: {self.cases.metric_text.iloc[0]}" if self.cases.metric.nunique() == 1 else ""

    def differing(self, traits: Iterable[str]) -> list[str]:
        return [trait for trait in traits if self.cases[f"{trait}_text"].nunique() > 1]

    def set_title(self, ax: Axes, shared: Iterable[str]) -> None:
        """Name the `shared` traits. The legend names the metric, unless it changes from panel to panel."""
        named = [trait for trait in shared if trait != "metric" or self.figure_cases.metric.nunique() > 1]
        ax.set_title("".join(joined_text(self.cases.head(1), named)))

    def series(self, ax: Axes, traits: tuple[str, ...], usual: str = "topology") -> pd.DataFrame:
        """The cases as a table of series. The `traits` that differ name the series, and the others make the title."""
        apart = self.differing(traits) or [usual]
        self.set_title(ax, [trait for trait in traits if trait not in apart])
        cases = self.cases.assign(series=joined_text(self.cases, apart)).reset_index(drop=True)
        first = cases.drop_duplicates("series")
        styles = pd.DataFrame(self.styles(first, apart), index=first.series, columns=["colour", "marker"])
        styles["weight"] = 1.0
        if apart == ["algorithm"] and len(styles) > 1:
            # Related algorithms nearly coincide, so each is drawn thinner than the one under it.
            styles["weight"] = np.geomspace(min(1 + 0.2 * len(styles), 2), 0.75, len(styles))
        return cases.join(styles, on="series")

    def styles(self, cases: pd.DataFrame, apart: list[str]) -> list[tuple[str, str]]:
        """A topology has its own marker everywhere, and its own colour unless another trait needs the colours."""
        of_topologies = [self.topology_style(case) for case in cases.itertuples()]
        one_size_each = "topology" in apart and self.cases.groupby("topology").n.nunique().max() == 1
        others = [trait for trait in apart if trait != "topology" and not (trait == "n" and one_size_each)]
        if not others:
            return of_topologies
        every = self.figure_cases
        if others == ["algorithm"]:
            names = every.algorithm_name.where(every.builtin.astype(bool))
            dealt = algorithm_styles(dict(zip(every.algorithm_text, names, strict=True)))
        else:
            dealt = {name: nth_style(place) for place, name in enumerate(dict.fromkeys(joined_text(every, others)))}
        styles = [dealt[name] for name in joined_text(cases, others)]
        if "topology" in apart:
            return [(colour, marker) for (colour, _), (_, marker) in zip(styles, of_topologies, strict=True)]
        return styles

    def topology_style(self, case: Any) -> tuple[str, str]:
        """A user's networks take colours in turn, from black. They, and a family's second form, take markers too."""
        forms = self.figure_cases.topology[self.figure_cases.family == case.family]
        place = list(dict.fromkeys([*forms, case.topology])).index(case.topology)
        if not case.family:
            colours = ["black", *COLOURS]
            return colours[place % len(colours)], MARKERS[::-1][place % len(MARKERS)]
        family = FAMILIES[case.family]
        markers = [family.marker, *MARKERS[::-1].replace(family.marker, "")]
        return family.colour, markers[place % len(markers)]


def joined_text(cases: pd.DataFrame, traits: Iterable[str]) -> list[str]:
    return [", ".join(filter(None, texts)) for texts in cases[[f"{trait}_text" for trait in traits]].to_numpy()]


Function = Callable[..., Axes]
Drawing = Callable[[Panel, Axes], None]
DRAWINGS: dict[Function, tuple[Drawing, bool]] = {}
"""What each public function draws, and whether its legend names the metric."""


@dataclass(frozen=True)
class Layout:
    """The panels of a figure's file, in reading order. Sizes are in inches, at a font size of 8."""

    panels: list[tuple[Function, Panel]]
    columns: int = 3
    """At most. A narrow figure has fewer."""
    least_width: float = 2.2
    height: float = 2.2
    """Of one panel, without its legend."""
    wide: Function | None = None
    """The function whose panels take two columns."""
    own_legends: bool = False
    """Whether labels carry a panel's own numbers. If they then differ, each panel gets its own legend."""
    beside: bool = True
    """Whether a lone panel may have its legend to the right, where the figure is wide enough."""


DOCSTRING = """{summary}

Parameters
----------
results : Results
    What `dt.sweep` returned.
ax : matplotlib.axes.Axes, optional
    The axes to draw on. By default, those of a new figure.
style : FigureStyle or dict, optional
    Its `labels` and `math` rename what the figure names. Its `width` sizes a new figure.
legend : bool, default True
    Put a legend to the right of the axes. With False, place your own with `ax.legend()`.
**where
    Draw only the cases with this value, or with one of a list, in a column of `results.cases`.

Returns
-------
matplotlib.axes.Axes
    The axes that were drawn on.

Examples
--------
>>> import dsgd_transient as dt
>>> results = dt.sweep("config.yaml")  # doctest: +SKIP
>>> ax = dt.plots.{name}({arguments})  # doctest: +SKIP
"""


def public(
    example: str = "", names_metric: bool = True, rows: Callable[[Panel], Panel] | None = None
) -> Callable[[Drawing], Function]:
    """Make a function of `dt.plots` from `draw(panel, ax)`, and complete its docstring.

    `example` is the selection that the docstring shows. The legend need not name the metric where an axis says what
    is measured. `rows` gives what the caller selects among, if not the cases.
    """

    def decorate(draw: Drawing) -> Function:
        def function(
            results: Results,
            ax: Axes | None = None,
            *,
            style: FigureStyle | Mapping[str, Any] | None = None,
            legend: bool = True,
            **where: Any,
        ) -> Axes:
            if not hasattr(results, "cases") or not isinstance(ax, Axes | None):
                raise InputError(f"call {draw.__name__}(results, ax) with what dt.sweep returned, and one Axes")
            style = style if isinstance(style, FigureStyle) else validated(FigureStyle, style or {})
            panel = Panel.of(results, style, draw.__module__)
            panel = (rows(panel) if rows else panel).where(**where)
            if ax is None:
                ax = pyplot.subplots(figsize=(style.width, 0.5 * style.width), layout="constrained")[1]
            draw(panel, ax)
            if legend and keys_of(ax):
                legend_beside(ax, panel.metric if names_metric else "")
            fit_texts(ax, ax.bbox.width / ax.figure.dpi)
            return ax

        # functools.wraps would give it the signature of `draw` too.
        function.__name__ = function.__qualname__ = draw.__name__
        function.__module__ = draw.__module__
        arguments = f"results, {example}" if example else "results"
        function.__doc__ = DOCSTRING.format(summary=inspect.getdoc(draw), name=draw.__name__, arguments=arguments)
        DRAWINGS[function] = draw, names_metric
        return function

    return decorate
