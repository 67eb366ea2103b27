"""A table as LaTeX that fits a page: the columns that a paper would print, with each experiment as a subheading."""

import re
from functools import cache

import numpy as np
import pandas as pd

from dsgd_transient.report.cells import readable

PAGE = 340
"""In points. The narrowest of the standard classes has 345."""
LETTER, PADDING = 4.4, 4
"""In points: a digit in \\footnotesize with some room, and the space between two columns."""
COMPACT = rf"\footnotesize\setlength{{\tabcolsep}}{{{PADDING / 2:g}pt}}"
LONGEST_WORD = 13
"""A longer one may be broken anywhere."""
MOST_LINES = 30
"""Of a tabular, which can go in a float. More make a longtable."""
SETTINGS_ACROSS = 3
ACCENTS = {"\N{COMBINING MACRON}": "=", "\N{COMBINING CIRCUMFLEX ACCENT}": "^"}
"""As in x̄ and V̂, which Unicode has no single letter for."""

JOINT_FIT = "algorithm, engine, sizes, constants, n exponent, gap exponent"
PRINTED = {
    "transient_times": "algorithm, topology, n, gap, engine, transient time",
    "setups": "algorithm, topology, n, step, heterogeneity, noise",
    "ratios": "algorithm, engine, topology, greatest n, least ratio, greatest ratio",
    "headline": JOINT_FIT,
    "joint_fits": JOINT_FIT,
    "fits": "algorithm, engine, topology, slope, constant",
    "orders": "algorithm, engine, topology, order, published",
    "topologies": "algorithm, topology, n, targets, messages, transient time",
    "sensitivity": "varied, setting, algorithm, topology, n, transient time",
    "agreement": "algorithm, topology, n, transient time, against time, agrees",
    "prediction": "algorithm, topology, n, transient time, predicted, ratio",
    "designs": "topology, n, weights, added links, transient time, shuffled gain",
    "claims": "claim, verdict, tightness, correction",
    "literature": "topology, claimed order, measured order, verdict",
    "literature_times": "topology, n, gap, transient time",
    "cross_checks": "source, quantity, case, theirs, ours",
}
SUBHEADINGS = ("experiment", "study", "method")


def latex(name: str, table: pd.DataFrame) -> str:
    """For the packages array, booktabs and longtable."""
    if name == "comparison":
        return comparison_latex(table)
    text = readable(table)
    if "status" in text and "transient time" in text:
        text["transient time"] = text["transient time"].mask(text["transient time"] == "", text.status)
    cells = text[PRINTED[name].split(", ")] if name in PRINTED else text
    subheadings = [column for column in SUBHEADINGS if column in text and column not in cells]

    lines, last = [], None
    for index, *row in cells.itertuples():
        if subheadings and (subheading := text[subheadings[0]][index]) != last:
            lines.append(
                rf"\multicolumn{{{len(row)}}}{{@{{}}p{{{PAGE}pt}}@{{}}}}{{\emph{{{wrapping(subheading)}}}}} \\*"
            )
            last = subheading
        lines.append(" & ".join(map(wrapping, row)) + r" \\")
    widths = widths_of(cells)
    wrapped_lines = np.ceil(LETTER * cells.map(len).to_numpy(float) / widths).max(axis=1, initial=1) - 1
    columns = "".join(rf">{{\raggedright\arraybackslash}}p{{{width:.0f}pt}}" for width in widths)
    head = [r"\toprule", " & ".join(map(wrapping, cells.columns)) + r" \\", r"\midrule"]
    is_long = len(lines) + int(wrapped_lines.sum()) > MOST_LINES
    kind = "longtable" if is_long else "tabular"
    opening = "{" + COMPACT + r"\noindent" * (not is_long)
    body = [*head, *[r"\endhead"] * is_long, *lines, r"\bottomrule"]
    return "\n".join([rf"{opening}\begin{{{kind}}}{{@{{}}{columns}@{{}}}}", *body, rf"\end{{{kind}}}}}", ""])


def widths_of(cells: pd.DataFrame) -> np.ndarray:
    """Each column gets room for its longest word, and shares what is left by how much more its longest cell needs."""
    texts = [[name, *column] for name, column in cells.items()]
    words = [max(len(word) for text in column for word in re.split("[ _]", str(text))) for column in texts]
    least = LETTER * (np.minimum(words, LONGEST_WORD) + 0.5)
    more = np.maximum(LETTER * np.array([max(map(len, map(str, column))) + 0.5 for column in texts]) - least, 0)
    room = PAGE - PADDING * len(least)
    widths = least + more * np.clip((room - least.sum()) / (more.sum() or 1), 0, 1)
    return widths * min(1, room / widths.sum())


