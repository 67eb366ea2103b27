"""Settings by what they hold, wherever their files are."""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from dsgd_transient.model.seeds import digest
from dsgd_transient.model.trial import Trial
from dsgd_transient.pipeline.case import Case, is_builtin
from dsgd_transient.plugins import Plugin


def keys_and_values(settings: BaseModel | dict) -> dict[str, Any]:
    """`dict(settings)` would also hold what the model has cached, such as its data."""
    if isinstance(settings, dict):
        return settings
    return {key: getattr(settings, key) for key in type(settings).model_fields} | (settings.model_extra or {})


def content(value: Any, of_file: Callable[[Path], Any]) -> Any:
    """The value as JSON, with each file replaced by `of_file`, and data that were given in Python by a hash."""
    if isinstance(value, BaseModel | dict):
        return {key: content(each, of_file) for key, each in keys_and_values(value).items()}
    if isinstance(value, list | tuple):
        return [content(each, of_file) for each in value]
    if isinstance(value, Path):
        return of_file(value)
    if hasattr(value, "toarray"):
        value = value.toarray()
    if hasattr(value, "__array__"):
        return [list(map(str, getattr(value, "columns", ()))), array_hash(np.asarray(value))]
    return getattr(value, "__name__", "function") if callable(value) else value


def given(settings: BaseModel) -> dict[str, Any]:
    """The keys that the user set. Defaults stay unset, since some of them follow other keys."""
    return {key: value for key, value in settings if key in settings.model_fields_set or key == "kind"}


def as_given(value: Any) -> Any:
    """Settings as plain values, which validate to the same again."""
    if isinstance(value, list):
        return list(map(as_given, value))
    if isinstance(value, BaseModel | dict):
        return {key: as_given(each) for key, each in (value if isinstance(value, dict) else given(value)).items()}
    return str(value) if isinstance(value, Path) else value


def array_hash(array: np.ndarray) -> str:
    values = repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
    return digest(array.shape, str(array.dtype), hashlib.sha256(values).hexdigest())


def files_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, BaseModel):
        for each in keys_and_values(value).values():
            yield from files_in(each)


def own_code_hash(case: Case, trial: Trial) -> str:
    """A user's own code may read files that the config does not name. What it read shows in what it returns.

    Left out is the rounding in which two machines differ: that of the arrays, and a rule that holds the gap.
    """
    parts = []
    if isinstance(case.problem, Plugin):
        instance = trial.instance
        arrays = [*instance.parameters, *instance.rows, instance.start, np.round(instance.optimum, 6) + 0.0]
        with np.errstate(over="ignore"):
            parts += [array_hash(np.asarray(each, np.float32)) for each in arrays]
    if not is_builtin(case.algorithm):
        asks_for = {parameter.name for parameter in case.algorithm.load().parameters}
        parts.append("" if asks_for & {"gap", "overlap"} else trial.rule.fingerprint)
    return digest(parts) if parts else ""


def plain(text: str) -> str:
    """Safe in a path on any file system."""
    return re.sub(r"[^a-z0-9_]+", "_", text.lower())[:40]
