"""Legends. They stand outside the axes, where they can cover no data."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from dsgd_transient.plots.axes import fit
from dsgd_transient.plots.fonts import cover

Entries = dict[str, Artist]
LOOK: dict[str, Any] = {
    "frameon": False,
    "handlelength": 1.8,
    "handletextpad": 0.5,
    "columnspacing": 1.2,
    "labelspacing": 0.35,
    "borderaxespad": 0,
    "borderpad": 0.2,
}
EXPLAINS = "explains"
HANDLE_WIDTH = 2.3
"""A handle and its padding, in multiples of the font's size."""


def add_entry(ax: Axes, label: str, explains: bool = False, **look: Any) -> None:
    """Add an entry with no data of its own. Those that explain a kind of mark go after those that name a series."""
    if label not in ax.get_legend_handles_labels()[1]:
        ax.add_line(Line2D([], [], label=label, gid=EXPLAINS if explains else None, **look))


def explains(handle: Artist) -> bool:
    return isinstance(handle, Line2D) and handle.get_gid() == EXPLAINS


def entries_of(*axes: Axes) -> Entries:
    found = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    return dict(sorted(found.items(), key=lambda entry: explains(entry[1])))


def legend_beside(ax: Axes, entries: Entries, title: str) -> float:
    """To the right of the axes. Returns its height in inches."""
    if not entries:
        return 0
    legend = ax.legend(entries.values(), entries.keys(), loc="upper left", bbox_to_anchor=(1.04, 1), **LOOK)
    size = float(legend.get_texts()[0].get_fontsize())
    legend.set_alignment("left")
    entitle(legend, title, 16 * size)
    fit_texts(legend, 27 * size)
    return legend.get_window_extent().height / ax.figure.dpi


def legend_under(ax: Axes, entries: Entries, points: float) -> float:
    """A panel's own legend, under its x label. Returns its height in inches."""
    if not entries:
        return 0
    drop = 3.9 * float(ax.xaxis.label.get_fontsize())
    under = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-drop, units="points")
    legend = ax.legend(
        entries.values(), entries.keys(), loc="upper center", bbox_to_anchor=(0.45, 0), bbox_transform=under, **LOOK
    )
    fit_texts(legend, points)
    return legend.get_window_extent().height / ax.figure.dpi


def legend_below(figure: Figure, entries: Entries, title: str) -> float:
    """The legend that the panels share, in as many columns as fit. Returns its height in inches."""
    if not entries:
        return 0
    points = 72 * figure.get_figwidth() - 10
    trial = figure.legend(entries.values(), entries.keys(), **LOOK)
    fit_texts(trial, points)
    size = float(trial.get_texts()[0].get_fontsize())
    widths = [72 * text.get_window_extent().width / figure.dpi + (HANDLE_WIDTH + 1.3) * size for text in trial.texts]
    trial.remove()
    legend = figure.legend(
        entries.values(), entries.keys(), loc="outside lower center", ncols=columns_for(widths, points), **LOOK
    )
    entitle(legend, title, points)
    fit_texts(legend, points)
    return legend.get_window_extent().height / figure.dpi


def columns_for(widths: list[float], room: float) -> int:
    """The columns that give the fewest rows. Matplotlib fills them one by one, the first ones with an extra entry.

    >>> columns_for([30, 30, 80, 30], room=120)
    2
    """
    for rows in range(1, len(widths)):
        columns = -(-len(widths) // rows)
        if sum(column.max() for column in np.array_split(widths, columns)) <= room:
            return columns
    return 1


def entitle(legend: Legend, title: str, points: float) -> None:
    legend.set_title(title)
    legend.get_title().set(fontsize=legend.get_texts()[0].get_fontsize(), color="0.3")
    fit(legend.get_title(), points)


def fit_texts(legend: Legend, points: float) -> None:
    for text in legend.get_texts():
        cover(text)
        room = points - HANDLE_WIDTH * float(text.get_fontsize())
        if 72 * text.get_window_extent().width / legend.figure.dpi > room:
            fit(text, room)
