"""What the tables say, in sentences, by section of the report."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pandas as pd

from dsgd_transient.analysis import comparisons
from dsgd_transient.analysis import verdict as standing
from dsgd_transient.analysis.fits import is_approximate, is_exact
from dsgd_transient.analysis.results import Results
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.exponents import log_slope
from dsgd_transient.report import checks, phrases
from dsgd_transient.report.experiments import baselines_once
from dsgd_transient.report.ledgers import chapter, literature_findings
from dsgd_transient.report.phrases import Paragraph, counted, listed, sentences, span

STANDINGS = {
    "follows": "DSGD's K_T grows as n/gap² on {}.",
    "slack": "DSGD's K_T grows more slowly than n/gap² on {}.",
    "outgrows": "DSGD's K_T grows faster than n/gap² on {}.",
    "violates": "DSGD's K_T grows faster than n/gap² on {}.",
    "unclear": "DSGD's slope is too uncertain to judge on {}.",
}
CONSEQUENCES = {
    "slack": "The bound holds there, and is slack.",
    "outgrows": "That violates the bound only if it goes on in larger networks, which these sizes do not show.",
    "violates": "It does so up to the largest sizes, which violates the bound.",
}


def findings(results: Results) -> dict[str, list[Paragraph]]:
    cases, tables = results.cases, results.tables
    distinct = baselines_once(cases)
    closed_form = checks.prediction(comparisons.prediction(distinct)) if "prediction" in tables else []
    sections = {
        "law": [*growth(distinct)],
        "data": [*data(cases)],
        "networks": [*rankings(tables["topologies"], distinct)] if "topologies" in tables else [],
        "algorithms": [*powers(cases)],
        "checks": [*checks.agreement(tables), *closed_form],
        "claims": [Paragraph("In all.", chapter(tables["claims"]))] if "claims" in tables else [],
        "literature": [*literature_findings(tables["literature"])] if "literature" in tables else [],
    }
    return {section: paragraphs for section, paragraphs in sections.items() if paragraphs}


def growth(cases: pd.DataFrame) -> Iterator[Paragraph]:
    """DSGD against the law. Only where the bound applies is it called slack or violated."""
    for _, group in groupby(standing.slopes(cases), key=lambda slope: slope.case.experiment):
        slopes, parts = list(group), []
        for kind, sentence in STANDINGS.items():
            if alike := [slope for slope in slopes if slope.slope_class == kind]:
                places = (f"{phrases.topology_words(each.case)} ({slope_words(each)})" for each in alike)
                parts.append(sentence.format(listed(places)))
                parts.append(CONSEQUENCES.get(kind, "") if all(each.covered for each in alike) else "")
        if outside := [phrases.topology_words(slope.case) for slope in slopes if not slope.covered]:
            what = "this set-up" if len(outside) == len(slopes) else listed(outside)
            parts.append(f"The paper's bound is not known to cover {what}.")
        yield Paragraph(f"{phrases.variant_name(slopes[0].case)}.", sentences(*parts))


def slope_words(slope: standing.Slope) -> str:
    kind = ENGINES[slope.case.engine]
    return f"{'' if kind.exact else kind.adjective + ' '}slope {slope.value:z.2f}"


def powers(cases: pd.DataFrame) -> Iterator[Paragraph]:
    """The power of n for the algorithms other than DSGD, and for DSGD where it stands beside them."""
    others = cases.drop(standing.of_dsgd(cases).index)
    compared = standing.fittable(cases[cases.experiment.isin(others.experiment)])
    for _, rivals in compared.groupby(["experiment", "topology"], sort=False):
        parts = []
        for _, group in rivals.groupby("algorithm", sort=False):
            series = standing.widest(group)
            if len(series) >= 3:
                power = log_slope(series.n, series.transient_time)
                about = "approximately " if is_approximate(series.engine).any() else ""
                parts.append(f"{about}{power:z.1f} for {phrases.algorithm_words(series.iloc[0])}")
        if parts:
            first = rivals.iloc[0]
            text = f"On {phrases.topology_words(first)}, the power of n in K_T is {listed(parts)}."
            yield Paragraph(f"{phrases.variant_name(first)}.", text)


def data(cases: pd.DataFrame) -> Iterator[Paragraph]:
    for _, entry in cases[cases.data.fillna("") != ""].groupby("entry", sort=False):
        parts = [
            f"It reads {first.data}" + (f", with {first.scaling}." if first.scaling else ".")
            for first in entry.fillna({"scaling": ""}).drop_duplicates(["data", "scaling"]).itertuples()
        ]
        known = entry.dropna(subset=["heterogeneity", "noise"])
        if len(known):
            parts.append(
                f"At the optimum, the agents' mean squared gradient (the heterogeneity) is "
                f"{span(known.heterogeneity)}, and the variance of a gradient (the noise) is {span(known.noise)}."
            )
        yield Paragraph(f"{phrases.entry_name(entry.iloc[0])}.", sentences(*parts))


def rankings(table: pd.DataFrame, cases: pd.DataFrame) -> Iterator[Paragraph]:
    """Sizes at which the order is the same share a sentence."""
    contests = dict(iter(table.groupby(comparisons.CONTEST, sort=False)))
    sizes = defaultdict(list)
    for first in cases.drop_duplicates(["experiment", "algorithm", "n"]).itertuples():
        for targets in table.targets.unique():
            contest = contests.get((first.experiment, first.algorithm, first.n, targets))
            if contest is not None and contest["rank"].count() > 1:
                outcome = f"{targets_words(targets, first)}, {order(contest)}"
                sizes[phrases.variant_name(first), phrases.algorithm_words(first), outcome].append(first.n)
    for (name, algorithm, outcome), alike in sizes.items():
        yield Paragraph(f"{name}.", f"For {algorithm} on {listed(f'{n:,}' for n in alike)} agents{outcome}")


def order(contest: pd.DataFrame) -> str:
    ranked, unranked = contest.dropna(subset="rank"), contest[contest["rank"].isna()]
    places = [place(tied) for _, tied in ranked.groupby("rank")]
    text = f"{'from quickest to slowest' if len(places) > 1 else 'there is no order'}: {'; '.join(places)}."
    if rough := is_approximate(ranked.engine).sum():
        text += f" {counted(rough, 'of these values is', 'of these values are')} approximate."
    return text + (f" There is no value for {topology_list(unranked)}." if len(unranked) else "")


def targets_words(targets: str, first: Any) -> str:
    if targets == comparisons.WORST_CASE:
        return ", in the worst case, where each network gets the targets that it averages most slowly"
    if targets == comparisons.OWN_DATA:
        return f", with the agents' targets held fixed as they are on {phrases.topology_words(first)}"
    return ""


def topology_list(rows: pd.DataFrame) -> str:
    return listed(map(phrases.topology_words, rows.itertuples()))


def place(tied: pd.DataFrame) -> str:
    if len(tied) == 1:
        return topology_list(tied)
    return f"{topology_list(tied)} ({'tied' if is_exact(tied.engine).all() else 'too close to tell apart'})"
