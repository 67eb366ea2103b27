"""What each experiment is, what it found, and what its cases' notes say."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from dsgd_transient.analysis.comparisons import most_trusted
from dsgd_transient.analysis.fits import CASE
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.report import phrases
from dsgd_transient.report.phrases import MOST_LISTED, Paragraph, counted, listed, sentences, span
from dsgd_transient.trials.metrics import METRICS

WITHOUT_A_VALUE = {
    "never": "the error never comes within the threshold for good",
    "not_reached": "the transient time was not established within the steps allowed",
    "diverged": "the error blew up",
    "out_of_range": "the approximation cannot vouch for a value",
}
MOST_TIMES = 4


def experiments(cases: pd.DataFrame, usual: Any = None) -> list[Paragraph]:
    """The metric and the threshold of a `usual` case go without saying."""
    return [
        Paragraph(
            f"{phrases.entry_name(entry.iloc[0])}.", sentences(subject(entry), conditions(entry, usual), found(entry))
        )
        for _, entry in cases.groupby("entry", sort=False)
    ]


def baselines_once(cases: pd.DataFrame) -> pd.DataFrame:
    """An algorithm that lacks a varied constant is one case, with no setting, though each variant lists it."""
    repeated = cases.baseline & cases.duplicated(["entry", "baseline", "algorithm", "engine", "topology", "n"])
    return cases.assign(varied=cases.varied.mask(cases.baseline, ""))[~repeated]


def subject(entry: pd.DataFrame) -> str:
    rows = list(entry.itertuples())
    algorithms = listed(map(phrases.algorithm_words, rows), MOST_LISTED)
    if len(entry.drop_duplicates(["topology", "n"])) == 1:
        networks = phrases.network_words(rows[0])
    else:
        topologies = listed(map(phrases.topology_words, rows), MOST_LISTED)
        networks = f"{topologies}, with {span(entry.n, phrases.whole)} agents"
    problems = entry.problem_words.unique()
    problem = f"The {'first ' if len(problems) > 1 else ''}problem is {problems[0]}."
    keys = [phrases.key_words(key) for key in entry.varied.unique() if key]
    varied = f" It varies {listed(keys)}{', one at a time' if len(keys) > 1 else ''}." if keys else ""
    return f"It runs {algorithms} on {networks}. {problem}{varied}"


def conditions(entry: pd.DataFrame, usual: Any) -> str:
    """Those that all the cases share. The others are in the table of set-ups."""
    first, shared = entry.iloc[0], set(entry.columns[entry.nunique() == 1])
    if usual is not None:
        shared -= {column for column in ("metric", "threshold") if first[column] == usual[column]}
    phrases_by_column = {
        "step": f"the step is {first.step}",
        "batch": first.batch > 1 and f"a batch has {first.batch:,} samples",
        "local_steps": first.local_steps > 1 and f"the agents mix once in {first.local_steps:,} steps",
        "gossip_rounds": first.gossip_rounds > 1 and f"a mix has {first.gossip_rounds:,} rounds",
        "link_failure": first.link_failure > 0 and f"links fail {100 * first.link_failure:g}% of the time",
        "metric": f"the error is the {METRICS[first.metric].words}",
        "threshold": f"the threshold is {first.threshold:g}",
    }
    text = listed(phrase for column, phrase in phrases_by_column.items() if phrase and column in shared)
    return text and f"{text}."


def found(entry: pd.DataFrame) -> str:
    cases = most_trusted(baselines_once(entry), CASE)
    known = cases.dropna(subset="transient_time")
    lacking = [
        f"{share(len(group), len(cases))}{WITHOUT_A_VALUE[status]}."
        for status, group in cases[cases.status.isin(list(WITHOUT_A_VALUE))].groupby("status", sort=False)
    ]
    qualified = (known.note != "").sum()
    caution = f"Mind the note on {counted(qualified, 'case')}." if qualified else ""
    return sentences(times(known, cases) if len(known) else "", caution, *lacking)


def share(part: int, total: int) -> str:
    if total == 1:
        return ""
    return "in every case " if part == total else f"in {part:,} of the {total:,} cases "


def times(known: pd.DataFrame, cases: pd.DataFrame) -> str:
    def told(case: Any) -> str:
        return f"{phrases.time_words(case)} {which(case, cases)}".strip()

    values = set(map(phrases.time_words, known.itertuples()))
    if values == {"0"}:
        return f"{share(len(known), len(cases))}K_T is 0: the error is within the threshold from the start."
    if len(values) == 1 < len(known):
        return f"K_T is {values.pop()} {share(len(known), len(cases)).strip()}."
    if len(known) <= MOST_TIMES:
        return f"K_T is {'; '.join(map(told, known.itertuples()))}."
    least, *_, greatest = known.sort_values("transient_time", kind="stable").itertuples()
    return f"K_T runs from {told(least)} to {told(greatest)}."


def which(case: Any, cases: pd.DataFrame) -> str:
    """What tells a case from the others of its experiment."""
    in_label = (
        case.varied.startswith("algorithm")
        and cases[cases.algorithm_label == case.algorithm_label].setting.nunique() == 1
    )
    parts = [
        cases.algorithm_label.nunique() > 1 and f"for {phrases.algorithm_words(case)}",
        len(cases.drop_duplicates(["topology", "n"])) > 1 and f"on {phrases.network_words(case)}",
        case.varied and not in_label and f"with {phrases.setting_words(case)}",
    ]
    return " ".join(part for part in parts if part)


def notes(cases: pd.DataFrame) -> Iterator[Paragraph]:
    """Each note once, with the cases that it is about. An experiment with many shows the first few."""
    for _, entry in baselines_once(cases).groupby("entry", sort=False):
        groups = list(entry[entry.note != ""].groupby("note", sort=False))
        name = phrases.entry_name(entry.iloc[0])
        for note, group in groups[:MOST_LISTED]:
            yield Paragraph(f"{name}{scope(group, entry)}.", str(note))
        if rest := sum(len(group) for _, group in groups[MOST_LISTED:]):
            yield Paragraph(f"{name}.", f"The table of transient times has the notes of {counted(rest, 'more case')}.")


def scope(group: pd.DataFrame, entry: pd.DataFrame) -> str:
    if len(group) == len(entry):
        return ""
    one_engine = group.engine.nunique() == 1 < entry.engine.nunique()
    engine = f", {ENGINES[group.engine.iloc[0]].adjective}" if one_engine else ""
    distinct = group.drop_duplicates(CASE)
    cases = which(distinct.iloc[0], entry)
    if cases and len(distinct) > 1:
        cases += f" (and {counted(len(distinct) - 1, 'more case')})"
    return engine + (f", {cases}" if cases else "")


def networks_read(cases: pd.DataFrame) -> Iterator[Paragraph]:
    for summary in cases.read[cases.read != ""].unique():
        yield Paragraph("Read", f"{summary}.")
