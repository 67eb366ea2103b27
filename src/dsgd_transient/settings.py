"""The base of every validated setting, and messages that name a bad key and its remedy."""

import inspect
import textwrap
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from dsgd_transient.errors import InputError

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]

Documented = TypeVar("Documented")
Model = TypeVar("Model", bound=BaseModel)
Location = tuple[int | str, ...]

EXAMPLES = {"step": "{constant: 0.01} or {scale: 3, offset: 20}", "problem": "{kind: ridge}"}


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


def existing(path: Path, info: ValidationInfo) -> Path:
    """Resolve a user's path against the folder of the config that names it."""
    path = Path((info.context or {}).get("folder", "")) / path.expanduser()
    if not path.is_file():
        raise InputError(f"there is no file {path}. Paths in a config start from the config's folder")
    return path.absolute()


def scientific(value: Any) -> Any:
    """Take 1e7 and 1E7 for whole numbers, but not True for 1."""
    if isinstance(value, bool):
        raise InputError(f"must be a whole number, not {value}")
    return float(value) if isinstance(value, str) and "e" in value.lower() and value[0].isdigit() else value


Whole = Annotated[int, BeforeValidator(scientific)]

File = Annotated[Path, AfterValidator(existing)]


class SettingsClass(ModelMetaclass):
    """Makes a pydantic model behave at a prompt as a plain class does: in its arguments, its errors and its `help`."""

    def __call__(cls: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().__call__(**cls.as_keywords(arguments, keywords))
        except ValidationError as failure:  # In `__init__`, this would also catch nested validation.
            raise refusal(cls, failure, f"{cls.__name__}.") from None

    @property
    def __signature__(cls: Any) -> inspect.Signature:
        """The fields and their defaults. Their types are in the docstring, since pydantic's are full of validators."""
        leading = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY, default=None) for name in cls.positional]
        fields = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=field.get_default(call_default_factory=True)
            )
            for name, field in cls.model_fields.items()
            if name != "kind"
        ]
        return inspect.Signature([*leading, *fields])

    @__signature__.setter
    def __signature__(cls: Any, ignored: Any) -> None:
        """Pydantic sets its own."""

    def __dir__(cls: Any) -> list[str]:
        """`help` lists these. A user needs only the fields, which the docstring describes."""
        return ["__call__"] if any("__call__" in vars(base) for base in cls.__mro__) else []


class Settings(BaseModel, metaclass=SettingsClass):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
    positional: ClassVar[tuple[str, ...]] = ()
    """The names of the arguments that `as_keywords` takes by position."""

    @classmethod
    def as_keywords(cls, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        if arguments:
            first = next(name for name in cls.model_fields if name != "kind")
            raise InputError(f"{cls.__name__} takes keywords, as in {cls.__name__}({first}=…)")
        return keywords

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """Only what differs from the defaults, and of an array only its shape."""
        for name, field in type(self).model_fields.items():
            if (text := abbreviated(getattr(self, name))) != abbreviated(field.get_default(call_default_factory=True)):
                yield name, Shown(text)


class Shown(str):
    __repr__ = str.__str__


def abbreviated(value: Any) -> str:
    """
    >>> import numpy as np
    >>> abbreviated((np.zeros((30, 4)), list(range(30))))
    '(<30 × 4>, <30>)'
    """
    if getattr(value, "shape", ()):
        return f"<{' × '.join(f'{length:,}' for length in value.shape)}>"
    if not isinstance(value, list | tuple):
        return repr(value)
    return f"<{len(value):,}>" if len(value) > 6 else f"({', '.join(map(abbreviated, value))}{',' * (len(value) == 1)})"


def documented(**passages: str) -> Callable[[Documented], Documented]:
    """Fill each line `{name}` of a docstring with a passage that several docstrings share."""

    def fill(target: Documented) -> Documented:
        target.__doc__ = inspect.cleandoc(target.__doc__ or "")
        for name, passage in passages.items():
            target.__doc__ = target.__doc__.replace(f"{{{name}}}", textwrap.dedent(passage).strip())
        return target

    return fill


def validated(model: type[Model], values: Any, folder: Path | None = None, where: str = "") -> Model:
    """Relative paths start from `folder`. Each message starts with `where` and the key."""
    try:
        return model.model_validate(values, context={"folder": folder or ""})
    except ValidationError as failure:
        raise refusal(model, failure, where) from None


def refusal(model: type[BaseModel], failure: ValidationError, where: str) -> InputError:
    errors = failure.errors()
    # A list whose items all failed is also reported as too short.
    errors = [error for error in errors if error["type"] != "too_short" or not error["input"]] or errors
    lines: dict[str, str] = {}
    for error in errors:
        path, owner = follow(model, error["loc"])
        lines.setdefault(f"{where}{path}".strip("."), explain(error, owner))
    shown = [f"{key}: {cause}" if key else cause for key, cause in lines.items()]
    return InputError("\n".join(shown[:10]))


def follow(model: type[BaseModel], location: Location) -> tuple[str, type[BaseModel]]:
    """The location as a user would write it, without pydantic's tags for unions; and the model of its last key."""
    path, owner, candidates = "", model, [model]
    for part in location:
        tagged = [each for each in candidates if getattr(each.model_fields.get("kind"), "default", None) == part]
        if isinstance(part, int):
            path += f"[{part}]"
        elif tagged or (len(candidates) > 1 and any(part == each.__name__.lower() for each in candidates)):
            candidates = tagged or [each for each in candidates if part == each.__name__.lower()]
        elif candidates:
            owner, path = candidates[0], f"{path}.{part}"
            field = owner.model_fields.get(part)
            candidates = list(models_in(field.annotation)) if field else []
    return path.lstrip("."), owner


def models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


def explain(error: Any, owner: type[BaseModel]) -> str:
    key, given = str(error["loc"][-1]) if error["loc"] else "", f"{error['input']!r:.60}"
    match error["type"]:
        case "extra_forbidden":
            known = [name for name in owner.model_fields if name != "kind"]
            close = get_close_matches(key, known, n=1)
            return f"unknown key. {f'Did you mean {close[0]}?' if close else 'Use ' + ', '.join(known)}"
        case "missing":
            return "this key is required. Add it"
        case "union_tag_invalid":
            return f"set kind to one of {error['ctx']['expected_tags'].replace(chr(39), '')}"
        case "union_tag_not_found":
            kinds = models_in(owner.model_fields[key].annotation) if key in owner.model_fields else ()
            names = [get_args(each.model_fields["kind"].annotation)[0] for each in kinds]
            return f"set kind to one of {', '.join(names)}" if names else "the key kind is required. Add it"
        case "value_error":
            return str(error["ctx"]["error"])
        case "list_type" | "tuple_type":
            return f"must be a list, not {given}. Put it in square brackets"
        case "model_type" | "model_attributes_type" | "dict_type":
            return f"must hold keys and values, as in {EXAMPLES.get(key, '{key: value}')}, not {given}"
    return f"{error['msg'].replace('Input should', 'must')}, not {given}"
