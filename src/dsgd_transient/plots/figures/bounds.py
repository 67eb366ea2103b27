"""The lecture notes' bounds over the true U and V."""

from matplotlib.axes import Axes

from dsgd_transient.plots.axes import label_axes
from dsgd_transient.plots.looks import COLOURS
from dsgd_transient.plots.view import Panel, Panelling, View, plot

AXES = {"U": "mean_error", "V": "consensus_error"}


@plot(names_metric=False)
def bounds(view: View, ax: Axes) -> None:
    """The bounds on U, the squared error of the agents' average, over its exact value. It needs `claims: true`."""
    draw_bounds(view, ax, "U")


@plot(names_metric=False)
def disagreement_bounds(view: View, ax: Axes) -> None:
    """The same for the disagreement V."""
    draw_bounds(view, ax, "V")


def draw_bounds(view: View, ax: Axes, quantity: str) -> None:
    curves = view.table("bounds").query("step > 0")
    colours = dict(zip(curves.series.unique(), ["black", *COLOURS], strict=False))
    for name, curve in curves[curves.quantity == quantity].groupby("series", sort=False):
        look = {"linewidth": 1.4} if name == "exact" else {"linewidth": 0.9, "linestyle": "--"}
        ax.plot(curve.step, curve.value, color=colours[name], label=view.words.name(str(name), str(name)), **look)
    label_axes(ax, view.words.axis("step"), view.words.axis(AXES[quantity]))


def layout(view: View, kind: str) -> Panelling:
    return Panelling([Panel(bounds, view), Panel(disagreement_bounds, view)], height=2.4)
