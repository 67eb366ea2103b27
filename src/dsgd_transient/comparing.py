"""Several algorithms on one problem and network, from Python: a sweep of one experiment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from dsgd_transient.analysis.comparisons import OUTCOMES, methods
from dsgd_transient.analysis.results import Results
from dsgd_transient.api import SHARED, AlgorithmLike, NetworkLike, ProblemLike, StepLike, settings_from
from dsgd_transient.errors import InputError
from dsgd_transient.networks.building import as_network
from dsgd_transient.pipeline.config import Experiment, as_given
from dsgd_transient.pipeline.study import Study
from dsgd_transient.pipeline.sweep import results_of
from dsgd_transient.progress import Execution
from dsgd_transient.report.latex import comparison_latex
from dsgd_transient.settings import documented

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEADING = ["algorithm", "step", "error", "error_low", "error_high", "steps_to_target", "bits_to_target"]


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found.

    Attributes
    ----------
    table : DataFrame
        A row an algorithm, and one for centralized SGD: the `step` (its constant or scale), the `error` at the budget
        with its 95% interval, and `steps_to_target` and `bits_to_target`. Without a budget or a target it has each
        algorithm's `transient_time`.
    results : Results
        The same as a sweep's results, for `dt.plots` and for each case's curves.

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> result = dt.compare(dt.Ridge(), dt.network("ring", 8), ["dsgd", "edas"], step=0.01, budget=500)
    >>> result.table.algorithm.tolist()
    ['dsgd', 'edas', 'sgd']
    """

    results: Results

    def __repr__(self) -> str:
        return repr(self.table.dropna(axis=1, how="all").iloc[:, :7])

    @cached_property
    def _rows(self) -> pd.DataFrame:
        cases = self.results.cases
        if "comparison" in self.results.tables:
            return methods(cases).reset_index(drop=True)
        return cases.assign(step=cases.step_size, transient_time_low=cases.ci_low, transient_time_high=cases.ci_high)

    @property
    def table(self) -> pd.DataFrame:
        times = ["transient_time", "ci_low", "ci_high"] if "transient_time" in self._rows else []
        return self._rows[list(dict.fromkeys([*LEADING, *times, *OUTCOMES[1:], "engine", "status", "note"]))]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the errors against the steps, on `ax` or on a new figure that is 3.4 inches wide. Returns the axes."""
        from dsgd_transient import plots
        from dsgd_transient.plots.single import column_figure

        return column_figure(
            plots.comparison if "comparison" in self.results.tables else plots.errors, self.results, ax
        )

    def to_latex(self) -> str:
        """The table as a `tabular` for the package booktabs."""
        return comparison_latex(self._rows)


@documented(**SHARED)
def compare(
    problem: ProblemLike,
    network: NetworkLike,
    algorithms: Sequence[AlgorithmLike],
    *,
    budget: int | None = None,
    target: float | None = None,
    engine: str = "auto",
    threshold: float = 2.0,
    step: StepLike = None,
    metric: str = "agents",
    batch: int = 1,
    local_steps: int = 1,
    link_failure: float = 0.0,
    gossip_rounds: int = 1,
    seed: int = 0,
    runs: int | None = None,
    max_steps: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Compare algorithms and centralized SGD at a budget of steps, or to a target error; or else by their K_T.

    Parameters
    ----------
    {case}
    algorithms : list of str, function or dict
        As `algorithm` of `transient_time`. A dictionary may give one its own `step`, `local_steps` and `label`.
    budget : int, optional
        Take exactly this many steps, and compare the errors there.
    target : float, optional
        Count the steps, messages and bits to this error. A simulation looks no further than the budget.
    engine : {"auto", "simulation", "exact"}
        "auto" is exact where that applies, unless `runs` or `max_steps` is given.
    threshold : float
        For K_T: the factor on SGD's error that counts as caught up.
    {conditions}
    runs : int, optional
        Of a simulation; 200 by default.
    max_steps : int, optional
        Of a simulation without a budget; 10⁷ by default.
    {execution}

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> problem, ring = dt.Quadratic(placement="ordered", start=1), dt.network("ring", 16)
    >>> result = dt.compare(problem, ring, ["dsgd", "dsgt"], step={"constant": "tuned"}, target=1e-4, engine="exact")
    >>> result.table.steps_to_target.round(-2).tolist()
    [13000.0, 2200.0, 2000.0]
    """
    arguments = dict(locals())
    experiment = {key: arguments[key] for key in Experiment.model_fields if arguments.get(key) is not None}
    experiment |= {"name": "comparison", "networks": [as_network(network)], "engines": [engine]}
    experiment["algorithms"] = list(algorithms) if isinstance(algorithms, list | tuple) else [algorithms]
    try:
        study = Study(as_given({"experiments": [experiment]}), Path.cwd(), adds_references=False)
        return Comparison(results_of(study, settings_from(arguments, Execution)))
    except InputError as error:
        raise InputError(str(error).replace("experiments[0].", "").removeprefix("comparison: ")) from None
