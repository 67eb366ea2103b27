"""What the problems on real data share: their settings, and the way from a table to an instance."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from dsgd_transient.errors import InputError
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.instance import MAX_DIM, Instance
from dsgd_transient.problems.loss import Loss
from dsgd_transient.problems.objective import Objective
from dsgd_transient.problems.record import NamedProblem
from dsgd_transient.problems.sampled import MAX_DIAGONALISED, LossModel
from dsgd_transient.problems.splits import SPLITS, Split, share_out
from dsgd_transient.problems.steps import suited_step
from dsgd_transient.readers.labelled import Dataset, Rows
from dsgd_transient.settings import Positive, existing

Label = bool | int | float | str
USUAL_CONCENTRATION = 0.5


def file_or_rows(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str | Path):
        return existing(Path(value), info)
    if value is None or hasattr(value, "columns") or (isinstance(value, tuple | list) and len(value) == 2):
        return value
    raise InputError("data must be the path of a file or, from Python, a DataFrame or a pair (features, labels)")


def several(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


Names = Annotated[tuple[str | int, ...], BeforeValidator(several)]


class Posed(NamedTuple):
    rows: np.ndarray
    """What `gradient` draws from."""
    features: np.ndarray
    """What `loss` takes the scores of."""
    loss: Loss
    gradient: Callable[..., None]


class DataProblem(NamedProblem):
    """The mean loss over an agent's rows, plus (`penalty`/2)‖x‖², with one row drawn per agent and step.

    Without `data`, the rows are the digits that come with scikit-learn. A bias feature is added. With `scale`, each
    feature is divided by its largest magnitude. All agents start at 0.
    """

    data: Annotated[Any, BeforeValidator(file_or_rows)] = None
    label: str | int | None = None
    ignore: Names = ()
    keep: Names = ()
    sheet: str | None = Field(None, coerce_numbers_to_str=True)
    split: Split = "random"
    concentration: Positive = USUAL_CONCENTRATION
    penalty: Positive = 1.0
    scale: bool = True

    @model_validator(mode="after")
    def concentration_is_used(self) -> Self:
        if self.concentration != USUAL_CONCENTRATION and self.split != "dirichlet":
            raise InputError(f"the split {self.split} has no concentration. Set split: dirichlet")
        return self

    @abstractmethod
    def labelled(self, table: Rows) -> Dataset:
        """Keep the rows that the problem uses, and read their labels."""

    @abstractmethod
    def posed(self, features: np.ndarray, labels: np.ndarray) -> Posed:
        """The problem on these rows. It may overwrite `features`."""

    @cached_property
    def dataset(self) -> Dataset:
        from dsgd_transient.readers.columns import Columns
        from dsgd_transient.readers.datasets import load_dataset

        return load_dataset(self.data, Columns(self.label, self.ignore, self.keep, self.sheet), self.labelled)

    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        data = self.dataset
        order, sizes = share_out(data, network.n, self.split, self.concentration, rng)
        features = np.column_stack([data.features[order], np.ones(len(order))])
        if self.scale:
            largest = np.maximum(features.max(axis=0), -features.min(axis=0))
            features /= np.where(largest > 0, largest, 1)
        posed = self.posed(features, data.labels[order])
        objective = Objective(posed.features, sizes, posed.loss, self.penalty)
        if objective.dim > MAX_DIM:
            raise InputError(
                f"{len(data.classes):,} classes of {features.shape[1]:,} weights make {objective.dim:,} coordinates, "
                f"and the limit is {MAX_DIM:,}. Keep fewer with classes or ignore"
            )
        optimum = objective.minimiser()
        return Instance(
            gradient=posed.gradient,
            parameters=(self.penalty,),
            rows=np.split(posed.rows, np.cumsum(sizes)[:-1]),
            optimum=optimum,
            step=suited_step(
                6, most_theta=12, convexity=convexity(objective, optimum), longest_step=objective.longest_step()
            ),
            curvature_range=(self.penalty, objective.smoothness()),
            excess=partial(objective.excess, optimum),
            model=partial(LossModel, objective, optimum),
            facts={
                "data": data.summary,
                "scaling": "each feature scaled to [−1, 1]" if self.scale else "features as given",
            },
        )

    @property
    def arrangement(self) -> str:
        return self.split

    @property
    def source(self) -> str:
        if self.data is None:
            return "the digits"
        return self.data.name if isinstance(self.data, Path) else "the given rows"

    def described(self) -> str:
        return f"{self.title.lower()} on {self.source}, {SPLITS[self.split].format(self.concentration)}"


def convexity(objective: Objective, optimum: np.ndarray) -> float:
    """The least curvature at x*, where it is quick to find. The penalty is a lower bound, and with many features or
    with softmax, whose scores can all shift at no loss, it is the value itself or close to it."""
    if objective.dim > MAX_DIAGONALISED or objective.loss.outputs > 1:
        return objective.penalty
    return max(objective.penalty, np.linalg.eigvalsh(objective.hessian(optimum))[0])
