"""The text of titles, legends and axes. A user's names stay literal, get a font that has them, and are wrapped."""

import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING, Any

from matplotlib import font_manager
from matplotlib.text import Text

from dsgd_transient.errors import InputError
from dsgd_transient.trials.metrics import METRICS

if TYPE_CHECKING:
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
    "final_error": "error at the budget",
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
    ("weights", "fastest_mixing"): "fastest-mixing weights",
    ("weights", "shortest_transient"): "designed weights",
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
class Labels:
    """Each method returns text that is ready for Matplotlib. The user's `labels` go before the usual ones."""

    style: "FigureStyle"

    def custom(self, *names: str) -> str | None:
        for name in names:
            if name in self.style.labels:
                label = self.style.labels[name]
                return label if self.style.math else literal(label)
        return None

    def name(self, name: str, usual: str) -> str:
        half = LONGEST_NAME // 2
        shortened = usual if len(usual) <= LONGEST_NAME else f"{usual[:half]}…{usual[-half:]}"
        return self.custom(name, usual) or literal(shortened)

    def axis(self, key: str) -> str:
        custom = self.custom(key)
        return AXES.get(key, literal(spelled_out(key))) if custom is None else custom

    def setting(self, key: str, value: str) -> str:
        return self.name(f"{key}={value}", SETTINGS.get((key, value), f"{spelled_out(key)} {value}"))

    def metric(self, name: str) -> str:
        return self.name(name, METRICS[name].words)

    def experiment(self, case: Any) -> str:
        return self.name(case.entry, case.title or case.entry)

    def variant(self, case: Any) -> str:
        """A varied metric is left out, since the metric is always named."""
        if case.varied in ("", "metric"):
            return self.experiment(case)
        return self.custom(case.experiment) or f"{self.experiment(case)}, {self.setting(case.varied, case.setting)}"

    def algorithm(self, case: Any) -> str:
        name = case.algorithm_entry if case.varied.startswith("algorithm.") else case.algorithm
        return self.name(name, case.algorithm_series)


def spelled_out(key: str) -> str:
    """
    >>> spelled_out("problem.feature_range"), spelled_out("step.offset")
    ('feature range', 'step offset')
    """
    return key.removeprefix("problem.").removeprefix("algorithm.").replace("_", " ").replace(".", " ")


def literal(text: str) -> str:
    """A user's text, kept from being read as mathematics, or hidden as a legend's entry that starts with _ is."""
    text = " ".join(text.split()).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def wrapped(line: str, letters: int) -> str:
    """Break a line to so many letters. Mathematics stays whole, and goes to a new line after a colon or a comma.

    >>> wrapped("gradient tracking: $n^2$, law $n^3$", letters=10).splitlines()
    ['gradient', 'tracking:', '$n^2$, law $n^3$']
    """
    if "$" not in line.replace(r"\$", ""):
        return textwrap.fill(line, letters, break_on_hyphens=False, break_long_words="$" not in line)
    parts = re.fullmatch(r"((?:\\\$|[^$])*[:,]) (.*)", line)
    return f"{wrapped(parts[1], letters)}\n{parts[2]}" if parts else line


def fit_text(text: Text, inches: float) -> None:
    """Find a font for a text, and wrap each of its lines that is wider than `inches`."""
    find_font(text)
    lines = []
    for line in text.get_text().splitlines():
        text.set_text(line)
        excess = text.get_window_extent().width / (inches * text.figure.dpi)
        lines.append(wrapped(line, max(10, int(0.95 * len(line) / excess))) if excess > 1 else line)
    text.set_text("\n".join(lines))


@cache
def installed_fonts() -> list[font_manager.FontEntry]:
    """Matplotlib's own list is cached on disk, and misses the fonts that were installed since."""
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in font_manager.fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # Matplotlib skips the fonts it cannot draw, such as bitmaps.
            font_manager.fontManager.addfont(path)
    # The last resort has every character, each as a box.
    fonts = (font for font in font_manager.fontManager.ttflist if not font.name.startswith("Last Resort"))
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name))


def require_font(name: str) -> None:
    names = sorted({font.name for font in installed_fonts()})
    if name not in [*names, "serif", "sans-serif", "monospace"]:
        nearest = get_close_matches(name, names, 3, cutoff=0)
        raise InputError(f"the font {name!r} is not installed. Install it, or use serif, {', '.join(nearest)}")


def lacks(path: str, characters: str) -> bool:
    font = font_manager.get_font(path)
    return any(not font.get_char_index(ord(character)) for character in characters if character.isprintable())


@cache
def font_with(characters: str) -> str | None:
    for font in installed_fonts():
        with suppress(OSError):  # It was removed after Matplotlib listed it.
            if not lacks(font.fname, characters):
                return font.name
    return None


def find_font(text: Text) -> None:
    """Switch to an installed font that has all of the text's characters, if its own has not."""
    characters = "".join(sorted(set(text.get_text())))
    if characters.isascii() or not lacks(font_manager.findfont(text.get_fontproperties()), characters):
        return
    if font := font_with(characters):
        # It goes first, since a text with mathematics in it uses its first font alone.
        text.set_fontfamily([font, *text.get_fontfamily()])
    elif font := font_with("".join(character for character in characters if not character.isascii())):
        text.set_fontfamily([*text.get_fontfamily(), font])
