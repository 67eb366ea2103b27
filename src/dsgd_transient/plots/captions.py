"""The part of a caption that depends on the experiments: their problems, their metric, and how they were measured."""

from collections.abc import Iterable

from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.plots.entries import Entry
from dsgd_transient.trials.metrics import METRICS


def caption(opening: str, entries: list[Entry]) -> str:
    problems = dict.fromkeys(problem_of(entry) for entry in entries)
    metrics = (f"the {METRICS[name].words}" for entry in entries for name in entry.cases.metric)
    engines = [ENGINES[name] for entry in entries for name in entry.cases.engine]
    sentences = [
        opening,
        f"{'The problem is' if len(problems) == 1 else 'The problems are'} {'; and '.join(problems)}."
        if all(problems) and len(problems) <= 2
        else "",
        f"K_T is measured in {listed(metrics, 'or')}.",
    ]
    if any(not (engine.sampled or engine.exact) for engine in engines):
        sentences.append("Approximate values are marked as such.")
    return " ".join(filter(None, sentences))


def problem_of(entry: Entry) -> str:
    """Nothing, if no one phrase is true of all its variants. The panels' titles tell those apart."""
    phrases = set(entry.cases.problem_words)
    return phrases.pop() if len(phrases) == 1 else ""


def listed(phrases: Iterable[str], conjunction: str = "and") -> str:
    """
    >>> listed(["ring", "grid", "ring", "star"])
    'ring, grid and star'
    """
    *others, last = dict.fromkeys(phrases)
    return f"{', '.join(others)} {conjunction} {last}" if others else last
