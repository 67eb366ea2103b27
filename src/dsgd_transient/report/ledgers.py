"""The two ledgers, in sentences."""

from collections.abc import Iterator

import pandas as pd

from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.report.phrases import Paragraph, counted, listed


def chapter(claims: pd.DataFrame) -> str:
    failed = claims.claim[claims.verdict == "fails"]
    corrected = ((claims.verdict == "holds") & (claims.correction != "")).sum()
    as_printed = len(claims) - len(failed) - corrected
    failures = f"{counted(len(failed), 'fails', 'fail')} ({listed(failed)})" if len(failed) else "none fails"
    return (
        "The statements checked are those of “the chapter”: chapter 9 of Kun Huang's Notes about Distributed "
        f"Optimization, which presents the paper. Of {len(claims)}, {counted(as_printed, 'holds', 'hold')} as printed, "
        f"{counted(corrected, 'holds', 'hold')} once corrected, and {failures}."
        + (" Those are verdicts on the notes, not on the paper." if len(failed) or corrected else "")
    )


def literature_count(literature: pd.DataFrame) -> str:
    """Only a claim with our step and metric can be refuted here."""
    exceeded = literature[literature.verdict == "exceeded"]
    refuted = exceeded.method[exceeded.same_setup == "yes"].nunique()
    attained = literature.method[literature.verdict == "attained"].nunique()
    text = (
        f"Of {literature.method.nunique()} published orders, {counted(attained, 'is', 'are')} attained on some network"
    )
    if exceeded.empty:
        return f"{text}, and none is exceeded."
    return (
        f"{text} and {counted(exceeded.method.nunique(), 'is', 'are')} exceeded on some, "
        f"{refuted or 'none'} of those with a step and a metric known to be ours."
    )


def literature_findings(literature: pd.DataFrame) -> Iterator[Paragraph]:
    for method, rows in literature.groupby("method", sort=False):
        first = rows.iloc[0]
        parts = [
            f"{verdict} on {listed(f'the {FAMILIES[name].label}' for name in group.topology)}"
            for verdict, group in rows.groupby("verdict", sort=False)
        ]
        text = f"The order {first.claim} is {'; '.join(parts)}."
        for row in rows[rows.note != ""].itertuples():
            text += f" On the {FAMILIES[row.topology].label} {row.note}."
        if (rows.verdict == "exceeded").any() and first.same_setup != "yes":
            known = "differs from ours" if first.same_setup == "no" else "is not known to be ours"
            text += f" That refutes nothing, since the claim's set-up {known}."
        yield Paragraph(f"{method}.", text)
