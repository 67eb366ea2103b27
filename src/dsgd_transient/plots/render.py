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
from dsgd_transient.plots.legends import entries_of, legend_below, legend_beside, legend_under
from dsgd_transient.plots.style import FigureStyle
from dsgd_transient.plots.view import Layout, View

if TYPE_CHECKING:
    from dsgd_transient.report.results import Results

MAX_PANELS = 36
DOTS_PER_INCH = 200
USUAL_FONT_SIZE = 8


def figure_files(planned: PlannedFigure, results: "Results", style: FigureStyle) -> dict[str, bytes]:
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # It warns about the dates in Matplotlib's own fonts.
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", style.parameters()]):
        figure = drawn(planned, results, style)
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 4})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {f"{planned.name}.png": png.getvalue(), f"{planned.name}.pdf": pdf.getvalue()}


def drawn(planned: PlannedFigure, results: "Results", style: FigureStyle) -> Figure:
    view = View.of(results, style)
    cases = view.cases[view.cases.entry.isin(planned.entries)]
    view = View(results, view.words, cases, cases)
    layout: Layout = import_module(planned.module).layout(view, planned.kind)
    panels = layout.panels[:MAX_PANELS]

    zoom = style.font_size / USUAL_FONT_SIZE
    columns = columns_of(len(panels), min(layout.columns, int(style.width / (layout.narrowest * zoom))))
    rows = math.ceil(len(panels) / columns) or 1
    height = rows * layout.height * zoom
    figure = Figure(figsize=(style.width, height), dpi=DOTS_PER_INCH)
    FigureCanvasAgg(figure)
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[divmod(place, columns)]) for place in range(len(panels) or 1)]
    for ax, panel in zip(axes, panels, strict=False):
        panel.plot.draw(panel.view, ax)
    if not panels:
        label_axes(axes[0], "", "")
    if len(layout.panels) > len(panels):
        figure.suptitle(f"The first {len(panels)} of {len(layout.panels)} panels")

    metric = view.metric if any(panel.plot.names_metric for panel in panels) else ""
    panel_points = 72 * style.width / columns
    if len(axes) == 1 and layout.beside and style.width > 5 * zoom:
        legend_beside(axes[0], entries_of(axes[0]), metric)
        panel_points -= 170 * zoom
        height = max(height, 3 * zoom, 0.6 + 0.16 * zoom * len(entries_of(axes[0])))
    else:
        height += add_legends(figure, axes, columns, layout.own_legends, metric)
    for place, ax in enumerate(axes):
        if place % columns and ax.get_ylabel() == axes[place - place % columns].get_ylabel():
            ax.set_ylabel("")
    for ax in axes:
        finish(ax, panel_points - (30 * zoom if ax.axison else 0))
    figure.set_figheight(
        height + sum(title_lines(axes[first : first + columns]) for first in range(0, len(axes), columns)) * 0.13 * zoom
    )
    # Laid out once here, the figure is not laid out again for each format.
    ConstrainedLayoutEngine(h_pad=0.05, w_pad=0.05).execute(figure)
    return figure


def columns_of(count: int, most: int) -> int:
    """As few columns as leave the rows as few as they can be.

    >>> columns_of(4, most=3), columns_of(5, most=3), columns_of(2, most=0)
    (2, 3, 1)
    """
    rows = math.ceil(count / max(most, 1))
    return math.ceil(count / rows) if count else 1


def title_lines(row: list[Axes]) -> int:
    """The lines that titles add to a row of panels, beyond the first."""
    return max(ax.get_title().count("\n") for ax in row)


def add_legends(figure: Figure, axes: list[Axes], columns: int, own_legends: bool, metric: str) -> float:
    """Returns the height that they need, in inches."""
    shared, height = entries_of(*axes), 0.0
    if own_legends and len(axes) > 1:
        each = [entries_of(ax) for ax in axes]
        shared = {
            label: handle
            for label, handle in shared.items()
            if handle.get_gid() == "explains" or all(label in entries for entries in each)
        }
        points = 72 * figure.get_figwidth() / columns - 20
        heights = [
            legend_under(ax, {label: handle for label, handle in entries.items() if label not in shared}, points)
            for ax, entries in zip(axes, each, strict=True)
        ]
        height = sum(max(heights[first : first + columns]) for first in range(0, len(axes), columns))
    return height + legend_below(figure, shared, metric)
