"""The report, as one HTML file that needs nothing else: an article if an experiment tests the paper's claim, and
otherwise the figures and the tables."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import pandas as pd
from latex2mathml.converter import convert
from markupsafe import Markup, escape

from dsgd_transient.analysis.results import Results
from dsgd_transient.analysis.tables import TABLES
from dsgd_transient.analysis.verdict import Replication, replication
from dsgd_transient.claims.statements import STATEMENTS
from dsgd_transient.report.cells import readable
from dsgd_transient.report.extensions import Extension, Numbers
from dsgd_transient.report.formats import markdown_text
from dsgd_transient.report.verdict import verdict
from dsgd_transient.trials.metrics import METRICS

if TYPE_CHECKING:
    from dsgd_transient.plots.catalogue import PlannedFigure

CAPTIONS = {name: table.caption for name, table in TABLES.items()} | {
    "designs": "K_T under each choice of weights and links, and its gain over the first, also on shuffled data",
    "literature_times": "The transient times behind the published orders",
}
SYMBOLS = {"K_T": Markup("<i>K<sub>T</sub></i>"), "ρ_w": Markup("<i>ρ<sub>w</sub></i>")}


@dataclass(frozen=True)
class Provenance:
    seed: int
    config: str
    """As YAML, with its defaults filled in."""
    versions: dict[str, str]
    """Of the packages that made the curves."""
    commit: str


@dataclass(frozen=True)
class Report:
    results: Results
    figures: "Sequence[tuple[PlannedFigure, bytes]]"
    """In order, each with its PNG."""
    provenance: Provenance
    extensions: Sequence[Extension] = ()

    @cached_property
    def test(self) -> Replication | None:
        return replication(self.results.cases)

    def paragraph(self, extension: Extension) -> str:
        return " ".join(extension.paragraph(Numbers(self.results.tables)).split())

    def verdict_markdown(self) -> str:
        lead, text = verdict(self.test)
        return f"**{lead}** {markdown_text(text)}\n"

    def findings_markdown(self) -> str:
        return "\n".join(
            f"### {each.heading}\n\n{self.paragraph(each)}\n\n![{each.heading}](../figures/{each.figure}.png)\n"
            for each in self.extensions
        )

    def pictures(self, names: Sequence[str]) -> dict[str, list[str]]:
        """The PNGs in base 64. Figures of one kind stand together, under their one caption."""
        found: dict[str, list[str]] = {}
        for planned, png in self.figures:
            if planned.name in names:
                found.setdefault(planned.caption, []).append(base64.b64encode(png).decode())
        return found

    @property
    def experiments(self) -> pd.DataFrame:
        """What a reader needs to know of each, besides its figures."""
        cases = self.results.cases
        table = cases.assign(
            problem=cases.problem_words,
            error=[METRICS[name].words for name in cases.metric],
            step=cases.step.mask(cases.tuned, "tuned"),
            read=(cases.data + " " + cases.read).str.strip(),
        )[["entry", "problem", "error", "step", "read"]]
        joined = table.groupby("entry", sort=False).agg(lambda texts: "; ".join(filter(None, texts.unique())))
        return joined.loc[:, (joined != "").any()].rename_axis("experiment").reset_index()

    @property
    def notes(self) -> pd.DataFrame:
        cases = self.results.cases
        return cases.loc[cases.note != "", ["experiment", "algorithm", "topology", "n", "engine", "status", "note"]]

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
        )
        environment.filters |= {"readable": readable, "math": math, "prose": prose}
        placed = ["bounds", "literature", *(["law", *(each.figure for each in self.extensions)] if self.test else [])]
        page = environment.get_template("article.html.jinja" if self.test else "results.html.jinja").render(
            report=self,
            tables=self.results.tables,
            captions={
                name: CAPTIONS[name] for name, table in self.results.tables.items() if name in CAPTIONS and len(table)
            },
            other_figures=[planned.name for planned, _ in self.figures if planned.name not in placed],
            verdict=verdict(self.test),
            statements=STATEMENTS,
        )
        return page.replace("<nav></nav>", contents(page), 1)


def contents(page: str) -> str:
    """A link to each heading. A user's text is escaped, and so is never taken for one."""
    headings = re.findall(r'<h2 id="([\w-]+)">(.*?)</h2>', page)
    return "<nav><ol>" + "".join(f'<li><a href="#{key}">{text}</a></li>' for key, text in headings) + "</ol></nav>"


def math(latex: str) -> Markup:
    """MathML, which browsers set without scripts or fonts from elsewhere."""
    return Markup(convert(latex, display="block"))


def prose(text: str) -> Markup:
    """Set K_T and ρ_w with subscripts. It is for the project's own words."""
    return Markup().join(SYMBOLS.get(piece, escape(piece)) for piece in re.split(f"({'|'.join(SYMBOLS)})", text))
