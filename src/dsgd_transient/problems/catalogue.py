"""The problems that a config can name."""

from typing import Annotated

from pydantic import Field

from dsgd_transient.problems.custom import Custom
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

AnyProblem = Annotated[Quadratic | Ridge | Logistic | Softmax | LeastSquares | Custom, Field(discriminator="kind")]
