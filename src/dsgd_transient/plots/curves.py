"""Which error curves to draw, and the part of them that logarithmic axes can show."""

from typing import Any

import pandas as pd

from dsgd_transient.plots.view import View

METHOD = ["experiment", "algorithm", "topology"]


def showcases(view: View) -> View:
    """For each experiment and topology, the largest network that every algorithm ran on; a simulated one if any is.

    Each algorithm keeps one engine's case there, the simulation's if it has one.
    """
    network = ["experiment", "topology", "n"]
    cases = view.cases[view.cases.status != "out_of_range"]
    together = cases.groupby(network)
    ranked = cases.assign(methods=together.algorithm.transform("nunique"), followed=together.sampled.transform("any"))
    ranked = ranked.sort_values(["methods", "followed", "n", "sampled", "exact"], kind="stable")
    return view.showing(ranked.groupby(METHOD).tail(1).sort_index())


def curves_of(view: View, case: Any) -> pd.DataFrame:
    """By step, up to the experiment's horizon if it has one."""
    curves = view.results.curves(case)
    shown = curves[(curves.index > 0) & ~(curves.index > case.horizon)]
    return shown.where((shown > 1e-100) & (shown < 1e100))


def line_style(case: Any) -> Any:
    """Approximate curves are dashed."""
    return "-" if case.exact or case.sampled else (0, (3, 1.5))


def marked(label: str, case: Any) -> str:
    return label if case.exact or case.sampled else f"{label} ({case.adjective})"
