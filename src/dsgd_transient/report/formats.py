"""A table as CSV for programs, and as Markdown and LaTeX for people."""

import re
from typing import Any

import numpy as np
import pandas as pd

from dsgd_transient.analysis.fits import is_approximate, with_interval

SUFFIXES = (".csv", ".md", ".tex")
SETTINGS_ACROSS = 3
STEP_COUNTS = (
    "transient_time",
    "ci_low",
    "ci_high",
    "exact",
    "against_time",
    *with_interval("steps_to_target"),
    "budget",
)
THREE_PLACES = ("slope", "n_exponent", "gap_exponent", "order", "published", "ratio", "tightness")
PLACES = {"decades": 1, "z": 1} | dict.fromkeys(["claimed_order", *with_interval("measured_order")], 2)
ENGINE_OF = {"transient_time": "engine", "against_time": "against"}
"""The column that says where a value comes from."""
ACCENTS = {"\N{COMBINING MACRON}": "=", "\N{COMBINING CIRCUMFLEX ACCENT}": "^"}
"""As in x̄ and V̂, which Unicode has no single letter for."""
FORMULA = re.compile(r"(?=[=+\-@\t\r])(?![+-]?[\d.]+(e[+-]?\d+)?$)")
"""The start of a cell that a spreadsheet would run, unless it is a plain number."""


def table_files(name: str, table: pd.DataFrame) -> dict[str, bytes]:
    forms = (csv, markdown, comparison_latex if name == "comparison" else latex)
    return {name + suffix: form(table).encode() for suffix, form in zip(SUFFIXES, forms, strict=True)}


def number(value: Any, column: str = "") -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if column in (*STEP_COUNTS, "predicted") and 100 <= value < 1e9:
        return f"{value:,.0f}"
    places = 3 if column.startswith(THREE_PLACES) else PLACES.get(column)
    return f"{value:.4g}" if places is None else f"{value:z.{places}f}"


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as text, with brackets beside their value, and ≈ before an approximate one."""
    text = pd.DataFrame({name: [number(value, name) for value in table[name].tolist()] for name in table}, dtype=str)
    for low in [name for name in table if name.endswith("_low")]:
        name, high = low.removesuffix("_low").replace("ci", "transient_time"), low.replace("_low", "_high")
        shown = (text[low] != "") & (text[low] != text[high])
        text[name] += (" [" + text[low] + ", " + text[high].replace("", "∞") + "]").where(shown, "")
        text = text.drop(columns=[low, high])
    for name, engine in ENGINE_OF.items():
        if name in text and engine in text:
            # Three digits and no brackets, which would be taken for an interval.
            rough = [f"≈ {number(float(f'{value:.3g}'), name)}" for value in table[name]]
            text[name] = text[name].mask(is_approximate(text[engine]) & (text[name] != ""), pd.Series(rough, dtype=str))
    if "correction" in text:
        text["verdict"] = text.verdict.mask((text.verdict == "holds") & (text.correction != ""), "holds once corrected")
    return text.rename(columns=lambda name: name.replace("_", " "))


def markdown_text(text: str) -> str:
    # A bracket makes a link only before "(" or "[", and an underscore inside a word is no emphasis.
    return re.sub(r"[\\`*<|$&~!]|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def markdown(table: pd.DataFrame) -> str:
    text = readable(table)
    rows = [text.columns, ["---"] * text.shape[1], *text.to_numpy()]
    return "".join(f"| {' | '.join(map(markdown_text, row))} |\n" for row in rows)


def latex(table: pd.DataFrame) -> str:
    """A tabular for the booktabs package."""
    text = readable(table)
    escaped = {cell: latex_text(cell) for cell in {*text.columns, *text.to_numpy().flat}}
    head, *body = (" & ".join(escaped[cell] for cell in row) + r" \\" for row in [text.columns, *text.to_numpy()])
    lines = [rf"\begin{{tabular}}{{{'l' * text.shape[1]}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def latex_text(text: str) -> str:
    """Letters that LaTeX has no command for, such as Chinese ones, stay as they are."""
    from pylatexenc.latexencode import unicode_to_latex

    escaped = unicode_to_latex(" ".join(text.split()), unknown_char_warning=False).replace("|", r"\textbar{}")
    for mark, accent in ACCENTS.items():
        escaped = re.sub(rf"([A-Za-z]){mark}", rf"\\{accent}{{\1}}", escaped)
    # At the start of a row, either would be read as an option of the line break before it.
    return re.sub(r"^[\[*]", r"{\g<0>}", escaped)


def csv(table: pd.DataFrame) -> str:
    """Ten digits, but whole step counts as far as they are known. An apostrophe keeps a name from being a formula."""
    counts = {name: table[name].map("{:.13g}".format, na_action="ignore") for name in STEP_COUNTS if name in table}
    guarded = table.map(lambda cell: f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell)
    names = {name: guarded[name] for name in table.select_dtypes(["str", "object"])}
    return table.assign(**names | counts).to_csv(index=False, float_format="%.10g", lineterminator="\n")


def comparison_latex(table: pd.DataFrame) -> str:
    """Methods against settings, in tabulars that fit a page of 345 pt.

    One setting has all its measures side by side.
    """
    blocks = []
    for _, rows in table.groupby("entry", sort=False):
        rows = rows.assign(heading=setting_headings(rows), method=rows.algorithm_series.map(latex_text))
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
    return [latex_text(", ".join(words)) for words in parts.loc[:, parts.nunique() > 1].to_numpy()]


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
    first = rf"p{{{340 - (width + 4) * cells.shape[1]}pt}}"
    rows = [rf"\raggedright {name} & {' & '.join(row)} \\" for name, *row in cells.itertuples()]
    columns = "@{}" + first + "r" * cells.shape[1] + "@{}"
    opening = r"\noindent{\footnotesize\setlength{\tabcolsep}{2pt}\begin{tabular}{" + columns + "}"
    return "\n".join(
        [opening, r"\toprule", " & ".join(head) + r" \\", r"\midrule", *rows, r"\bottomrule", "\\end{tabular}}\n"]
    )
