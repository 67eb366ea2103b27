"""What the engines and the closed form say of one another, in sentences."""

from collections.abc import Iterator

import pandas as pd

from dsgd_transient.analysis.comparisons import APPROXIMATION, covered
from dsgd_transient.analysis.fits import is_approximate, is_exact, is_sampled
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.report.phrases import Paragraph, counted, listed, sentences

LATE = 1e6
"""The closed form is asymptotic, so it is summed up only where K_T is above this."""
SILENCES = {"not_reached": "it ran out of steps", "out_of_range": "the case is out of the approximation's range"}


def agreement(tables: dict[str, pd.DataFrame]) -> Iterator[Paragraph]:
    if "agreement" not in tables:
        return
    for (engine, against), pairs in tables["agreement"].groupby(["engine", "against"], sort=False):
        lead = f"{ENGINES[engine].adjective.capitalize()} against {ENGINES[against].adjective} values."
        yield Paragraph(lead, sentences(*comparison(pairs)))


def comparison(pairs: pd.DataFrame) -> Iterator[str]:
    decided = pairs.dropna(subset="agrees")
    valued = decided.dropna(subset=["transient_time", "against_time"])
    if len(decided):
        yield f"They agree in {decided.agrees.sum():,} of {counted(len(decided), 'case')}, {allowing(pairs)}."
    if in_status := (~decided.drop(valued.index).agrees).sum():
        yield f"In {counted(in_status, 'case')} they differ in status."
    if len(valued):
        yield distances(valued)
    for status, reason in SILENCES.items():
        if silent := ((pairs.status == status) | (pairs.against_status == status)).sum():
            yield f"In {counted(silent, 'case')} one of them claims nothing: {reason}."


def allowing(pairs: pd.DataFrame) -> str:
    margins = ["sampling error"] if is_sampled(pairs.engine).any() else []
    if (is_approximate(pairs.engine) | is_approximate(pairs.against)).any():
        margins.append(f"the approximation's {APPROXIMATION:.0%}")
    return f"allowing for {listed(margins)}"


def distances(pairs: pd.DataFrame) -> str:
    if is_sampled(pairs.engine).all():
        other = ENGINES[pairs.against.iloc[0]].adjective
        return (
            f"The 95% interval covers the {other} value in {covered(pairs):,} of {len(pairs):,}, and the largest "
            f"distance is {pairs.z.abs().max():.1f} standard errors."
        )
    miss = (pairs.ratio - 1).abs().dropna()
    return f"The largest difference is {100 * miss.max():.1f}%." if len(miss) else ""


def prediction(table: pd.DataFrame) -> Iterator[Paragraph]:
    late = table[is_exact(table.engine) & (table.transient_time > LATE)]
    if len(late) > 1:
        miss = 100 * (late.ratio - 1).abs()
        yield Paragraph(
            "The closed form.",
            f"Over the {len(late):,} exact cases with K_T above a million, it misses by {miss.median():.3f}% in the "
            f"median and by {miss.max():.{3 if miss.max() < 1 else 1}f}% at most.",
        )
