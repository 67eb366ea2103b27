"""A table's cells as people read them."""

from typing import Any

import pandas as pd

from dsgd_transient.analysis.fits import is_approximate, with_interval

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
PLACES = {"decades": 1, "z": 1} | dict.fromkeys(
    ["gain", *with_interval("shuffled_gain"), "claimed_order", *with_interval("measured_order")], 2
)
ENGINE_OF = {"transient_time": "engine", "against_time": "against"}
"""The column that says where a value comes from."""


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
    if "verdict" in text:
        text["verdict"] = text.verdict.str.replace("_", " ")
    if "correction" in text:
        text["verdict"] = text.verdict.mask((text.verdict == "holds") & (text.correction != ""), "holds once corrected")
    return text.rename(columns=lambda name: name.replace("_", " "))
