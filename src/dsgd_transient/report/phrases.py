"""The pieces of the report's sentences. A user's name always stands in quotes, so that any name reads well."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dsgd_transient.engines.catalogue import ENGINES

MOST_LISTED = 6
NUMBER = re.compile(r"-?[\d._]+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Paragraph:
    """Plain text, after a few words in bold."""

    lead: str
    text: str


def sentences(*parts: str) -> str:
    return " ".join(part[0].upper() + part[1:] for part in parts if part)


def listed(items: Iterable[str], most: int | None = None) -> str:
    """
    >>> listed("a"), listed("abca"), listed("abcde", most=2)
    ('a', 'a, b and c', 'a, b and 3 more')
    """
    words = list(dict.fromkeys(items))
    if most and len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, one: str, many: str = "") -> str:
    """
    >>> counted(1, "case"), counted(1200, "case"), counted(0, "holds", "hold")
    ('1 case', '1,200 cases', '0 hold')
    """
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def rounded(value: float) -> str:
    """Three digits, which any processor reproduces.

    >>> rounded(37), rounded(54939), rounded(5.133e18), rounded(0.19812)
    ('37.0', '54,900', '5.13·10¹⁸', '0.198')
    """
    if value < 99.95:
        return f"{value:#.3g}" if value else "0"
    if value < 1e6:
        return f"{float(f'{value:.3g}'):,.0f}"
    mantissa, power = f"{value:.2e}".split("e")
    return f"{mantissa}·10{str(int(power)).translate(str.maketrans('0123456789', '⁰¹²³⁴⁵⁶⁷⁸⁹'))}"


def span(values: Iterable[float], form: Any = rounded) -> str:
    values = list(values)
    return " to ".join(dict.fromkeys(form(value) for value in (min(values), max(values))))


def whole(value: float) -> str:
    return f"{value:,.0f}" if value < 1e6 else rounded(value)


def entry_name(case: Any) -> str:
    """As a heading."""
    return case.title.rstrip(".") or f"Experiment “{case.entry}”"


def variant_name(case: Any) -> str:
    return entry_name(case) + (f", with {setting_words(case)}" if case.varied else "")


def setting_words(case: Any) -> str:
    value = case.setting if NUMBER.fullmatch(case.setting) else f"“{case.setting}”"
    return f"{key_words(case.varied)} set to {value}"


def key_words(key: str) -> str:
    """
    >>> key_words("problem.noise_variance"), key_words("step.theta"), key_words("local_steps")
    ('the noise variance', "the step's theta", 'the local steps')
    """
    owner, _, name = key.replace("_", " ").rpartition(".")
    return f"the step's {name}" if owner == "step" else f"the {name}"


def algorithm_words(case: Any) -> str:
    """In quotes unless it is a built-in as it comes. Words lose their capital, and acronyms keep theirs."""
    label = case.algorithm_label
    if not (case.builtin and case.algorithm == case.algorithm_name):
        return f"“{label}”"
    return label[0].lower() + label[1:] if label[1].islower() else label


def topology_words(case: Any) -> str:
    return f"the {case.topology_label}" if case.family else f"“{case.topology_label}”"


def network_words(case: Any) -> str:
    return (
        f"{topology_words(case)} of {case.n:,} agents" if case.family else f"{topology_words(case)} ({case.n:,} agents)"
    )


def time_words(case: Any) -> str:
    """A case's K_T, with no more certainty than its engine gives."""
    value, kind = whole(case.transient_time), ENGINES[case.engine]
    if not (kind.sampled or kind.exact):
        return f"approximately {whole(float(f'{case.transient_time:.3g}'))}"
    if kind.exact or case.ci_low == case.ci_high:
        return value
    high = "∞" if math.isnan(case.ci_high) else whole(case.ci_high)
    return f"{value} [{whole(case.ci_low)}, {high}]"
