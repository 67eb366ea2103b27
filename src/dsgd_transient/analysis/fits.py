"""Power laws fitted to transient times. Cases without a measured K_T stay out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dsgd_transient.algorithms.catalogue import ALGORITHMS

SERIES = ["experiment", "algorithm", "engine"]
CASE = ["experiment", "algorithm", "topology", "n"]
TIMES = ["transient_time", "ci_low", "ci_high"]
PUBLISHED_GAP_EXPONENTS = {name: each.published.gap for name, each in ALGORITHMS.items() if each.published}
Z95 = 1.959964


def with_interval(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def law(cases: pd.DataFrame) -> pd.Series:
    """n/gap²."""
    return cases.n / cases.gap**2


def measured(cases: pd.DataFrame) -> pd.DataFrame:
    return cases[cases.status == "ok"]


def log_error(cases: pd.DataFrame) -> pd.Series:
    """The standard error of ln K_T that each case's interval implies."""
    return np.log(cases.ci_high.fillna(cases.transient_time * 10) / cases.ci_low.clip(lower=0.5)) / (2 * Z95)


def regress(response: Any, errors: Any, *predictors: Any) -> np.ndarray | None:
    """Least squares with an intercept. Each row is a coefficient and its 95% interval; None if they are not determined.

    The interval is the wider of two: Student's, from the scatter about the fit, and that from the points' own errors.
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


def groups(cases: pd.DataFrame, keys: list[str]) -> Iterator[tuple[Any, pd.DataFrame]]:
    return iter(measured(cases).groupby(keys, sort=False))


def fits(cases: pd.DataFrame) -> pd.DataFrame:
    """For each topology, the slope of ln K_T against ln n/gap², and the constant at slope 1."""
    rows = []
    for key, group in groups(cases, [*SERIES, "topology"]):
        times, errors, scale = np.log(group.transient_time), log_error(group), np.log(law(group))
        line, level = regress(times, errors, scale), regress(times - scale, errors)
        if line is not None and level is not None:
            constant, *interval = np.exp(level[0])
            rows.append([*key, *line[1], constant, len(group), *interval])
    columns = [*SERIES, "topology", *with_interval("slope"), "constant", "points", "constant_low", "constant_high"]
    return pd.DataFrame(rows, columns=columns)


def joint_fits(cases: pd.DataFrame) -> pd.DataFrame:
    """K_T = constant·n^a/gap^b across topologies, on all sizes and on the larger half of each topology's sizes.

    O(·) lets the constant depend on the family. With one constant for all, any such difference leaks into a and b;
    with one for each, they rest only on how the gap shrinks at a different rate in each family.
    """
    rows = []
    for key, group in groups(cases, SERIES):
        larger = group[group.n >= group.groupby("topology").n.transform("median")]
        for sizes, part in [("all", group), ("large", larger)][: 1 + (len(larger) < len(group))]:
            levels = pd.get_dummies(part.topology, drop_first=True, dtype=float).to_numpy().T
            for constants, extra in (("one", []), ("per topology", levels)):
                if len(levels) and len(part) > 3 + len(extra):
                    predictors = np.log(part.n), -np.log(part.gap), *extra
                    if (plane := regress(np.log(part.transient_time), log_error(part), *predictors)) is not None:
                        decades = np.ptp(np.log10(law(part)))
                        rows.append([*key, sizes, constants, *plane[1], *plane[2], decades, len(part)])
    exponents = [*with_interval("n_exponent"), *with_interval("gap_exponent")]
    return pd.DataFrame(rows, columns=[*SERIES, "sizes", "constants", *exponents, "decades", "points"])


def orders(cases: pd.DataFrame) -> pd.DataFrame:
    """The power of n in K_T on each topology, beside the power in the published upper bound over the same sizes."""
    rows = []
    for key, group in groups(cases, [*SERIES, "topology"]):
        size = np.log(group.n)
        if (line := regress(np.log(group.transient_time), log_error(group), size)) is not None:
            published = 1 + PUBLISHED_GAP_EXPONENTS.get(key[1], np.nan) * np.polyfit(size, -np.log(group.gap), 1)[0]
            rows.append([*key, *line[1], published, len(group)])
    return pd.DataFrame(rows, columns=[*SERIES, "topology", *with_interval("order"), "published", "points"])
