"""The words of titles, legends and axes."""

import math
from dataclasses import dataclass
from typing import Any

from dsgd_transient.algorithms.rule import BITS_PER_NUMBER
from dsgd_transient.plots.style import FigureStyle

LONGEST_NAME = 80

AXES = {
    "transient_time": "transient time $K_T$",
    "n": "agents $n$",
    "step": "step $k$",
    "gap": r"gap $1-\rho_w$",
    "law": r"$n/(1-\rho_w)^2$",
    "law_ratio": r"$K_T\,(1-\rho_w)^2/n$",
    "mean_error": "error of the average $U$",
    "consensus_error": "disagreement $V$",
    "error_ratio": "error / centralized SGD's",
    "messages": "messages per agent and step",
    "bits": "bits sent per agent",
    "transient_bits": "bits sent per agent by step $K_T$",
    "compression": "compression rate",
    "predicted": "$K_T$ by the closed form",
    "prediction": "measured / closed form",
    "share": "share of $K_T$, by the closed form",
    "order": "power of $n$ in $K_T$",
    "step.theta": r"step parameter $\theta$",
    "problem.noise_variance": r"noise variance $\sigma^2$",
    "problem.curvatures": r"condition number $L/\mu$",
    "problem.concentration": "Dirichlet concentration",
    "problem.dim": "dimension",
    "threshold": "threshold $c$",
    "local_steps": "local steps $H$",
    "link_failure": "failure rate of links $p$",
    "seed": "one point for each seed",
    "batch": "batch size",
}

SETTINGS = {
    ("problem.split", "random"): "shuffled",
    ("problem.split", "by_label"): "sorted by label",
    ("problem.split", "in_order"): "in the file's order",
    ("problem.split", "dirichlet"): "Dirichlet split",
    ("problem.placement", "slowest"): "worst-case targets",
    ("problem.placement", "random"): "shuffled targets",
    ("problem.placement", "ordered"): "ordered targets",
    ("problem.placement", "identical"): "identical targets",
    ("weights", "metropolis"): "Metropolis weights",
    ("weights", "lazy_metropolis"): "lazy Metropolis weights",
    ("weights", "given"): "given weights",
}


STATUSES = {
    "no_transient": "no transient",
    "never": "never catches up",
    "not_reached": "not reached",
    "diverged": "diverged",
    "out_of_range": "out of range",
}


@dataclass(frozen=True)
class Words:
    """Each method returns text that is ready for Matplotlib, after the user's `labels`."""

    style: FigureStyle

    def own(self, *names: str) -> str | None:
        for name in names:
            if name in self.style.labels:
                label = self.style.labels[name]
                return label if self.style.math else literal(label)
        return None

    def name(self, name: str, usual: str) -> str:
        return self.own(name, usual) or literal(shortened(usual))

    def axis(self, key: str) -> str:
        own = self.own(key)
        return AXES.get(key, literal(key_words(key))) if own is None else own

    def setting(self, key: str, value: str) -> str:
        return self.name(f"{key}={value}", SETTINGS.get((key, value), f"{key_words(key)} {value}"))

    def entry(self, case: Any) -> str:
        return self.name(case.entry, case.title or case.entry)

    def variant(self, case: Any) -> str:
        """A varied metric is left out, since the metric is always named."""
        if case.varied in ("", "metric"):
            return self.entry(case)
        return self.own(case.experiment) or f"{self.entry(case)}, {self.setting(case.varied, case.setting)}"

    def algorithm(self, case: Any) -> str:
        name = case.algorithm_entry if case.varied.startswith("algorithm.") else case.algorithm
        return self.name(name, case.algorithm_series)


def compression_rate(cases: Any) -> Any:
    """The bits of a whole vector over the bits of a message, for one case or a table of them."""
    return BITS_PER_NUMBER * cases.dim * cases.messages / cases.bits


def key_words(key: str) -> str:
    """
    >>> key_words("problem.feature_range"), key_words("step.offset")
    ('feature range', 'step offset')
    """
    return key.removeprefix("problem.").removeprefix("algorithm.").replace("_", " ").replace(".", " ")


def shortened(text: str) -> str:
    half = LONGEST_NAME // 2
    return text if len(text) <= LONGEST_NAME else f"{text[:half]}…{text[-half:]}"


def literal(text: str) -> str:
    """A user's words, kept from being read as mathematics, or hidden as a legend's entry that starts with _ is."""
    text = " ".join(text.split()).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def number(value: float) -> str:
    """Mathematics, without its dollars.

    >>> print(number(51161), number(1.8e12))
    51{,}161 1.8{\\times}10^{12}
    """
    if value < 1e7:
        return f"{value:,.0f}".replace(",", "{,}")
    digits, _, power = f"{value:.2e}".partition("e")
    return rf"{float(digits):g}{{\times}}10^{{{int(power)}}}"


def rounded(value: float) -> float:
    """To the three significant digits that a simulated or approximate value deserves at most.

    >>> rounded(51161)
    51200
    """
    return round(value, 2 - math.floor(math.log10(value)))
