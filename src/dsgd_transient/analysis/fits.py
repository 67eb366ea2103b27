"""Power laws fitted to transient times. Cases without a measured K_T stay out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dsgd_transient.algorithms.algorithm import Order
from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.exponents import log_slope

SERIES = ["experiment", "algorithm", "engine"]
CASE = ["experiment", "algorithm", "topology", "n"]
TIMES = ["transient_time", "ci_low", "ci_high"]
READING = ["metric", "brackets"]
"""The last columns of every table of fits."""
Z95 = 1.959964


def with_interval(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def law(cases: pd.DataFrame) -> pd.Series:
    """n/gap²."""
    return cases.n / cases.gap**2


def has_several_sizes(planned: pd.DataFrame) -> bool:
    """Whether there will be something to fit on some topology."""
    return bool((planned.groupby([*SERIES, "topology"]).n.nunique() > 1).any())


def has_joint_fit(planned: pd.DataFrame) -> bool:
    series = planned.groupby(SERIES)
    return bool(((series.topology.nunique() > 1) & (series.n.nunique() > 1) & (series.size() > 3)).any())


def measured(cases: pd.DataFrame) -> pd.DataFrame:
    return cases[cases.status == "ok"]


def is_sampled(engines: pd.Series) -> pd.Series:
    return engines.isin([name for name, kind in ENGINES.items() if kind.sampled])


def is_exact(engines: pd.Series) -> pd.Series:
    return engines.isin([name for name, kind in ENGINES.items() if kind.exact])


def is_approximate(engines: pd.Series) -> pd.Series:
    """True of the closed form too, which is no engine."""
    return ~(is_sampled(engines) | is_exact(engines))


def log_error(cases: pd.DataFrame) -> pd.Series:
    """The standard error of ln K_T that each case's interval implies. Only sampling has one."""
    width = np.log(cases.ci_high.fillna(cases.transient_time * 10).clip(lower=0.5) / cases.ci_low.clip(lower=0.5))
    return (width / (2 * Z95)).where(is_sampled(cases.engine), 0.0)


def regress(response: Any, errors: Any, *predictors: Any) -> np.ndarray | None:
    """Least squares with an intercept. Each row is a coefficient and its brackets; None if they are not determined.

    The brackets are the wider of two 95% intervals: Student's, from the scatter about the fit, and that from the
    points' own errors. For points without errors they only say how far the points are from a power law.
    """
    design = np.column_stack([np.ones(len(response)), *predictors])
    if len(design) < design.shape[1] or np.linalg.matrix_rank(design, tol=1e-6) < design.shape[1]:
        return None
    solver, freedom = np.linalg.pinv(design), design.shape[0] - design.shape[1]
    coefficients = solver @ response
    reach = Z95 * np.sqrt(solver**2 @ np.square(errors))
    if freedom:
        scatter = np.linalg.norm(response - design @ coefficients) / freedom**0.5
        reach = np.maximum(reach, stdtrit(freedom, 0.975) * scatter * np.linalg.norm(solver, axis=1))
    elif not reach.any():
        reach = reach * np.nan
    return np.column_stack([coefficients, coefficients - reach, coefficients + reach])


