"""Set a figure's panels on a page of the configured width, and save it."""

import io
import logging
import math
from importlib import import_module

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from dsgd_transient.analysis.results import Results
from dsgd_transient.plots.catalogue import PlannedFigure
from dsgd_transient.plots.drawing import NOTE, fit_texts, keys_of, legend_below, legend_beside, legend_under
from dsgd_transient.plots.panel import DRAWINGS, Layout, Panel
from dsgd_transient.plots.style import FigureStyle
from dsgd_transient.plots.transient_times import label_times

MAX_PANELS = 36
DOTS_PER_INCH = 200
USUAL_FONT_SIZE = 8
LINE_HEIGHT = 0.135
"""In inches, at the usual font size."""
TICKS_AND_LABEL = 0.6
"""The inches that they take from a panel's width."""


def figure_files(planned: PlannedFigure, results: Results, style: FigureStyle) -> dict[str, bytes]:
    """The PNG and the PDF, by file name. The same arguments give the same bytes."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # It warns about the dates in Matplotlib's own fonts.
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", style.parameters()]):
        figure = drawn(planned, results, style)
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 4})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {f"{planned.name}.png": png.getvalue(), f"{planned.name}.pdf": pdf.getvalue()}


def drawn(planned: PlannedFigure, results: Results, style: FigureStyle) -> Figure:
    """The figure, laid out. Its height follows from its panels, titles and legends."""
    whole = Panel.of(results, style, planned.module, planned.entries)
    layout: Layout = import_module(planned.module).LAYOUTS[planned.kind](whole)
    panels = layout.panels[:MAX_PANELS]
    zoom = style.font_size / USUAL_FONT_SIZE
    most_columns = max(1, min(layout.columns, int(style.width / (layout.least_width * zoom))))
    grid = mosaic([2 if function is layout.wide else 1 for function, _ in panels] or [1], most_columns)

    figure = Figure(figsize=(style.width, style.width), dpi=DOTS_PER_INCH)
    FigureCanvasAgg(figure)
    axes = figure.subplot_mosaic([list(row) for row in grid], empty_sentinel=-1)
    rows = [[axes[index] for index in dict.fromkeys(row) if index >= 0] for row in grid]
    for index, (function, panel) in enumerate(panels):
        DRAWINGS[function][0](panel, axes[index])
    if not panels:
        label_times(whole, axes[0], "", "")
    if len(layout.panels) > len(panels):
        figure.suptitle(f"The first {len(panels)} of {len(layout.panels)} panels")
    for first, *others in rows:
        for ax in others:
            if ax.get_ylabel() == first.get_ylabel():
                ax.set_ylabel("")

    height, width = len(rows) * layout.height * zoom, style.width / len(grid[0])
    metric = whole.metric if any(DRAWINGS[function][1] for function, _ in panels) else ""
    if len(panels) == 1 and layout.beside and style.width > 5 * zoom and keys_of(axes[0]):
        legend_height = legend_beside(axes[0], metric).get_window_extent().height / figure.dpi
        height, width = max(height, 2.8 * zoom, legend_height + 0.5), 0.55 * width
    else:
        height += add_legends(figure, rows, width, layout.own_legends, metric)
    for index, ax in axes.items():
        span = sum(row.count(index) for row in grid)
        fit_texts(ax, span * width - (TICKS_AND_LABEL * zoom if ax.axison else 0))
    title_lines = sum(max(ax.get_title().count("\n") for ax in row) for row in rows)
    figure.set_figheight(height + title_lines * LINE_HEIGHT * zoom)
    # Laid out once here, the figure is not laid out again for each format.
    ConstrainedLayoutEngine(h_pad=0.05, w_pad=0.05).execute(figure)
    return figure


def mosaic(spans: list[int], most_columns: int) -> list[list[int]]:
    """The panel in each cell, or -1, with as few columns as leave the rows as few as they can be.

    >>> mosaic([1, 1, 1, 1], most_columns=3), mosaic([1, 2], most_columns=2)
    ([[0, 1], [2, 3]], [[0, -1], [1, 1]])
    """
    columns = math.ceil(sum(spans) / math.ceil(sum(spans) / most_columns))
    rows: list[list[int]] = [[]]
    for index, span in enumerate(spans):
        if rows[-1] and len(rows[-1]) + span > columns:
            rows.append([])
        rows[-1] += [index] * min(span, columns)
    return [row + [-1] * (columns - len(row)) for row in rows]


def add_legends(figure: Figure, rows: list[list[Axes]], panel_width: float, own_legends: bool, metric: str) -> float:
    """Returns the height that they need, in inches."""
    shared, pixels = keys_of(*figure.axes), 0.0
    own = {ax: {label: key for label, key in keys_of(ax).items() if key.get_gid() != NOTE} for ax in figure.axes}
    if own_legends and len({tuple(keys) for keys in own.values()}) > 1:
        shared = {label: key for label, key in shared.items() if key.get_gid() == NOTE}
        for row in rows:
            legends = [legend_under(ax, own[ax], panel_width - 0.28) for ax in row if own[ax]]
            pixels += max((legend.get_window_extent().height for legend in legends), default=0)
    if shared:
        pixels += legend_below(figure, shared, metric).get_window_extent().height
    return pixels / figure.dpi
