"""The report, as one HTML file that needs nothing else, and its sentences as Markdown."""

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import pandas as pd
from latex2mathml.converter import convert
from markupsafe import Markup, escape

from dsgd_transient.analysis.comparisons import timed
from dsgd_transient.analysis.results import Results
from dsgd_transient.analysis.tables import REPORT_FILES, TABLES
from dsgd_transient.analysis.verdict import Replication, replication
from dsgd_transient.claims.statements import STATEMENTS
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.report import experiments
from dsgd_transient.report.findings import findings
from dsgd_transient.report.formats import markdown_text, readable
from dsgd_transient.report.phrases import Paragraph
from dsgd_transient.report.verdict import verdict

if TYPE_CHECKING:
    from dsgd_transient.plots.catalogue import PlannedFigure

HEADINGS = {
    "experiments": "The experiments",
    "notes": "Notes on the cases",
    "law": "Growth with the network",
    "errors": "The errors, step by step",
    "data": "Data",
    "networks": "Networks",
    "settings": "Settings",
    "algorithms": "Algorithms",
    "checks": "Checks",
    "claims": "The chapter's statements",
    "literature": "Published orders",
    "cases": "Every case",
}
NAMES = ["entry", "title", "setting", "algorithm_label", "topology_label", "problem_words", "data", "read"]
"""The columns that can hold a user's words."""


@dataclass(frozen=True)
class Provenance:
    seed: int
    config: str
    """As YAML, with its defaults filled in."""
    versions: dict[str, str]
    """Of the packages that made the curves."""
    commit: str


@dataclass(frozen=True)
class Picture:
    caption: str
    png: str
    """In base 64."""


@dataclass(frozen=True)
class Section:
    key: str
    heading: str
    paragraphs: list[Paragraph]
    pictures: list[Picture]
    tables: dict[str, str]
    """Each table's caption, by name."""


def report_files(
    results: Results, figures: "Sequence[tuple[PlannedFigure, bytes]]", provenance: Provenance
) -> dict[str, bytes]:
    """`figures` are in the order of the report, each with its PNG."""
    whole, results = results, replace(results, cases=timed(results.cases))
    opening, test = (verdict(results), replication(results.cases)) if len(results.cases) else ([], None)
    replicating = test is not None
    # The figure of the law is the verdict's own, so it stands right under it.
    leading = [figure for figure in figures if replicating and figure[0].kind == "law"][:1]
    parts = sections(whole, [figure for figure in figures if figure not in leading], test)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"readable": readable, "math": math, "prose": typesetter(results.cases)}
    page = environment.get_template("page.html.jinja").render(
        replicating=replicating,
        verdict=opening,
        leading=[picture(*figure) for figure in leading],
        sections=parts,
        tables=whole.tables,
        engines=[ENGINES[name] for name in results.cases.engine.unique()],
        statements=STATEMENTS,
        provenance=provenance,
    )
    texts = (page, "\n".join(map(paragraph_markdown, opening)), findings_markdown(parts))
    return {name: text.encode() for name, text in zip(REPORT_FILES, texts, strict=True)}


def sections(
    results: Results, figures: "Sequence[tuple[PlannedFigure, bytes]]", test: Replication | None
) -> list[Section]:
    """Those that have something to show."""
    cases = results.cases
    about_times = replace(results, cases=timed(cases))
    cases = about_times.cases
    paragraphs = (findings(about_times) if len(cases) else {}) | {
        "experiments": experiments.experiments(cases, usual=test.cases.iloc[0]) if test else [],
        "notes": [*experiments.networks_read(cases), *experiments.notes(cases)],
    }
    filled = [TABLES[name] for name, table in results.tables.items() if name in TABLES and len(table)]
    found = (
        Section(
            key,
            heading,
            paragraphs.get(key, []),
            [picture(planned, png) for planned, png in figures if planned.section == key],
            {table.name: table.caption for table in filled if table.section == key},
        )
        for key, heading in HEADINGS.items()
    )
    return [section for section in found if section.paragraphs or section.pictures or section.tables]


def picture(planned: "PlannedFigure", png: bytes) -> Picture:
    return Picture(planned.caption, base64.b64encode(png).decode())


def paragraph_markdown(paragraph: Paragraph) -> str:
    return f"**{markdown_text(paragraph.lead)}** {markdown_text(paragraph.text)}\n"


def findings_markdown(parts: list[Section]) -> str:
    return "\n".join(
        f"### {section.heading}\n\n" + "".join(f"- {paragraph_markdown(each)}" for each in section.paragraphs)
        for section in parts
        if section.paragraphs
    )


def math(latex: str) -> Markup:
    """MathML, which browsers set without scripts or fonts from elsewhere."""
    return Markup(convert(latex, display="block"))


def typesetter(cases: pd.DataFrame) -> Callable[[str], Markup]:
    """Set K_T and ρ_w with subscripts, except inside a user's own words."""
    symbols = {"K_T": Markup("<i>K<sub>T</sub></i>"), "ρ_w": Markup("<i>ρ<sub>w</sub></i>")}
    names = {name for name in cases[NAMES].stack().dropna() if any(symbol in name for symbol in symbols)}
    pattern = re.compile(f"({'|'.join(map(re.escape, [*sorted(names, key=len, reverse=True), *symbols]))})")

    def prose(text: str) -> Markup:
        pieces = pattern.split(text)
        return Markup().join(escape(piece) if piece in names else symbols.get(piece, piece) for piece in pieces)

    return prose
