"""The measurement, from Python. The keywords are the config's keys, with the same values."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike
from pydantic import Field

from dsgd_transient.algorithms.catalogue import ALGORITHMS, as_algorithm
from dsgd_transient.engines.catalogue import AUTO, ENGINES, engine_named
from dsgd_transient.engines.choice import chosen_engine, suited_engine
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.errors import InputError
from dsgd_transient.networks.building import as_network
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.catalogue import AnyProblem
from dsgd_transient.problems.instance import Problem
from dsgd_transient.progress import Execution, Progress
from dsgd_transient.settings import Model, Settings, Whole, documented, validated
from dsgd_transient.steps import Step
from dsgd_transient.theory.closed_form import predicted, unreliable
from dsgd_transient.trials.curves import log_grid
from dsgd_transient.trials.estimates import MAX_RUNS, MAX_STEPS, Goal
from dsgd_transient.trials.metrics import METRICS
from dsgd_transient.trials.trial import Conditions, Trial
from dsgd_transient.tuning.answer import Answer, answer

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from networkx import Graph

ProblemLike: TypeAlias = Problem | Mapping[str, Any]
NetworkLike: TypeAlias = "Network | Graph | ArrayLike | os.PathLike[str] | Mapping[str, Any]"
AlgorithmLike: TypeAlias = str | Callable[..., Any] | Mapping[str, Any]
StepLike: TypeAlias = float | Step | Mapping[str, Any] | None

PROBLEM_AND_NETWORK = """
    problem : Quadratic, Ridge, Logistic, Softmax, LeastSquares, function or dict
        A function returns an `Instance`. A dictionary has the keys of the config.
    network : Network, networkx graph, array, path or dict
        Anything that `dsgd_transient.network` takes.
"""
ALGORITHM = f"""
    algorithm : str, function or dict
        A built-in name, an update rule, or either as `name` beside its constants. The built-in ones are
        {", ".join(ALGORITHMS)}; docs/algorithms.md has their equations.
"""
METRIC_CHOICES = "".join(f'\n        "{name}": the {metric.words}.' for name, metric in METRICS.items())
CONDITIONS = f"""
    step : float, Step or dict, optional
        A number is a constant step, and {{"constant": "tuned"}} gives each method its own best one. Each problem has a
        default of the form scale/(k + offset).
    metric : str
        The error that is compared.{METRIC_CHOICES}
    batch : int
        The samples in each gradient, for both methods.
    local_steps : int
        The steps for each exchange.
    link_failure : float
        The probability that a link is down in a step.
    gossip_rounds : int
        The rounds of mixing in each exchange.
    seed : int
        For the shuffles and the runs.
"""
EXECUTION = """
    threads : int, optional
        All cores by default. It changes no result.
    progress : bool
        Whether a call shows its cost and a bar after five seconds.
"""
SHARED = {"case": PROBLEM_AND_NETWORK, "algorithm": ALGORITHM, "conditions": CONDITIONS, "execution": EXECUTION}


@dataclass(frozen=True)
class TransientTime:
    """What `transient_time` found.

    Attributes
    ----------
    value, ci_low, ci_high : float
        K_T and its 95% interval. They are NaN unless `status` is "ok" or "no_transient".
    status : {"ok", "no_transient", "never", "not_reached", "diverged", "out_of_range"}
    note : str
        A sentence, where the number needs one.
    engine : str
        The one that gave the answer.
    step : float
        The constant or the scale of the algorithm's step. If it is tuned, it is the best for K_T steps.
    curves : DataFrame
        The errors by step, as `simulate` returns them. Approximate ones also have `simulated_dsgd_error` and
        `simulated_sgd_error`, for the early steps.

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> dt.transient_time(dt.Quadratic(), dt.network("ring", 8))
    TransientTime(value=1360, ci_low=1360, ci_high=1360, status='ok', note='', engine='exact')
    """

    value: float
    ci_low: float
    ci_high: float
    status: str
    note: str
    engine: str
    _answer: Answer = field(repr=False, compare=False)
    _label: str = field(repr=False, compare=False)

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self._answer.found.curves.frame(self._answer.columns)

    @property
    def step(self) -> float:
        return self._answer.trial.schedule.size

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw both errors against the steps, with K_T marked, on `ax` or on a new figure. Returns the axes."""

        from dsgd_transient.plots.single import transient_curves

        return transient_curves(self.curves, self._label, self.value, self._answer.trial.metric.words, ax)


class Subject(Settings):
    problem: AnyProblem


class Length(Settings):
    steps: float = Field(ge=1, le=1e40, multiple_of=1)
    runs: Whole = Field(ge=1, le=MAX_RUNS)


def settings_from(arguments: dict[str, Any], model: type[Model]) -> Model:
    """Validate those of a function's arguments that are the model's keys. None leaves a key at its default."""
    return validated(model, {key: arguments[key] for key in model.model_fields if arguments.get(key) is not None})


def trial_from(arguments: dict[str, Any]) -> Trial:
    problem, conditions = settings_from(arguments, Subject).problem, settings_from(arguments, Conditions)
    return Trial.of(problem, as_network(arguments["network"]), arguments["algorithm"], **dict(conditions))


