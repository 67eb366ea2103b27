"""Scales, ticks and titles."""

import math
import textwrap
from collections.abc import Iterable
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, NullFormatter, NullLocator, StrMethodFormatter

from dsgd_transient.plots.fonts import cover

MOST_TICKS = 7
CHARACTER_WIDTH = 0.56
"""Of the average letter, in multiples of the font's size."""


def label_axes(ax: Axes, xlabel: str, ylabel: str, xscale: str = "log", yscale: str = "log") -> None:
    """Call it last: the ticks depend on the data."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if not np.isfinite(ax.dataLim.extents).all():
        ax.set(xticks=[], yticks=[])
        ax.text(0.5, 0.5, "nothing to draw", ha="center", color="0.45", transform=ax.transAxes)
        return
    ax.set(xscale=xscale, yscale=yscale)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            log_ticks(axis)


def tick_at(ax: Axes, values: Iterable[float]) -> None:
    """Put the x ticks at the values that were measured, if those are few and far enough apart to be read."""
    places = np.unique(list(values))
    if ax.get_xscale() == "log" and 0 < len(places) <= MOST_TICKS:
        gaps = np.diff(np.log(places))
        if all(gaps >= gaps.sum() / (MOST_TICKS + 1)):
            ax.xaxis.set_major_locator(FixedLocator(places.tolist()))
            ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.6g}"))


def widen(ax: Axes, values: np.ndarray, factor: float) -> None:
    """Let the y axis span at least `factor`, so that a flat line is not magnified into a trend."""
    if len(values):
        middle = math.sqrt(values.min() * values.max())
        ax.update_datalim([(0, middle / factor**0.5), (0, middle * factor**0.5)], updatex=False)


class LogTicks(FixedLocator):
    """At most six round numbers, where Matplotlib would crowd in 2×10¹, 3×10¹, … or label a single power."""

    def __init__(self) -> None:
        super().__init__([])

    def __call__(self) -> list[float]:
        return round_numbers(*sorted(self.axis.get_view_interval()))  # type: ignore[union-attr]


def round_numbers(low: float, high: float) -> list[float]:
    """
    >>> round_numbers(7, 130), round_numbers(50, 2e9)
    ([10.0, 20.0, 50.0, 100.0], [100.0, 10000.0, 1000000.0, 100000000.0])
    """
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    decades = math.log10(high / low)
    if decades > 2.7:
        stride = math.ceil(decades / 5.5)
        ticks = [10.0**power for power in powers if power % stride == 0]
    else:
        digits = (1, 3) if decades > 1.7 else (1, 2, 5) if decades > 0.75 else (1, 1.5, 2, 3, 4, 5, 7)
        ticks = [digit * 10.0**power for power in powers for digit in digits]
    inside = [tick for tick in ticks if low <= tick <= high]
    return inside if len(inside) > 1 else [float(f"{low ** (1 - share) * high**share:.3g}") for share in (0.2, 0.8)]


def log_ticks(axis: Axis) -> None:
    def label(tick: float, _: int) -> str:
        low, high = sorted(axis.get_view_interval())
        if low > 1e-3 and high < 1e5 and high < 1000 * low:
            return f"{tick:,.6g}"
        digits, _e, power = f"{tick:.2e}".partition("e")
        return f"$10^{{{int(power)}}}$" if float(digits) == 1 else rf"${float(digits):g}{{\times}}10^{{{int(power)}}}$"

    axis.set_major_locator(LogTicks())
    axis.set_major_formatter(FuncFormatter(label))
    # Minor ticks are most of the time that a figure takes to draw.
    axis.set_minor_locator(NullLocator())
    axis.set_minor_formatter(NullFormatter())


def wrapped(text: str, letters: int) -> str:
    """Break lines to fit so many Latin letters. A text with mathematics in it stays whole."""
    if not text or text.count("$") > text.count(r"\$"):
        return text
    breadth = sum(2 if east_asian_width(character) in "WF" else 1 for character in text) / len(text)
    wrapper = textwrap.TextWrapper(int(letters / breadth), break_on_hyphens=False, break_long_words="$" not in text)
    return "\n".join(wrapper.fill(line) for line in text.split("\n"))


def fit(text: Text, points: float) -> None:
    """Wrap a text to a width in points, and find a font for its characters."""
    letters = max(10, int(points / (CHARACTER_WIDTH * float(text.get_fontsize()))))
    # In a legend, numbers follow a name after a colon, and can take a line of their own.
    name, colon, numbers = text.get_text().rpartition(": ")
    if colon and "$" in numbers.replace(r"\$", ""):
        text.set_text(f"{wrapped(name, letters)}:\n{numbers}")
    else:
        text.set_text(wrapped(text.get_text(), letters))
    cover(text)


def finish(ax: Axes, points: float | None = None) -> None:
    """Fit the title to a width in points, or to the axes, and find fonts for the user's words."""
    points = points or 72 * ax.bbox.width / ax.figure.dpi
    fit(ax.title, points)
    texts: list[Text] = [ax.xaxis.label, ax.yaxis.label, *ax.texts]
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "linear":
            texts += axis.get_ticklabels()
    for text in texts:
        cover(text)
