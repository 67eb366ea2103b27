"""An algorithm: its update rule, and all that the rest of the package needs to know of it."""

import inspect
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import update_wrapper
from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from dsgd_transient.algorithms.compressors import AnyCompressor, Compressor
from dsgd_transient.algorithms.rule import Start
from dsgd_transient.errors import InputError

Mix = Callable[[Any], Any]
Inertia = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(gt=0, le=1)]


@dataclass(frozen=True)
class Order:
    """A published transient time, n^`agents`/gap^`gap`."""

    agents: float
    gap: float


@dataclass(eq=False)
class Algorithm:
    """`function(x, gradient, step, mix, *memory, **constants)` returns the next x, and then the next memory."""

    function: Callable[..., Any]
    name: str
    label: str
    """For legends and sentences."""
    starts: Mapping[str, Start] = field(default_factory=dict)
    """The memory that does not start at 0."""
    published: Order | None = None
    needs_nonnegative_spectrum: bool = False
    constants: Mapping[str, Any] = field(default_factory=dict)
    """Those that the user has set."""
    conditions: Mapping[str, Any] = field(default_factory=dict)
    """Its own `step` and `local_steps`, which replace those of the experiment."""

    def __post_init__(self) -> None:
        update_wrapper(self, self.function, updated=())

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **{**self.constants, **keywords})

    def __repr__(self) -> str:
        return f"Algorithm({self.name!r})"

    @property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())

    @property
    def defaults(self) -> dict[str, Any]:
        """Every constant: the parameters with a default."""
        return {each.name: each.default for each in self.parameters if each.default is not each.empty}

    def setting(self, **constants: Any) -> "Algorithm":
        """The same algorithm with other constants."""
        for name in constants.keys() - self.defaults.keys():
            known = f"Use {', '.join(self.defaults)}" if self.defaults else "It has none"
            raise InputError(f"the algorithm {self.name} has no constant {name}. {known}")
        checked = {name: self.checked(name, value) for name, value in constants.items()}
        return replace(self, constants={**self.constants, **checked})

    def checked(self, name: str, value: Any) -> Any:
        """A constant must fit its annotation if that has bounds, or else be of its default's kind."""
        parameter = inspect.signature(self.function).parameters[name]
        kind: Any = parameter.annotation
        if isinstance(parameter.default, Compressor):
            if not isinstance(value, Compressor | Mapping):
                raise InputError(f"give the {name} of {self.name} as in {{kind: top_k, share: 0.1}}, not as {value!r}")
            kind = AnyCompressor
        elif "Annotated" not in repr(kind) or isinstance(kind, str):
            kind = {bool: bool, int: int | float, float: float}.get(type(parameter.default), Any)
        if isinstance(value, bool) and isinstance(parameter.default, numbers.Real) and kind is not bool:
            raise InputError(f"the constant {name} of {self.name} must be a number, not {value}")
        try:
            return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False)).validate_python(value)
        except ValidationError as failure:
            error = failure.errors()[0]
            key = ".".join([name, *map(str, error["loc"][1:])])
            raise InputError(
                f"the constant {key} of {self.name} cannot be {error['input']!r}: {error['msg']}"
            ) from None


def algorithm(
    label: str | None = None,
    starts: Mapping[str, Start] | None = None,
    published: Order | None = None,
    needs_nonnegative_spectrum: bool = False,
) -> Callable[[Callable[..., Any]], Algorithm]:
    """Decorate an update rule, to give it a label or memory that does not start at 0. A plain function needs neither.

    The rule is `function(x, gradient, step, mix, *memory, **constants)`. It returns the next x and memory.

    Parameters
    ----------
    label : str, optional
        Its name in legends.
    starts : dict, optional
        For some of the memory's names, a number or `"x"`.
    published : Order, optional
        The order of its published transient time, for the table `orders`.
    needs_nonnegative_spectrum : bool
        Refuse a network unless its W is fixed and symmetric, with no negative eigenvalue.

    Returns
    -------
    callable
        The decorator.

    Examples
    --------
    >>> @algorithm("Heavy ball", starts={"last_x": "x"})
    ... def heavy_ball(x, gradient, step, mix, last_x, inertia=0.5):
    ...     return mix(x - (1 - inertia) * step * gradient + inertia * (x - last_x)), x
    >>> heavy_ball.defaults
    {'inertia': 0.5}
    """
    if callable(label):
        raise InputError("write @algorithm() with its brackets")

    def record(function: Callable[..., Any]) -> Algorithm:
        name = getattr(getattr(function, "func", function), "__name__", "algorithm")
        return Algorithm(function, name, label or name, starts or {}, published, needs_nonnegative_spectrum)

    return record
