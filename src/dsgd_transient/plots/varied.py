"""Cases whose varied number goes on an axis, and so out of their titles and labels."""

import math
import re
from dataclasses import replace
from typing import Any

import pandas as pd

from dsgd_transient.algorithms.rule import BITS_PER_NUMBER
from dsgd_transient.errors import InputError
from dsgd_transient.plots.view import View
from dsgd_transient.plots.words import Words, key_words

TRAITS = ("entry", "algorithm", "topology", "n", "metric")
COMPRESSORS = {r"top [\d.e-]+%": "top-k", r"random [\d.e-]+%": "random-k", r"\d+ levels": "quantized"}


def along_one_key(view: View) -> View:
    cases = view.cases[view.cases.level.notna()]
    keys = cases.varied.unique()
    if len(keys) != 1:
        remedy = f"Choose one, as in varied={keys[0]!r}" if len(keys) else "Add one under vary"
        raise InputError(f"this figure shows one varied number, and the results have {len(keys)}. {remedy}")
    return view.showing(cases)


def methods(view: View) -> View:
    """Name each algorithm without the constant that is varied, so that all its values make one series."""

    def renamed(cases: pd.DataFrame) -> pd.DataFrame:
        return cases.assign(algorithm_words=[method_words(case, view.words) for case in cases.itertuples()])

    return replace(view, whole=renamed(view.whole), cases=renamed(view.cases))


def method_words(case: Any, words: Words) -> str:
    if not case.varied.startswith("algorithm.") or pd.isna(case.level):
        return case.algorithm_words
    name, *constants = case.algorithm_label.split(", ")
    if not case.varied.startswith("algorithm.compressor"):
        kept = [each for each in constants if not each.startswith(f"{key_words(case.varied)} ")]
    else:
        kept = [compressor_kind(each) or each for each in constants]
        # A user's own label does not name the compressor, but the varied setting may.
        if not math.isclose(compression_rate(case), 1):
            kept.append(compressor_kind(case.setting))
    return words.name(case.algorithm_name, ", ".join(filter(None, dict.fromkeys([name, *kept]))))


def compression_rate(cases: Any) -> Any:
    """The bits of a whole vector over the bits of a message, for one case or a table of them."""
    return BITS_PER_NUMBER * cases.dim * cases.messages / cases.bits


def compressor_kind(text: str) -> str:
    return next((kind for pattern, kind in COMPRESSORS.items() if re.fullmatch(pattern, text)), "")


def scale_for(levels: pd.Series) -> str:
    """Logarithmic, if the levels are positive and far apart."""
    return "log" if 0 < 4 * levels.min() <= levels.max() else "linear"
