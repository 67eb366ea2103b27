"""Every built-in algorithm by name, and an algorithm as a config or a caller chooses it."""

import pkgutil
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from dsgd_transient.algorithms.algorithm import Algorithm, algorithm
from dsgd_transient.algorithms.compressors import Compressor
from dsgd_transient.errors import InputError
from dsgd_transient.plugins import Plugin
from dsgd_transient.settings import File, Settings, Whole, validated
from dsgd_transient.steps import Step

RULES = import_module("dsgd_transient.algorithms.rules")

ALGORITHMS: dict[str, Algorithm] = {
    value.name: value
    for family in pkgutil.iter_modules(RULES.__path__)
    for value in vars(import_module(f"{RULES.__name__}.{family.name}")).values()
    if isinstance(value, Algorithm)
}


OWN_CONDITIONS = ("step", "local_steps")


class AlgorithmChoice(Settings):
    """A built-in's name, or a function's in `file`. It may have its own `step` and `local_steps`.

    Every other key sets a constant.

    >>> choice = AlgorithmChoice(name="choco", compressor={"kind": "top_k", "share": 0.2})
    >>> choice.title, choice.legend
    ('choco compressor=top 20%', 'CHOCO-SGD, top 20%')
    """

    model_config = ConfigDict(extra="allow")

    name: str
    file: File | None = None
    label: str | None = Field(None, min_length=1, max_length=200, coerce_numbers_to_str=True)
    step: Step | None = None
    local_steps: Whole | None = Field(None, ge=1, le=1000)

    @model_validator(mode="before")
    @classmethod
    def from_name(cls, value: Any) -> Any:
        value = {"name": value} if isinstance(value, str) else value
        if isinstance(value, dict) and isinstance(value.get("name"), str) and not value.keys() & {"file", "function"}:
            return value | {"name": builtin_name(value["name"])}
        return value

    @model_validator(mode="after")
    def loads(self) -> Self:
        self.load()
        return self

    def load(self) -> Algorithm:
        function = Plugin(file=self.file, name=self.name).load() if self.file else self.name
        return self.applied_to(function)

    def applied_to(self, function: Any) -> Algorithm:
        return as_algorithm({"name": function, "label": self.label, **self.conditions, **(self.model_extra or {})})

    @property
    def conditions(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in OWN_CONDITIONS if getattr(self, key) is not None}

    @property
    def title(self) -> str:
        """What the tables call it: its label, or else its name and the constants that were set."""
        settings = {**self.load().constants, **self.conditions}
        return self.label or " ".join([self.name, *(f"{key}={value}" for key, value in settings.items())])

    @property
    def legend(self) -> str:
        """What figures and sentences call it."""
        return self.load().label

    def legend_across(self, constant: str) -> str:
        """The legend of a series along which one constant varies. Of a compressor it still names the kind."""
        loaded = self.load()
        value = {**loaded.defaults, **loaded.constants}.get(constant)
        others = {key: each for key, each in (self.model_extra or {}).items() if key != constant}
        without = type(self)(**{key: getattr(self, key) for key in type(self).model_fields}, **others).legend
        return f"{without}, {value.title}" if isinstance(value, Compressor) else without


def builtin_name(text: str) -> str:
    """The name of the built-in algorithm that has this name or label, in any case; or else the text.

    >>> builtin_name("DSGD"), builtin_name("Gradient Tracking"), builtin_name("Adam")
    ('dsgd', 'dsgt', 'Adam')
    """
    spelled = text.casefold().replace(" ", "_")
    matches = (
        each.name for each in ALGORITHMS.values() if spelled in (each.name, each.label.casefold().replace(" ", "_"))
    )
    return next(matches, text)


def as_algorithm(given: Any) -> Algorithm:
    """Take a name, a function, or a dictionary with one of them as `name`, beside constants, `label` and `file`."""
    if isinstance(given, Algorithm):
        return given
    if isinstance(given, AlgorithmChoice):
        return given.load()
    if isinstance(given, str) and builtin_name(given) in ALGORITHMS:
        return ALGORITHMS[builtin_name(given)]
    if callable(given):
        return algorithm()(given)
    if not (isinstance(given, Mapping) and "name" in given):
        raise InputError(f"there is no algorithm {given!r}. Use {', '.join(ALGORITHMS)}, or a function of your own")
    if given.get("file"):
        return AlgorithmChoice(**given).load()
    constants = {key: value for key, value in given.items() if key not in AlgorithmChoice.model_fields}
    conditions = {key: given[key] for key in OWN_CONDITIONS if given.get(key) is not None}
    if "step" in conditions:
        conditions["step"] = validated(Step, conditions["step"], where="step.")
    chosen = replace(as_algorithm(given["name"]).setting(**constants), conditions=conditions)
    return replace(chosen, label=given.get("label") or label_with_constants(chosen))


def label_with_constants(chosen: Algorithm) -> str:
    settings = (
        str(value) if isinstance(value, Compressor) else f"{key.replace('_', ' ')} {value}"
        for key, value in {**chosen.constants, **chosen.conditions}.items()
    )
    return ", ".join([chosen.label, *settings])
