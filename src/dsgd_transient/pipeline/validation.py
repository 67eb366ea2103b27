"""Validate settings, and say what is wrong in a line that names the key and the remedy."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from dsgd_transient.errors import InputError
from dsgd_transient.model.schedules import Step
from dsgd_transient.pipeline.config import Config, Experiment, Networks
from dsgd_transient.plugins import Plugin
from dsgd_transient.problems.custom import Custom
from dsgd_transient.problems.logistic import Logistic
from dsgd_transient.problems.quadratic import Quadratic
from dsgd_transient.problems.ridge import Ridge
from dsgd_transient.settings import Settings

Model = TypeVar("Model", bound=Settings)

KINDS: dict[str, type[Settings]] = {"quadratic": Quadratic, "ridge": Ridge, "logistic": Logistic, "custom": Custom}
SECTIONS: dict[str, Any] = KINDS | {"experiments": Experiment, "networks": Networks, "step": Step, "(file)": Plugin}
"""The model under each part of an error's location."""


def validated(model: type[Model], values: Any, folder: Path, where: str = "") -> Model:
    try:
        return model.model_validate(values, context={"folder": folder})
    except ValidationError as failure:
        errors = failure.errors()
        # A list whose items all failed is also reported as too short.
        errors = [error for error in errors if error["type"] != "too_short" or not error["input"]] or errors
        lines = [f"{where}{location(error['loc'])}: {explain(error, model)}" for error in errors[:10]]
        raise InputError("\n".join(lines)) from None


def location(parts: tuple[int | str, ...]) -> str:
    """As a user would write it, without the tags that pydantic adds for the members of a union."""
    kept = [part for before, part in zip(("", *parts), parts, strict=False) if not is_tag(before, part)]
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in kept).lstrip(".") or "config"


def is_tag(before: int | str, part: int | str) -> bool:
    return part in ("(name)", "(file)") or (before == "problem" and part in KINDS)


def explain(error: Any, root: type[Settings] = Config) -> str:
    match error["type"]:
        case "extra_forbidden":
            owner = next((SECTIONS[part] for part in reversed(error["loc"][:-1]) if part in SECTIONS), root)
            close = get_close_matches(str(error["loc"][-1]), owner.model_fields, n=1)
            return (
                f"unknown key. Did you mean {close[0]}?"
                if close
                else f"unknown key. Use {', '.join(owner.model_fields)}"
            )
        case "missing":
            return "this key is required. Add it"
        case "union_tag_not_found" | "union_tag_invalid":
            return f"set kind to one of {', '.join(KINDS)}"
        case "value_error":
            return str(error["ctx"]["error"])
        case "list_type" | "tuple_type":
            return f"must be a list, not {error['input']!r:.60}. Put it in square brackets"
        case "model_type" | "model_attributes_type" | "dict_type":
            return f"must hold keys and values, as in {{key: value}}, not {error['input']!r:.60}"
    return f"{error['msg'].replace('Input should', 'must')}, not {error['input']!r:.60}"
