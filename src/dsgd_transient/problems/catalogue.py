"""The problems that a config can name."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from dsgd_transient.errors import InputError
from dsgd_transient.problems.custom import Custom, FunctionProblem
from dsgd_transient.problems.instance import NamedProblem
from dsgd_transient.problems.least_squares import LeastSquares
from dsgd_transient.problems.logistic import Logistic
from dsgd_transient.problems.quadratic import Quadratic
from dsgd_transient.problems.ridge import Ridge
from dsgd_transient.problems.softmax import Softmax

PROBLEMS: dict[str, type[NamedProblem]] = {
    "quadratic": Quadratic,
    "ridge": Ridge,
    "logistic": Logistic,
    "softmax": Softmax,
    "least_squares": LeastSquares,
    "custom": Custom,
}


def function_as_problem(value: Any) -> Any:
    if isinstance(value, type) and issubclass(value, NamedProblem):
        raise InputError(f"call the problem's class, as in {value.__name__}()")
    if callable(value) and not isinstance(value, NamedProblem):
        return FunctionProblem(kind="custom", name=getattr(value, "__name__", "problem"), function=value)
    return value


AnyProblem = Annotated[
    Quadratic | Ridge | Logistic | Softmax | LeastSquares | Custom,
    Field(discriminator="kind"),
    BeforeValidator(function_as_problem),
]
