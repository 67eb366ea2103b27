"""Transient times set beside the closed form, a varied setting, or those of other networks."""

import numpy as np
import pandas as pd

from dsgd_transient.analysis.agreement import APPROXIMATION
from dsgd_transient.analysis.fits import CASE, TIMES, among, is_approximate, is_exact, is_sampled, measured

CONTEST = ["experiment", "algorithm", "n", "targets"]
"""The networks that share these are ranked together."""
WORST_CASE, OWN_DATA = "worst case", "own data"
ROUNDING = 1e-9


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


def topologies(cases: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    """Networks of one size, quickest first. Those that cannot be told apart share a `rank`."""
    rivals = cases[cases.ranked].assign(targets=lambda table: np.where(table.placement == "slowest", WORST_CASE, ""))
    if len(peers):
        # A network that has peers stands among them already, once in each comparison.
        rivals = pd.concat([rivals[~among(rivals, peers)], peers], ignore_index=True)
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
