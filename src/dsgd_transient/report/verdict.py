"""The verdict that opens the README and closes the article's first part."""

from typing import NamedTuple

from dsgd_transient.analysis.verdict import BOUNDED, ENOUGH_DECADES, Replication, decades
from dsgd_transient.engines.catalogue import ENGINES

LEADS = {
    "replicates": "The claim replicates",
    "does not replicate": "The claim does not replicate",
    "undecided": "The claim is not decided",
}


class Verdict(NamedTuple):
    lead: str
    text: str
    """It goes on from the lead's sentence."""


def verdict(test: Replication | None) -> Verdict:
    if test is None:
        return Verdict(LEADS["undecided"], "by these results, which do not meet the test's conditions.")
    series, (covered, simulated) = test.series, test.coverage
    sentences = [
        "on a hard instance of our own; the paper's body was not consulted, only its abstract and notes on it.",
        "The claim is that decentralized SGD needs K_T = Θ(n/gap²) steps, at worst, to come within a fixed factor "
        f"(here {series.threshold.iloc[0]:g}) of centralized SGD's error. There are n agents, and the gap, 1 − ρ_w, "
        "says how fast their network averages.",
        f"On {series.topology.nunique()} topologies with {series.n.min():,} to {series.n.max():,} agents, K_T·gap²/n "
        f"lies between {test.ratio.min():#.3g} and {test.ratio.max():#.3g} while n/gap² spans {decades(series):.1f} "
        f"decades. The fitted exponents of n and 1/gap are {test.fit.n_exponent:z.2f} and "
        f"{test.fit.gap_exponent:z.2f}, against the claimed 1 and 2.",
        f"These transient times are {ENGINES[test.fit.engine].adjective}.",
        f"Simulation's 95% interval covers the exact value on {covered} of {simulated} networks." * bool(simulated),
        doubt(test),
    ]
    return Verdict(LEADS[test.outcome], " ".join(filter(None, sentences)))


def doubt(test: Replication) -> str:
    """What stands in the way of a plain yes, besides the exponents."""
    if test.disagreements:
        return "But the engines disagree, so one of them is at fault."
    if decades(test.series) < ENOUGH_DECADES:
        return f"Fewer than {ENOUGH_DECADES} decades cannot tell an exponent from a constant that is still settling."
    if test.endless:
        return "In some cases the error never comes within the threshold for good."
    if not test.bounded:
        return f"The ratio moves by more than a factor of {BOUNDED} within one topology."
    return "That fit is too uncertain to accept or to reject." if test.outcome == "undecided" else ""