def wrapping(text: str) -> str:
    """A cell that may break after an underscore, and within a long word."""
    pieces = re.findall(rf"[^\s_]{{1,{LONGEST_WORD}}}_?\s*|[\s_]+", " ".join(text.split()))
    joined = "".join(latex_text(piece) + (" " if piece.endswith(" ") else r"\allowbreak{}") for piece in pieces)
    return joined.removesuffix(r"\allowbreak{}")


@cache
def latex_text(text: str) -> str:
    """Letters that LaTeX has no command for, such as Chinese ones, stay as they are."""
    from pylatexenc.latexencode import unicode_to_latex

    escaped = unicode_to_latex(" ".join(text.split()), unknown_char_warning=False).replace("|", r"\textbar{}")
    for mark, accent in ACCENTS.items():
        escaped = re.sub(rf"([A-Za-z]){mark}", rf"\\{accent}{{\1}}", escaped)
    # At the start of a row, either would be read as an option of the line break before it.
    return re.sub(r"^[\[*]", r"{\g<0>}", escaped)


def comparison_latex(table: pd.DataFrame) -> str:
    """Methods against settings, in tabulars that fit a page of 345 pt.

    One setting has all its measures side by side.
    """
    blocks = []
    for _, rows in table.groupby("entry", sort=False):
        rows = rows.assign(heading=setting_headings(rows), method=rows.algorithm_series.map(wrapping))
        cells = rows[["heading", "method"]].assign(**measure_cells(rows))
        measures = list(cells.columns[2:])
        if rows.heading.nunique() == 1:
            blocks.append(tabular(cells.set_index("method")[measures], "Method"))
            continue
        for measure in measures:
            wide = cells.pivot_table(measure, "method", "heading", aggfunc="first", sort=False).fillna("")
            for first in range(0, wide.shape[1], SETTINGS_ACROSS):
                blocks.append(tabular(wide.iloc[:, first : first + SETTINGS_ACROSS], measure))
    return "\n\\medskip\n\n".join(blocks)


def setting_headings(rows: pd.DataFrame) -> list[str]:
    """What tells the settings of one experiment apart."""
    parts = pd.DataFrame(
        {
            "varied": (rows.varied.str.rpartition(".")[2].str.replace("_", " ") + " " + rows.setting).str.strip(),
            "topology": rows.topology_label,
            "n": "n = " + rows.n.map("{:,}".format),
            "engine": rows.engine,
        }
    )
    return [wrapping(", ".join(words)) for words in parts.loc[:, parts.nunique() > 1].to_numpy()]


def measure_cells(rows: pd.DataFrame) -> dict[str, list[str]]:
    """A cell for each row under each heading that applies. An interval is its longer side, as a share of the value."""

    def cells(name: str) -> list[str]:
        value = rows[name]
        margin = np.maximum(rows.get(f"{name}_high", value) - value, value - rows.get(f"{name}_low", value)) / value
        return [
            latex_number(each) + rf"\,$\pm${100 * share:.0f}\%" * (share >= 0.005) if pd.notna(each) else "--"
            for each, share in zip(value, margin, strict=True)
        ]

    headings = {"Step": "step", "Error": "error", "Steps to target": "steps_to_target"}
    headings |= {"Bits to target": "bits_to_target", "Transient time": "transient_time"}
    return {heading: cells(name) for heading, name in headings.items() if name in rows and rows[name].notna().any()}


def latex_number(value: float) -> str:
    r"""
    >>> print(latex_number(5517.0), latex_number(0.0615), latex_number(5.164e-5))
    5,517 0.0615 $5.16{\cdot}10^{-5}$
    """
    if value == 0 or 0.01 <= abs(value) < 1e6:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    digits, power = f"{value:.2e}".split("e")
    return rf"${digits}{{\cdot}}10^{{{int(power)}}}$"


def tabular(cells: pd.DataFrame, corner: str) -> str:
    """Cells that are LaTeX already, with their index as the first column. Names and headings wrap."""
    width = 78 if cells.shape[1] <= SETTINGS_ACROSS else 62
    head = [corner, *(rf"\parbox[b]{{{width}pt}}{{\raggedleft {name}}}" for name in cells.columns)]
    first = rf"p{{{PAGE - (width + PADDING) * cells.shape[1]}pt}}"
    rows = [rf"\raggedright {name} & {' & '.join(row)} \\" for name, *row in cells.itertuples()]
    columns = "@{}" + first + "r" * cells.shape[1] + "@{}"
    opening = r"\noindent{" + COMPACT + r"\begin{tabular}{" + columns + "}"
    return "\n".join(
        [opening, r"\toprule", " & ".join(head) + r" \\", r"\midrule", *rows, r"\bottomrule", "\\end{tabular}}\n"]
    )
