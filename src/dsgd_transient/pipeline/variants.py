"""Expand an experiment's `vary`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dsgd_transient.algorithms.catalogue import AlgorithmChoice
from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.config import Experiment, given
from dsgd_transient.problems.catalogue import PROBLEMS
from dsgd_transient.settings import validated
from dsgd_transient.trials.estimates import Endpoint, Goal
from dsgd_transient.trials.trial import Conditions

PLAIN_KEYS = ("weights", *Conditions.model_fields, *Goal.model_fields, *Endpoint.model_fields)
STEP_KEEPS = {
    "scale": ("offset", "power"),
    "offset": ("scale", "theta", "power"),
    "power": ("scale", "theta", "offset"),
    "theta": ("power",),
}
"""What remains of an experiment's own step when one key is varied. `constant` and `stages` replace it whole."""
ABSENT = object()


@dataclass(frozen=True)
class Variant:
    """An experiment with one key of its `vary` set to one value, or the experiment itself."""

    experiment: Experiment
    name: str
    key: str = ""
    setting: str = ""
    """The value, as text."""
    level: float | None = None
    """The value, if it has a place on an axis."""

    def series_of(self, algorithm: AlgorithmChoice) -> str:
        owner, *constant = self.key.split(".")
        return algorithm.legend_across(constant[0]) if owner == "algorithm" else algorithm.legend

    def spares(self, algorithm: AlgorithmChoice) -> bool:
        """Whether it varies a constant that this algorithm does not have."""
        owner, *constant = self.key.split(".")
        return owner == "algorithm" and constant_of(algorithm, constant) is ABSENT


def variants(experiment: Experiment, folder: Path, where: str) -> Iterator[Variant]:
    if not experiment.vary:
        yield Variant(experiment, experiment.name)
    for key, values in experiment.vary.items():
        path = key.split(".")
        if reason := cannot_vary(experiment, path):
            raise InputError(f"{where}.vary: {key!r} cannot be varied. {reason}")
        for value in values:
            varied = validated(
                Experiment, given(experiment) | change(experiment, path, value), folder, f"{where}.vary."
            )
            checked = checked_value(varied, path)
            setting = str(checked) if path[0] == "algorithm" and isinstance(checked, BaseModel) else as_written(value)
            yield Variant(varied, f"{experiment.name} {path[-1]}={setting}", key, setting, level(path[-1], checked))


def cannot_vary(experiment: Experiment, path: list[str]) -> str | None:
    match path:
        case ["algorithm", *constant] if constant:
            if all(constant_of(algorithm, constant) is ABSENT for algorithm in experiment.algorithms):
                known = {name: None for algorithm in experiment.algorithms for name in algorithm.load().defaults}
                return f"No algorithm here has that constant. They have {', '.join(known) or 'none'}"
            return None
        case ["problem" | "step", key] if key != "kind":
            return None
        case [key] if key in PLAIN_KEYS:
            return None
    return f"Use problem.KEY, step.KEY, algorithm.KEY, {', '.join(PLAIN_KEYS)}"


def change(experiment: Experiment, path: list[str], value: Any) -> dict[str, Any]:
    """The experiment's one key that changes, with its new value."""
    match path:
        case ["algorithm", *constant]:
            return {"algorithms": [with_constant(each, constant, value) for each in experiment.algorithms]}
        case ["problem", key]:
            keys, kind = given(experiment.problem) | {key: value}, type(experiment.problem)
            return {"problem": keys if kind in PROBLEMS.values() else kind(**keys)}
        case ["step", key]:
            own = given(experiment.step) if experiment.step else {}
            return {"step": {name: own[name] for name in STEP_KEEPS.get(key, ()) if name in own} | {key: value}}
    return {path[0]: value}


def constant_of(algorithm: AlgorithmChoice, path: list[str]) -> Any:
    loaded = algorithm.load()
    value = {**loaded.defaults, **loaded.constants}.get(path[0], ABSENT)
    for key in path[1:]:
        value = dict(value).get(key, ABSENT) if isinstance(value, BaseModel) else ABSENT
    return value


def with_constant(algorithm: AlgorithmChoice, path: list[str], value: Any) -> Any:
    """An algorithm without that constant stays as it is, as a baseline."""
    if constant_of(algorithm, path) is ABSENT:
        return algorithm
    while len(path) > 1:
        *path, key = path
        value = dict(constant_of(algorithm, path)) | {key: value}
    return given(algorithm) | {path[0]: value}


def checked_value(experiment: Experiment, path: list[str]) -> Any:
    if path[0] == "algorithm":
        values = (constant_of(algorithm, path[1:]) for algorithm in experiment.algorithms)
        return next(value for value in values if value is not ABSENT)
    section = getattr(experiment, path[0])
    return getattr(section, path[1]) if path[1:] else section


def level(key: str, value: Any) -> float | None:
    if key == "curvatures":
        return max(value) / min(value)
    if isinstance(value, BaseModel):  # A compressor has one number.
        value = dict(value).get("share", dict(value).get("levels"))
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


def as_written(value: Any) -> str:
    """
    >>> as_written({"classes": ["no", "yes"], "penalty": "1e-3"})
    '{classes: [no, yes], penalty: 1e-3}'
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_written(each)}" for key, each in value.items()) + "}"
    return f"[{', '.join(map(as_written, value))}]" if isinstance(value, list | tuple) else str(value)
