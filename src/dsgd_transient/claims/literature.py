"""Each published order of the transient time, beside the one that is measured here."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dsgd_transient.analysis.fits import TIMES, Z95, log_error, power_of_n
from dsgd_transient.claims.published import PUBLISHED, Progression, PublishedClaim
from dsgd_transient.engines.choice import suited_engine
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.exponents import LITERATURE_TOLERANCE, compare_exponent, slope_weights
from dsgd_transient.networks.building import network
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.trial import Trial
from dsgd_transient.tuning.answer import answer

VERDICTS = {"below": "slack", "equal": "attained", "above": "exceeded"}
GOAL = Goal(runs=128)


def frames() -> dict[str, pd.DataFrame]:
    pairs = [(claim, progression) for claim in PUBLISHED for progression in claim.progressions]
    times = [pd.DataFrame(transient_times(claim, progression)) for claim, progression in pairs]
    rows = [judged(claim, progression, series) for (claim, progression), series in zip(pairs, times, strict=True)]
    return {"literature": pd.DataFrame(rows), "literature_times": pd.concat(times, ignore_index=True)}


def transient_times(claim: PublishedClaim, progression: Progression) -> Iterator[dict[str, object]]:
    """K_T at each size, in a tuned claim's own step and metric, and otherwise in this project's defaults."""
    for n in progression.sizes:
        built = network(progression.topology, n, weights=progression.weights)
        trial = Trial.of(
            claim.problem(built),
            built,
            {"name": claim.algorithm, **claim.constants},
            local_steps=progression.local_steps(n),
            **({"step": {"constant": "tuned"}, "metric": "objective"} if claim.tuned else {}),
        )
        engine = suited_engine(trial)
        estimate = answer(engine, trial, GOAL, Workspace()).found.estimate
        yield {
            "method": claim.method,
            "topology": progression.topology,
            "n": n,
            "gap": trial.network.gap,
            "engine": engine.name,
            **dict(zip(TIMES, map(float, (estimate.value, estimate.low, estimate.high)), strict=True)),
            "status": estimate.status,
            "metric": trial.metric.name,
        }


def judged(claim: PublishedClaim, progression: Progression, series: pd.DataFrame) -> dict[str, object]:
    """Both orders are slopes against ln n over the same sizes, the claim's with each network's true gap."""
    if not series.status.isin(["ok", "no_transient"]).all():
        raise RuntimeError(f"{claim.method} on {progression.topology} has no order: its cases are {set(series.status)}")
    claimed, (measured, reach) = power_of_n(claim.order, series), measured_power(series, claim.tuned)
    found = verdict(claim, claimed, measured)
    ends = {verdict(claim, claimed, measured - reach), verdict(claim, claimed, measured + reach)} - {found}
    note = f"its interval also allows {' or '.join(sorted(ends))}" if ends else ""
    if vanished := series.n[series.transient_time == 0].tolist():
        measured, note = np.nan, f"there is no transient with n = {', '.join(map(str, vanished))}, and so no order"
        found = "slack" if vanished[-1] == progression.sizes[-1] else "not_comparable"
    return {
        "method": claim.method,
        "source": f"arXiv {claim.arxiv}",
        "topology": progression.topology,
        "claimed_order": claimed,
        "measured_order": measured,
        "verdict": found,
        "claim": claim.claim,
        "same_setup": claim.same_setup,
        "difference": claim.difference,
        "read": claim.read,
        "instance": ", ".join(filter(None, [claim.instance, progression.words])),
        "sizes": f"{progression.sizes[0]} to {progression.sizes[-1]}",
        "metric": series.metric.iloc[0],
        "engine": series.engine.iloc[0],
        "measured_order_low": measured - reach,
        "measured_order_high": measured + reach,
        "note": note,
    }


def measured_power(series: pd.DataFrame, tuned: bool) -> tuple[float, float]:
    """The slope over these very sizes, and half its 95% interval. Only sampling makes it uncertain.

    A constant step leaves an error of order ln K/K where a shrinking one leaves 1/K. Claims for such a step hold up to
    that logarithm, so it is divided out.
    """
    weights, times = slope_weights(series.n), series.transient_time.clip(lower=1)
    times = times / np.log(times.clip(lower=np.e)) if tuned else times
    return weights @ np.log(times), Z95 * float(np.linalg.norm(weights * log_error(series)))


def verdict(claim: PublishedClaim, claimed: float, measured: float) -> str:
    """A higher order refutes a claim only in the claim's own set-up."""
    found = VERDICTS[compare_exponent(measured, claimed, LITERATURE_TOLERANCE)]
    return "not_comparable" if found == "exceeded" and claim.same_setup != "yes" else found