@documented(**SHARED)
def transient_time(
    problem: ProblemLike,
    network: NetworkLike,
    *,
    algorithm: AlgorithmLike = "dsgd",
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
    precision: float | None = None,
    max_steps: int | None = None,
    horizon: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> TransientTime:
    """Measure K_T, the first step from which the algorithm's error stays within `threshold` times centralized SGD's.

    Parameters
    ----------
    {case}
    {algorithm}
    engine : {"auto", "simulation", "exact", "approximate"}
        "auto" is exact where that applies, or else a simulation if it is small, or else approximate. With `runs`,
        `precision` or `max_steps` it is a simulation.
    threshold : float
        The factor on SGD's error that counts as caught up.
    {conditions}
    runs : int, optional
        Of a simulation; 200 by default.
    precision : float, optional
        Add runs until the interval is within this share of the value.
    max_steps : int, optional
        Of a simulation; 10⁷ by default.
    horizon : int, optional
        Follow the curves to this step, even if K_T is known sooner.
    {execution}

    Returns
    -------
    TransientTime
        It equals the workflow's result for the same settings.

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> ring = dt.network("ring", n=10)
    >>> dt.transient_time(dt.Ridge(), ring, engine="exact").value
    1836
    >>> measured = dt.transient_time(dt.Ridge(), ring, engine="simulation")
    >>> measured.status, round(measured.value, -2)
    ('ok', 1800.0)
    """
    arguments = dict(locals())
    goal, execution = settings_from(arguments, Goal), settings_from(arguments, Execution)
    trial = trial_from(arguments)
    kind = chosen_engine(engine, trial, goal)
    with Progress.of_measurement(progress, kind.load(), trial, goal, execution.cores) as bar:
        result = answer(kind, trial, goal, Workspace(execution.cores, bar), automatic=engine == AUTO)
    found, label = result.found.estimate, as_algorithm(algorithm).label
    return TransientTime(found.value, found.low, found.high, found.status, found.note, result.kind.name, result, label)


@documented(**SHARED)
def simulate(
    problem: ProblemLike,
    network: NetworkLike,
    steps: float,
    runs: int = 200,
    seed: int = 0,
    *,
    algorithm: AlgorithmLike = "dsgd",
    engine: str = "simulation",
    step: StepLike = None,
    metric: str = "agents",
    batch: int = 1,
    local_steps: int = 1,
    link_failure: float = 0.0,
    gossip_rounds: int = 1,
    threads: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run an algorithm beside centralized SGD, and return their mean errors on a logarithmic grid of steps.

    Parameters
    ----------
    {case}
    steps : int
    runs : int
        Only the simulation uses it.
    {algorithm}
    engine : {"simulation", "exact", "approximate"}
    {conditions}
    {execution}

    Returns
    -------
    DataFrame
        By `step`, at 32 steps for each doubling; `.asof(k)` finds the one before k. `dsgd_error` is the algorithm's
        error in the metric, whichever the algorithm, and `sgd_error` is SGD's. `mean_error` is ‖x̄ − x*‖², of the
        agents' average, and `consensus_error` is Σ‖x_i − x̄‖².

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> curves = dt.simulate(dt.Ridge(), dt.network("ring", n=10), steps=10_000, runs=64)
    >>> float(round(curves.dsgd_error[10_000] / curves.sgd_error[10_000], 1))
    1.2
    """
    arguments = dict(locals())
    length, execution = settings_from(arguments, Length), settings_from(arguments, Execution)
    chosen, trial = engine_named(engine), trial_from(arguments)
    if ENGINES[engine].sampled and length.steps > MAX_STEPS:
        raise InputError(f"a simulation takes at most {MAX_STEPS:.0e} steps. Use fewer, or another engine")
    if trial.tuned:
        raise InputError("a step is tuned for a number of steps or an error. Use compare, with a budget or a target")
    chosen.require(trial)
    recorded_steps = log_grid(length.steps, trial.network.mixing.period)
    with Progress(progress, lambda: length.steps * ENGINES[engine].sampled) as bar:
        return chosen.curves(trial, recorded_steps, length.runs, Workspace(execution.cores, bar)).frame()


@documented(**SHARED)
def predict(
    problem: ProblemLike,
    network: NetworkLike,
    *,
    algorithm: AlgorithmLike = "dsgd",
    threshold: float = 2.0,
    step: StepLike = None,
    metric: str = "agents",
    batch: int = 1,
    local_steps: int = 1,
    link_failure: float = 0.0,
    gossip_rounds: int = 1,
    seed: int = 0,
) -> float:
    """A linear algorithm's K_T from the closed form, within 20%.

    Parameters
    ----------
    {case}
    {algorithm}
    threshold : float
        The factor on SGD's error that counts as caught up.
    {conditions}

    Returns
    -------
    float

    Raises
    ------
    InputError
        Where the closed form does not apply, or is only a guide. The message names the engine to use.

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> f"{dt.predict(dt.Quadratic(), dt.network('ring', n=10_000)):.3g}"
    '5.13e+18'
    """
    arguments = dict(locals())
    threshold, trial = settings_from(arguments, Goal).threshold, trial_from(arguments)
    prediction = predicted(trial, threshold)
    if prediction is None:
        cause = (
            "needs a linear algorithm that catches up with SGD, a fixed symmetric network, a problem with known "
            "Hessians and some noise, and a given, shrinking step with scale·μ above ½"
        )
    elif neglected := unreliable(trial, threshold, prediction):
        cause = f"may be off by more than 20% here, since {neglected}"
    else:
        return prediction.total
    raise InputError(f'the closed form {cause}. Use transient_time with engine="{suited_engine(trial).name}"')
