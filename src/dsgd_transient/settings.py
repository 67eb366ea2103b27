"""The base of every validated setting."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from dsgd_transient.errors import InputError
from dsgd_transient.validation import refusal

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


Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Whole = Annotated[int, BeforeValidator(scientific)]
File = Annotated[Path, AfterValidator(existing)]


class Explaining(ModelMetaclass):
    """Turns a bad keyword into a message with a remedy. In `__init__`, this would also catch nested validation."""

    def __call__(cls: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().__call__(*arguments, **keywords)
        except ValidationError as failure:
            raise refusal(cls, failure, f"{cls.__name__}.") from None


class Settings(BaseModel, metaclass=Explaining):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
