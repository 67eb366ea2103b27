"""Transient times set beside those of another engine, the closed form, a varied setting, or other networks."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dsgd_transient.analysis.fits import (
    CASE,
    TIMES,
    among,
    is_approximate,
    is_exact,
    is_sampled,
    log_error,
    measured,
    with_interval,
)

FALSE_ALARM = 0.001
"""The chance that sampling alone puts any case of a table in disagreement."""
APPROXIMATION = 0.05
"""An approximate value is promised to be within this share of the truth."""
UNDECIDED = ["not_reached", "out_of_range"]
"""These statuses claim nothing of K_T, so they neither agree nor disagree."""
COLUMNS = [*CASE, *TIMES, "exact", "z", "agrees", "engine", "status"]

CONTEST = ["experiment", "algorithm", "n", "targets"]
"""The networks that share these are ranked together."""
WORST_CASE, OWN_DATA = "worst case", "own data"
ROUNDING = 1e-9
SGD = "sgd"
"""The `algorithm` of centralized SGD's rows."""
OUTCOMES = [
    "step_size",
    *with_interval("error"),
    *with_interval("steps_to_target"),
    "messages_to_target",
    "bits_to_target",
]


COLUMNS += ["against", "against_status", "against_time", "ratio", "metric"]


def agreement(cases: pd.DataFrame) -> pd.DataFrame:
    """Each simulated K_T against each computed one, and each approximate K_T against the exact one.

    `z` is their distance in the simulation's standard errors. A pair with different statuses is kept, and disagrees.
    """
    pairs = paired(cases)
    # Counting steps from 1 gives K_T = 0 a logarithm, and no estimate is sharper than half a step.
    shifted = (pairs[TIMES] + 1).assign(engine=pairs.engine)
    distance = np.log(shifted.transient_time / (pairs.against_time + 1))
    error = np.maximum(log_error(shifted), 0.5 / shifted.transient_time)
    limit = -ndtri(FALSE_ALARM / (2 * max(len(pairs), 1)))
    allowance = np.log1p(APPROXIMATION) * (is_approximate(pairs.engine) | is_approximate(pairs.against))
    close = distance.abs() <= allowance + limit * error
    agrees = close.where(distance.notna(), pairs.status == pairs.against_status).astype("boolean")
    return pairs.assign(
        exact=pairs.against_time.where(is_exact(pairs.against)),
        z=(distance / error).where(is_sampled(pairs.engine)),
        agrees=agrees.mask(pairs.status.isin(UNDECIDED) | pairs.against_status.isin(UNDECIDED)),
        ratio=pairs.transient_time / pairs.against_time.where(pairs.against_time > 0),
    )[COLUMNS]


def covered(pairs: pd.DataFrame) -> int:
    """How many of the computed values lie in the simulation's interval."""
    return int(pairs.against_time.between(pairs.ci_low, pairs.ci_high.fillna(np.inf)).sum())


def paired(cases: pd.DataFrame) -> pd.DataFrame:
    names = {"engine": "against", "status": "against_status", "transient_time": "against_time"}
    computed = cases[~is_sampled(cases.engine)].rename(columns=names)[[*CASE, *names.values()]]
    pairs = cases[~is_exact(cases.engine)].merge(computed, on=CASE)
    return pairs[pairs.engine != pairs.against]


def prediction(cases: pd.DataFrame) -> pd.DataFrame:
    """Each measured K_T against the closed form, and the form's three parts."""
    known = measured(cases)[lambda table: table.predicted > ROUNDING]
    columns = [*CASE, "engine", *TIMES, "predicted", "ratio", "from_heterogeneity", "from_hessians", "from_noise"]
    return known.assign(ratio=known.transient_time / known.predicted)[[*columns, "metric"]]


def sensitivity(cases: pd.DataFrame) -> pd.DataFrame:
    """K_T against each setting that was varied over numbers. For `curvatures` the level is L/μ."""
    columns = ["study", "varied", "level", *CASE[1:], "engine", *TIMES, "predicted", "status", "setting", "metric"]
    return cases.dropna(subset="level").rename(columns={"entry": "study"})[columns]