def among(cases: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Whether each case is one of `others` too, whatever the engine."""
    return pd.MultiIndex.from_frame(cases[CASE]).isin(pd.MultiIndex.from_frame(others[CASE]))


def groups(cases: pd.DataFrame, keys: list[str]) -> Iterator[tuple[Any, np.recarray]]:
    """The measured cases of each group, as records: a frame for each would cost far more than its fit."""
    cases = measured(cases)
    points = cases.assign(
        log_time=np.log(cases.transient_time),
        log_law=np.log(law(cases)),
        error=log_error(cases),
        sampled=is_sampled(cases.engine),
        simulated=among(cases, cases[is_sampled(cases.engine)]),
        large=cases.n >= cases.groupby([*SERIES, "topology"]).n.transform("median"),
    ).to_records(index=False)
    members = cases.groupby(keys).indices
    return ((key, points[members[key]]) for key in sorted(members, key=lambda key: members[key][0]))


def reading(points: np.recarray) -> list[str]:
    """What a fit is of, and what its brackets mean."""
    return [points.metric[0], "95% interval" if points.sampled[0] else "scatter"]


def ratios(cases: pd.DataFrame) -> pd.DataFrame:
    """For each topology with several sizes, the range of K_T·gap²/n, and its value at the largest n."""
    cases = measured(cases).assign(ratio=lambda table: table.transient_time / law(table))
    keys = [*SERIES, "topology"]
    by_size = cases.sort_values("n", kind="stable").groupby(keys, as_index=False)
    table = by_size.agg(
        least_n=("n", "first"),
        greatest_n=("n", "last"),
        least_ratio=("ratio", "min"),
        greatest_ratio=("ratio", "max"),
        last_ratio=("ratio", "last"),
        metric=("metric", "first"),
    )
    return cases[keys].drop_duplicates().merge(table[table.least_n < table.greatest_n])


def fits(cases: pd.DataFrame) -> pd.DataFrame:
    """For each topology, the slope of ln K_T against ln n/gap², and the constant at slope 1."""
    rows = []
    for key, group in groups(cases, [*SERIES, "topology"]):
        line = regress(group.log_time, group.error, group.log_law)
        level = regress(group.log_time - group.log_law, group.error)
        if line is not None and level is not None:
            constant, *interval = np.exp(level[0])
            rows.append([*key, *line[1], constant, len(group), *interval, *reading(group)])
    columns = [*with_interval("slope"), "constant", "points", "constant_low", "constant_high"]
    return pd.DataFrame(rows, columns=[*SERIES, "topology", *columns, *READING])


def joint_fits(cases: pd.DataFrame) -> pd.DataFrame:
    """K_T = constant·n^a/gap^b across topologies.

    O(·) lets the constant depend on the family. With one constant for all, any such difference leaks into a and b;
    with one for each, they rest only on how the gap shrinks at a different rate in each family.
    """
    rows = []
    for key, group in groups(cases, SERIES):
        for sizes, part in ranges_of_sizes(group):
            families = [part.topology == name for name in np.unique(part.topology)[1:]]
            for constants, levels in (("one", []), ("per topology", families)):
                if not families or len(part) <= 3 + len(levels):
                    continue
                plane = regress(part.log_time, part.error, np.log(part.n), -np.log(part.gap), *levels)
                if plane is not None:
                    decades = np.ptp(part.log_law) / np.log(10)
                    rows.append([*key, sizes, constants, *plane[1], *plane[2], decades, len(part), *reading(part)])
    exponents = [*with_interval("n_exponent"), *with_interval("gap_exponent")]
    return pd.DataFrame(rows, columns=[*SERIES, "sizes", "constants", *exponents, "decades", "points", *READING])


def ranges_of_sizes(points: np.recarray) -> Iterator[tuple[str, np.recarray]]:
    """All sizes; the larger half of each topology's; and, for computed values, those that were simulated too."""
    yield "all", points
    if not points.large.all():
        yield "large", points[points.large]
    if points.simulated.any() and not points.sampled.any():
        yield "simulated", points[points.simulated]


def headline(joint: pd.DataFrame) -> pd.DataFrame:
    """The simulation's plain fit, and the computed one on the same sizes; then computed fits on the largest sizes."""
    sampled, plain = is_sampled(joint.engine), joint.constants == "one"
    own = joint.sizes.where(joint.sizes != "simulated")
    largest = joint.sizes == own.groupby([joint[column] for column in SERIES]).transform("last")
    small = plain & (joint.sizes == np.where(sampled, "all", "simulated"))
    chosen = pd.concat([joint[small], joint[largest & ~sampled]])
    return joint[SERIES[:2]].drop_duplicates().merge(chosen)


def orders(cases: pd.DataFrame) -> pd.DataFrame:
    """The power of n in K_T on each topology, beside the power in a built-in algorithm's published order."""
    rows = []
    for key, group in groups(cases, [*SERIES, "topology"]):
        line = regress(group.log_time, group.error, np.log(group.n))
        if line is not None:
            rows.append([*key, *line[1], published_power(group), len(group), *reading(group)])
    return pd.DataFrame(rows, columns=[*SERIES, "topology", *with_interval("order"), "published", "points", *READING])


def published_power(series: np.recarray) -> float:
    """Over the same sizes. A user's algorithm has none, whatever its name."""
    first = series[0]
    order = ALGORITHMS[first.algorithm_name].published if first.builtin else None
    return power_of_n(order, series) if order else np.nan


def power_of_n(order: Order, series: pd.DataFrame | np.recarray) -> float:
    """The slope of ln(n^a/gap^b) against ln n, over the networks of a series."""
    return order.agents + order.gap * log_slope(series.n, 1 / series.gap)
