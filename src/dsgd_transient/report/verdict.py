"""The paragraphs that open the README and the report. What they say follows from the tables."""

import math
from typing import Any

import pandas as pd

from dsgd_transient.analysis.comparisons import agreement, covered
from dsgd_transient.analysis.fits import is_exact, is_sampled, measured
from dsgd_transient.analysis.results import Results
from dsgd_transient.analysis.verdict import (
    BOUNDED,
    ENOUGH_DECADES,
    Replication,
    decades,
    replication,
    same_sizes,
    slopes,
)
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.exponents import LAW_TOLERANCE
from dsgd_transient.report.experiments import experiments
from dsgd_transient.report.ledgers import chapter, literature_count
from dsgd_transient.report.phrases import Paragraph, counted, listed, rounded, sentences, span, topology_words, whole

LEADS = {
    "replicates": "It replicates.",
    "does not replicate": "It does not replicate.",
    "undecided": "These results do not decide it.",
}


def verdict(results: Results) -> list[Paragraph]:
    """A verdict on the paper's claim if an experiment tests it, and otherwise what each experiment found."""
    test = replication(results.cases)
    if test is None:
        return experiments(results.cases)
    others = results.cases[results.cases.experiment != test.cases.experiment.iloc[0]]
    paragraphs = [
        Paragraph("The claim.", claim(test)),
        Paragraph(LEADS[test.outcome], sentences(ratio(test), exponents(test), doubt(test))),
        Paragraph("The evidence.", sentences(source(test), simulation(test), small_networks(test))),
        Paragraph("Where it is not sharp.", elsewhere(others)),
        Paragraph("What was read.", sources(results.tables)),
    ]
    return [paragraph for paragraph in paragraphs if paragraph.text]


def claim(test: Replication) -> str:
    return (
        "In decentralized SGD (DSGD), n agents take gradient steps and average with their neighbours. Its transient "
        "time K_T is the step from which their mean squared error stays within a threshold, here "
        f"{test.cases.threshold.iloc[0]:g} times that of centralized SGD. Pu, Olshevsky and Paschalidis claim "
        "that at worst K_T = Θ(n/gap²), where the gap, 1 − ρ_w, says how fast the network averages."
    )


def ratio(test: Replication) -> str:
    topologies = listed(map(topology_words, test.series.itertuples()))
    return (
        "The claim means that K_T·gap²/n stays bounded. On the hard instance, a quadratic whose agents differ in the "
        f"way that the network averages most slowly, that ratio {'stays' if test.bounded else 'ranges'} between "
        f"{rounded(test.ratio.min())} and {rounded(test.ratio.max())} while n/gap² spans {decades(test.series):.1f} "
        f"decades ({topologies}, with {span(test.series.n, whole)} agents)."
    )


def exponents(test: Replication) -> str:
    sizes = "the larger half of the networks" if test.fit.sizes == "large" else "all the networks"
    constants = "a constant for each topology" if test.fit.constants == "per topology" else "one constant"
    return (
        f"Fitted on {sizes}, with {constants}, the exponents of n and 1/gap are {pair(test.fit)}; the claim is 1 and 2."
    )


def pair(fit: Any) -> str:
    return f"{fit.n_exponent:z.2f} and {fit.gap_exponent:z.2f}"


def doubt(test: Replication) -> str:
    """What stands in the way of a plain yes, besides the exponents."""
    if test.disagreements:
        return f"But the engines disagree on {counted(test.disagreements, 'network')}, so one of them is at fault."
    if decades(test.series) < ENOUGH_DECADES:
        return f"Fewer than {ENOUGH_DECADES} decades cannot tell an exponent from a constant that is still settling."
    if test.endless:
        return f"In {counted(test.endless, 'case')} the error never comes within the threshold for good."
    if not test.bounded:
        return f"The ratio moves by more than a factor of {BOUNDED} within one topology."
    return "That fit is too uncertain to accept or to reject." if test.outcome == "undecided" else ""


def source(test: Replication) -> str:
    kind = ENGINES[test.fit.engine]
    how = ", from the recursion of the errors' means and variances" if kind.exact else ""
    return f"Those {len(test.series)} transient times are {kind.adjective}{how}."


def simulation(test: Replication) -> str:
    simulated = measured(test.cases[is_sampled(test.cases.engine)])
    if simulated.empty:
        return "None was simulated."
    text = f"Simulation measures {counted(len(simulated), 'network')} of up to {simulated.n.max():,} agents"
    if simulated.ci_high.notna().all():
        above, below = simulated.ci_high / simulated.transient_time - 1, 1 - simulated.ci_low / simulated.transient_time
        text += f", each to within ±{math.ceil(100 * max(above.max(), below.max()))}%"
    pairs = agreement(test.cases)[lambda table: is_sampled(table.engine) & is_exact(table.against)]
    if decided := pairs.agrees.count():
        text += f", and its 95% interval covers the exact value in {covered(pairs)} of {decided}"
    return f"{text}."


def small_networks(test: Replication) -> str:
    if (both := same_sizes(test.cases)) is None:
        return ""
    simulated, exact = both
    text = (
        f"On those networks alone, with one constant, its exponents are {pair(simulated)}, "
        f"and the exact ones are {pair(exact)}"
    )
    from_size, from_sampling = exact.gap_exponent - 2, simulated.gap_exponent - exact.gap_exponent
    if test.outcome == "replicates" and from_size > max(abs(from_sampling), LAW_TOLERANCE):
        return f"{text}: the excess over 2 comes mostly from their small size."
    return f"{text}."


def elsewhere(cases: pd.DataFrame) -> str:
    """The other experiments that the bound covers."""
    found = [slope for slope in slopes(cases) if slope.covered]
    if not found:
        return ""
    slack, violated = ([slope for slope in found if slope.slope_class == each] for each in ("slack", "violates"))
    text = (
        f"Elsewhere n/gap² is only an upper bound. Of {len(found)} series of growing networks in the other "
        f"experiments, it is slack in {len(slack) or 'none'} and violated in {len(violated) or 'none'}."
    )
    if outgrowing := sum(slope.slope_class == "outgrows" for slope in found):
        text += f" In {outgrowing}, K_T grows faster, but not clearly so on large networks."
    for words, extreme in (("It is slackest", slack), ("It is most violated", violated)):
        if slope := max(extreme, key=lambda slope: round(abs(slope.value - 1), 2), default=None):
            text += (
                f" {words} for {slope.case.problem_words}: on {topology_words(slope.case)}, K_T grows as "
                f"n/gap² to the power {slope.value:.2f}."
            )
    return text


def sources(tables: dict[str, pd.DataFrame]) -> str:
    return sentences(
        "The paper's body was not consulted, and the problems are this project's own.",
        chapter(tables["claims"]) if "claims" in tables else "",
        literature_count(tables["literature"]) if "literature" in tables else "",
    )