def most_trusted(cases: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Of the rows that share `keys`, one with a value: exact, or else simulated, or else approximate."""
    doubt = 4 * cases.transient_time.isna() - 2 * is_exact(cases.engine) - is_sampled(cases.engine)
    return cases[cases.index.isin(cases.loc[doubt.sort_values(kind="stable").index].drop_duplicates(keys).index)]


def topologies(cases: pd.DataFrame, references: pd.DataFrame) -> pd.DataFrame:
    """Networks of one size, quickest first. Those that cannot be told apart share a `rank`."""
    rivals = cases[cases.ranked].assign(targets=lambda table: np.where(table.placement == "slowest", WORST_CASE, ""))
    if len(references):
        # A network that has references stands among them already, once in each comparison.
        rivals = pd.concat([rivals[~among(rivals, references)], references], ignore_index=True)
    table = most_trusted(rivals, [*CASE, "targets"])
    table = table.assign(role=np.where(among(table, cases), "measured", "peer"))
    table["rank"] = ranks(table.dropna(subset="transient_time"))
    columns = [*CASE, "role", "engine", "gap", "messages", *TIMES, "targets", "rank", "status", "metric", "bits"]
    table = table.sort_values([*CONTEST, "rank", "transient_time", "topology"]).astype({"n": int, "rank": "Int64"})
    return table[[*columns, "topology_label", "family"]]


def ranks(table: pd.DataFrame) -> pd.Series:
    """One more than the number of networks in quicker groups. Ranges that overlap join their networks in one group."""
    times, sampled = table.transient_time, is_sampled(table.engine)
    margin = np.where(is_approximate(table.engine), APPROXIMATION, ROUNDING)
    ranges = pd.DataFrame(
        {
            "contest": table.groupby(CONTEST).ngroup(),
            "low": table.ci_low.where(sampled, times * (1 - margin)),
            "high": table.ci_high.fillna(np.inf).where(sampled, times * (1 + margin)),
        }
    ).sort_values("low", kind="stable")
    reached = ranges.groupby("contest").high.cummax()
    opens_group = ranges.low > reached.groupby(ranges.contest).shift(fill_value=-np.inf)
    return opens_group.groupby(ranges.contest).cumsum().groupby(ranges.contest).rank(method="min")


def timed(cases: pd.DataFrame) -> pd.DataFrame:
    """The cases whose answer is a transient time. The others have a budget or a target."""
    return cases[cases.budget.isna() & cases.target.isna()]


def compared(cases: pd.DataFrame) -> pd.DataFrame:
    return cases[cases.budget.notna() | cases.target.notna()]


def with_centralized(cases: pd.DataFrame) -> pd.DataFrame:
    """After each setting's algorithms, a row for centralized SGD, from the columns `sgd_…` that they all have."""
    setting = ["experiment", "topology", "n"]
    cases = cases.assign(setting_number=cases.groupby(setting, sort=False).ngroup())
    own_columns = {name: lambda sgd, name=name: sgd[f"sgd_{name}"] for name in [*OUTCOMES, "status", "note"]}
    names = dict.fromkeys(["algorithm", "algorithm_entry", "algorithm_name"], SGD)
    labels = dict.fromkeys(["algorithm_label", "algorithm_series"], "centralized SGD")
    # Where the engines were chosen automatically, SGD is listed once: exactly, if any algorithm was.
    by_trust = cases.sort_values("engine", key=is_exact, ascending=False, kind="stable")
    sgd = by_trust.drop_duplicates(setting).assign(**own_columns, **names, **labels)
    return pd.concat([cases, sgd], ignore_index=True).sort_values("setting_number", kind="stable")


def methods(cases: pd.DataFrame) -> pd.DataFrame:
    """Each method's step, its error at the budget, and its cost to the target. `step` is the constant or the scale."""
    table = with_centralized(compared(cases)).drop(columns="step").rename(columns={"step_size": "step"})
    columns = [*CASE, "engine", "step", *OUTCOMES[1:], "budget", "target", "tuned", "status", "note", "metric"]
    return table[[*columns, "entry", "varied", "setting", "algorithm_series", "topology_label"]]
