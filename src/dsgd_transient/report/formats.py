"""A table as CSV for programs, and as Markdown and LaTeX for people."""

import re

import pandas as pd

from dsgd_transient.report.cells import STEP_COUNTS, readable
from dsgd_transient.report.latex import latex

SUFFIXES = (".csv", ".md", ".tex")
FORMULA = re.compile(r"(?=[=+\-@\t\r])(?![+-]?[\d.]+(e[+-]?\d+)?$)")
"""The start of a cell that a spreadsheet would run, unless it is a plain number."""


def table_files(name: str, table: pd.DataFrame) -> dict[str, bytes]:
    forms = (csv(table), markdown(table), latex(name, table))
    return {name + suffix: form.encode() for suffix, form in zip(SUFFIXES, forms, strict=True)}


def markdown_text(text: str) -> str:
    # A bracket makes a link only before "(" or "[", and an underscore inside a word is no emphasis.
    return re.sub(r"[\\`*<|$&~!]|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def markdown(table: pd.DataFrame) -> str:
    text = readable(table)
    rows = [text.columns, ["---"] * text.shape[1], *text.to_numpy()]
    return "".join(f"| {' | '.join(map(markdown_text, row))} |\n" for row in rows)


def csv(table: pd.DataFrame) -> str:
    """Ten digits, but whole step counts as far as they are known. An apostrophe keeps a name from being a formula."""
    counts = {name: table[name].map("{:.13g}".format, na_action="ignore") for name in STEP_COUNTS if name in table}
    guarded = table.map(lambda cell: f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell)
    names = {name: guarded[name] for name in table.select_dtypes(["str", "object"])}
    return table.assign(**names | counts).to_csv(index=False, float_format="%.10g", lineterminator="\n")
