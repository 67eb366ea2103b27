"""Whether two engines give one answer for the same case."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dsgd_transient.analysis.fits import CASE, TIMES, is_approximate, is_exact, is_sampled, log_error

FALSE_ALARM = 0.001
"""The chance that sampling alone puts any case of a table in disagreement."""
APPROXIMATION = 0.05
"""An approximate value is promised to be within this share of the truth."""
UNDECIDED = ["not_reached", "out_of_range"]
"""These statuses claim nothing of K_T, so they neither agree nor disagree."""
COLUMNS = [*CASE, *TIMES, "exact", "z", "agrees", "engine", "status"]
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
