"""Set a figure's panels on a page of the configured width, and save it."""

import io
import logging
import math
from importlib import import_module
from typing import TYPE_CHECKING

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from dsgd_transient.plots.axes import finish, label_axes
from dsgd_transient.plots.catalogue import PlannedFigure
from dsgd_transient.plots.legends import entries_of, explains, legend_below, legend_beside, legend_under
from dsgd_transient.plots.marks import note_missing
from dsgd_transient.plots.style import FigureStyle
from dsgd_transient.plots.view import Panel, Panelling, View, plot

if TYPE_CHECKING:
    from dsgd_transient.analysis.results import Results

MAX_PANELS = 36
DOTS_PER_INCH = 200
USUAL_FONT_SIZE = 8
LINE_HEIGHT = 0.135
"""In inches, at the usual font size."""
TICKS_AND_LABEL = 32
"""The points that they take from a panel's width."""


def figure_files(planned: PlannedFigure, results: "Results", style: FigureStyle) -> dict[str, bytes]:
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # It warns about the dates in Matplotlib's own fonts.
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", style.parameters()]):
        figure = drawn(planned, results, style)
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 4})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {f"{planned.name}.png": png.getvalue(), f"{planned.name}.pdf": pdf.getvalue()}


def drawn(planned: PlannedFigure, results: "Results", style: FigureStyle) -> Figure:
    """The figure, laid out. Its height follows from its panels, titles and legends."""
    view = View.of(results, style, planned.entries)
    layout: Panelling = import_module(planned.module).layout(view, planned.kind)
    panels = layout.panels[:MAX_PANELS] or [Panel(nothing, view)]
    zoom = style.font_size / USUAL_FONT_SIZE
    most_columns = min(layout.columns, int(style.width / (layout.narrowest * zoom)))
    columns = columns_of(sum(panel.span for panel in panels), most_columns)

    figure = Figure(figsize=(style.width, style.width), dpi=DOTS_PER_INCH)
    FigureCanvasAgg(figure)
    rows = draw_panels(figure, panels, columns)
    if len(layout.panels) > len(panels):
        figure.suptitle(f"The first {len(panels)} of {len(layout.panels)} panels")

    height, panel_points = len(rows) * layout.height * zoom, 72 * style.width / columns
    metric = view.metric if any(panel.plot.names_metric for panel in panels) else ""
    if len(panels) == 1 and layout.beside and style.width > 5 * zoom:
        legend_height = legend_beside(figure.axes[0], entries_of(*figure.axes), metric)
        height, panel_points = max(height, 2.8 * zoom, legend_height + 0.5), 0.55 * panel_points
    else:
        height += add_legends(figure, rows, panel_points, layout.own_legends, metric)

    for ax, panel in zip(figure.axes, panels, strict=True):
        finish(ax, panel_points * min(panel.span, columns) - (TICKS_AND_LABEL * zoom if ax.axison else 0))
    title_lines = sum(max(ax.get_title().count("\n") for ax in row) for row in rows)
    figure.set_figheight(height + title_lines * LINE_HEIGHT * zoom)
    # Laid out once here, the figure is not laid out again for each format.
    ConstrainedLayoutEngine(h_pad=0.05, w_pad=0.05).execute(figure)
    return figure


@plot()
def nothing(view: View, ax: Axes) -> None:
    note_missing(view, ax)
    label_axes(ax, "", "")


def columns_of(count: int, most: int) -> int:
    """As few columns as leave the rows as few as they can be.

    >>> columns_of(4, most=3), columns_of(5, most=3), columns_of(2, most=0)
    (2, 3, 1)
    """
    rows = math.ceil(count / max(most, 1))
    return math.ceil(count / rows)


def draw_panels(figure: Figure, panels: list[Panel], columns: int) -> list[list[Axes]]:
    """Fill the rows from the left. A y label that repeats its row's first is left out."""
    places, row, column = [], 0, 0
    for panel in panels:
        span = min(panel.span, columns)
        if column + span > columns:
            row, column = row + 1, 0
        places.append((row, slice(column, column + span)))
        column += span

    grid = figure.add_gridspec(row + 1, columns)
    rows: list[list[Axes]] = [[] for _ in range(row + 1)]
    for panel, place in zip(panels, places, strict=True):
        ax, neighbours = figure.add_subplot(grid[place]), rows[place[0]]
        panel.plot.draw(panel.view, ax)
        if neighbours and ax.get_ylabel() == neighbours[0].get_ylabel():
            ax.set_ylabel("")
        neighbours.append(ax)
    return rows


def add_legends(figure: Figure, rows: list[list[Axes]], panel_points: float, own_legends: bool, metric: str) -> float:
    """Returns the height that they need, in inches."""
    shared, height = entries_of(*figure.axes), 0.0
    own = {ax: {label: each for label, each in entries_of(ax).items() if not explains(each)} for ax in figure.axes}
    if own_legends and len({tuple(entries) for entries in own.values()}) > 1:
        shared = {label: handle for label, handle in shared.items() if explains(handle)}
        height = sum(max(legend_under(ax, own[ax], panel_points - 20) for ax in row) for row in rows)
    return height + legend_below(figure, shared, metric)
