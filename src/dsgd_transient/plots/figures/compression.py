"""What compression costs in steps, and saves in bits."""

from matplotlib.axes import Axes

from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.entries import topic_of
from dsgd_transient.plots.marks import draw_times, note_missing
from dsgd_transient.plots.series import TRAITS_OF_ENTRY, series_of
from dsgd_transient.plots.view import Panel, Panelling, View, plot
from dsgd_transient.plots.words import compression_rate


@plot()
def compression(view: View, ax: Axes) -> None:
    """K_T against the compression rate: the bits of a whole vector over the bits of a message."""
    draw_against_rate(view, ax, in_bits=False)


@plot()
def compression_bits(view: View, ax: Axes) -> None:
    """The bits that an agent has sent by step K_T, against the compression rate."""
    draw_against_rate(view, ax, in_bits=True)


def draw_against_rate(view: View, ax: Axes, in_bits: bool) -> None:
    for series in series_of(view, ax, TRAITS_OF_ENTRY, usual="algorithm"):
        cases = series.cases
        draw_times(ax, series, compression_rate(cases), unit=1 / cases.bits if in_bits else 1.0)
    note_missing(view, ax)
    label_axes(ax, view.words.axis("compression"), view.words.axis("transient_bits" if in_bits else "transient_time"))


def layout(view: View, kind: str) -> Panelling:
    parts = view.showing(view.cases[view.cases.varied.map(topic_of) == kind]).each("entry", "topology", "n")
    return Panelling([Panel(each, part) for part in parts for each in (compression, compression_bits)], 2, height=2.5)
