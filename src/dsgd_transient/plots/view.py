"""The part of a sweep's results that one panel draws, and the wrapper that makes a drawing a public function."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes

from dsgd_transient.analysis.comparisons import most_trusted
from dsgd_transient.analysis.fits import CASE, is_exact, is_sampled
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.errors import InputError
from dsgd_transient.plots.axes import finish
from dsgd_transient.plots.legends import entries_of, legend_beside
from dsgd_transient.plots.style import FigureStyle
from dsgd_transient.plots.words import Words
from dsgd_transient.settings import validated
from dsgd_transient.trials.metrics import METRICS

if TYPE_CHECKING:
    from dsgd_transient.analysis.results import Results


@dataclass(frozen=True, eq=False)
class View:
    results: "Results"
    words: Words
    whole: pd.DataFrame
    """The cases of all panels. Colours are dealt among these, so that they agree from one panel to the next."""
    cases: pd.DataFrame

    @classmethod
    def of(cls, results: "Results", style: FigureStyle, entries: Iterable[str] | None = None) -> "View":
        words = Words(style)
        cases = worded(results.cases if entries is None else results.cases[results.cases.entry.isin(entries)], words)
        return cls(results, words, cases, cases)

    def showing(self, cases: pd.DataFrame) -> "View":
        return replace(self, cases=cases)

    def where(self, **wanted: Any) -> "View":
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

    def each(self, *columns: str) -> list["View"]:
        return [self.showing(cases) for _, cases in self.cases.groupby(list(columns), sort=False)]

    def scenes(self) -> list["View"]:
        """The values of a varied number share a panel, where the values of any other setting get one each."""
        scene = self.cases.experiment.where(self.cases.level.isna(), self.cases.varied)
        return self.showing(self.cases.assign(scene=scene)).each("entry", "scene")

    def table(self, name: str) -> pd.DataFrame:
        if name in self.results.extra:  # A ledger needs none of the other tables derived.
            return self.results.extra[name]
        if name not in self.results.tables:
            raise InputError(f"these results have no table {name}, so there is nothing to draw. See docs/figures.md")
        return self.results.tables[name]

    @property
    def metric(self) -> str:
        """A line that names the metric, if the cases share one. If they do not, titles and labels name each."""
        names = self.cases.metric.unique()
        return f"Metric: {metric_words(names[0], self.words)}" if len(names) == 1 else ""


def metric_words(name: str, words: Words) -> str:
    return words.name(name, METRICS[name].words)


def worded(cases: pd.DataFrame, words: Words) -> pd.DataFrame:
    """Add what a reader is told of each case, and how far its engine is to be trusted."""
    rows: list[Any] = list(cases.itertuples())
    engines = [ENGINES.get(row.engine) for row in rows]
    return cases.assign(
        entry_words=[words.entry(row) for row in rows],
        experiment_words=[words.variant(row) for row in rows],
        algorithm_words=[words.algorithm(row) for row in rows],
        topology_words=[words.name(row.topology, row.topology_label) for row in rows],
        metric_words=[metric_words(row.metric, words) for row in rows],
        n_words=[f"{row.n:,}\N{NO-BREAK SPACE}agents" for row in rows],
        sampled=is_sampled(cases.engine),
        exact=is_exact(cases.engine),
        # A peer that no engine could afford has the closed form's value.
        adjective=[engine.adjective if engine else "approximate (closed form)" for engine in engines],
    )


def best(cases: pd.DataFrame) -> pd.DataFrame:
    """One row for each case that several engines ran."""
    return most_trusted(cases, CASE)


@dataclass(frozen=True)
class Plot:
    """A figure's drawing, as users call it."""

    draw: Callable[[View, Axes], None]
    names_metric: bool = True
    """Whether the legend's title names the metric. It need not, where an axis says what is measured."""
    rows: Callable[[View], View] | None = None
    """What the caller chooses among, if not the cases."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "__doc__", self.draw.__doc__)

    def __call__(
        self,
        results: "Results",
        ax: Axes | None = None,
        *,
        style: FigureStyle | Mapping[str, Any] | None = None,
        legend: bool = True,
        **where: Any,
    ) -> Axes:
        """Draw the cases that match `where` on `ax`, or on a new figure, with the legend to the right."""
        if not hasattr(results, "cases") or not isinstance(ax, Axes | None):
            raise InputError(f"call {self.draw.__name__}(results, ax) with what dt.sweep returned, and one Axes")
        style = style if isinstance(style, FigureStyle) else validated(FigureStyle, style or {})
        view = View.of(results, style)
        view = (self.rows(view) if self.rows else view).where(**where)
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(figsize=(style.width, 0.5 * style.width), layout="constrained")[1]
        self.draw(view, ax)
        if legend:
            legend_beside(ax, entries_of(ax), view.metric if self.names_metric else "")
        finish(ax)
        return ax


def plot(
    names_metric: bool = True, rows: Callable[[View], View] | None = None
) -> Callable[[Callable[[View, Axes], None]], Plot]:
    return lambda draw: Plot(draw, names_metric, rows)


@dataclass(frozen=True)
class Panel:
    plot: Plot
    view: View
    span: int = 1
    """The columns that it takes."""


@dataclass(frozen=True)
class Panelling:
    """The panels of a figure's file, in reading order."""

    panels: list[Panel]
    columns: int = 3
    """At most. A narrow figure has fewer."""
    narrowest: float = 2.2
    """The least width of a panel, in inches, at a font size of 8."""
    height: float = 2.2
    """Of one panel without its legend, in inches, at a font size of 8."""
    own_legends: bool = False
    """Whether labels carry a panel's own numbers. If they then differ, each panel gets its own legend."""
    beside: bool = True
    """Whether a lone panel may have its legend to the right, where the figure is wide enough."""
