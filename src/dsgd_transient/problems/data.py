"""Problems on real data: their settings, the split of the rows among the agents, and the instance."""

from abc import abstractmethod
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from dsgd_transient.errors import InputError
from dsgd_transient.fingerprint import fingerprint
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.instance import MAX_DIM, Instance, NamedProblem
from dsgd_transient.problems.models import MAX_DIAGONALISED
from dsgd_transient.problems.objective import Loss, LossModel, Objective, ScoredGradient
from dsgd_transient.readers.labelled import Dataset, Rows
from dsgd_transient.settings import NonNegative, Positive, existing
from dsgd_transient.steps import Step, suited_step

Split = Literal["random", "by_label", "in_order", "dirichlet"]

SPLITS = {
    "random": "shuffled",
    "by_label": "sorted by label",
    "in_order": "shared out in their own order",
    "dirichlet": "split by a Dirichlet draw of concentration {:g}",
}

Label = bool | int | float | str
USUAL_CONCENTRATION = 0.5
DATA_PARAMETERS = """
    f_i is the mean loss over agent i's rows, plus (penalty/2)‖x‖². A bias feature is added. Each agent draws one of its
    rows at each step, and starts at 0.

    Parameters
    ----------
    X, y : array, sparse matrix or DataFrame, optional
        The features, one row a sample, and the labels. `X` alone is `data`.
    data : path, DataFrame or (X, y), optional
        The digits that come with scikit-learn, if there are none.
    label : str or int, optional
        The table's column of labels.
    ignore, keep : sequence of str
        The columns that are no features, and the features that look like identifiers.
    sheet : str, optional
        The name of the workbook's sheet that holds the data.
    split : {"random", "by_label", "in_order", "dirichlet"}
        How the rows are shared out among the agents.
    concentration : float
        Of the split `dirichlet`. The lower it is, the fewer agents hold each class.
    penalty : float
    scale : bool
        Divide each feature by its largest magnitude.
    nonconvex : float
        Add this times Σ x_c²/(1 + x_c²). With it, or with no penalty, the metric must be "gradient".
"""


class Shards(NamedTuple):
    order: np.ndarray
    """The rows' numbers: the first agent's, then the second's, and so on."""
    sizes: np.ndarray


def share_out(data: Dataset, n: int, split: Split, concentration: float, rng: np.random.Generator) -> Shards:
    """Give every row to one agent, and every agent at least one row."""
    rows = len(data.labels)
    if rows < n:
        raise InputError(f"{rows:,} rows cannot be shared among {n:,} agents. Use fewer agents")
    order = np.arange(rows) if split == "in_order" else rng.permutation(rows)
    if split == "dirichlet":
        classes = data.labels if data.classes else deciles(data.labels)
        order = order[np.argsort(classes[order], kind="stable")]
        owners = dirichlet_owners(np.unique(classes, return_counts=True)[1], n, concentration, rng)
        return Shards(order[np.argsort(owners, kind="stable")], np.bincount(owners))
    if split == "by_label":
        order = order[np.argsort(data.labels[order], kind="stable")]
    return Shards(order, rows // n + (np.arange(n) < rows % n))


def deciles(numbers: np.ndarray) -> np.ndarray:
    """Classes for a numeric label: its own values if it has at most ten, and otherwise its tenths."""
    if len(np.unique(numbers)) <= 10:
        return numbers
    return np.searchsorted(np.quantile(numbers, np.arange(1, 10) / 10), numbers)


def dirichlet_owners(class_sizes: np.ndarray, n: int, concentration: float, rng: np.random.Generator) -> np.ndarray:
    """The agent of each row, class by class. Each class is divided in shares drawn from a symmetric Dirichlet law."""
    owners_by_class = []
    for size in class_sizes:
        ends = np.cumsum(rng.dirichlet(np.full(n, concentration)))[:-1]
        # Evenly spaced rows, with a random shift, give each agent its share to within a row, and without bias.
        owners_by_class.append(np.searchsorted(ends, (np.arange(size) + rng.random()) / size))
    owners = np.concatenate(owners_by_class)
    # Drawing again until no shard is empty would never end at a low concentration. Instead each agent without a row
    # takes one, at random, of those that are not the first of their agent.
    shuffled = rng.permutation(len(owners))
    served, firsts = np.unique(owners[shuffled], return_index=True)
    unserved = np.setdiff1d(np.arange(n), served)
    owners[rng.choice(np.delete(shuffled, firsts), len(unserved), replace=False)] = unserved
    return owners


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
    gradient: ScoredGradient


class DataProblem(NamedProblem):
    """What the problems on data share: their settings, and the way from a table to an instance."""

    data: Annotated[Any, BeforeValidator(file_or_rows)] = None
    label: str | int | None = None
    ignore: Names = ()
    keep: Names = ()
    sheet: str | None = Field(None, coerce_numbers_to_str=True)
    split: Split = "random"
    concentration: Positive = USUAL_CONCENTRATION
    penalty: NonNegative = 1.0
    scale: bool = True
    nonconvex: NonNegative = 0.0

    positional: ClassVar = ("X", "y")

    @classmethod
    def as_keywords(cls, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        if len(arguments) > 2 or (arguments and "data" in keywords):
            raise InputError(f"give the data once, as in {cls.__name__}(X, y), and all else as keywords")
        return keywords | {"data": arguments if arguments[1:] else arguments[0]} if arguments else keywords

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
        from dsgd_transient.readers.datasets import Columns, load_dataset

        return load_dataset(self.data, Columns(self.label, self.ignore, self.keep, self.sheet), self.labelled)

    @cached_property
    def last_instance(self) -> dict[str, Instance]:
        """Solving for the optimum is the costly part, and consecutive cases differ only in their algorithm or graph."""
        return {}

    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        order, sizes = share_out(self.dataset, network.n, self.split, self.concentration, rng)
        settings = [getattr(self, key) for key in type(self).model_fields if key != "data"]
        if (key := str(fingerprint([order, sizes, settings]))) not in self.last_instance:
            self.last_instance.clear()
            self.last_instance[key] = self.instance(order, sizes)
        return self.last_instance[key]

    def instance(self, order: np.ndarray, sizes: np.ndarray) -> Instance:
        data = self.dataset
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
        instance = Instance(
            gradient=replace(posed.gradient, nonconvex=self.nonconvex > 0),
            parameters=(self.penalty, self.nonconvex) if self.nonconvex else (self.penalty,),
            rows=np.split(posed.rows, np.cumsum(sizes)[:-1]),
            optimum=np.zeros(objective.dim),
            has_optimum=False,
            step=self.step_without_optimum(objective),
            squared_gradient=partial(objective.squared_gradients, self.nonconvex),
            facts={
                "data": data.summary,
                "scaling": "each feature scaled to [−1, 1]" if self.scale else "features as given",
            },
        )
        if self.nonconvex or not self.penalty:
            return instance
        optimum = objective.minimiser()
        step = suited_step(
            6, most_theta=12, convexity=convexity(objective, optimum), longest_step=objective.longest_step()
        )
        return replace(
            instance,
            optimum=optimum,
            has_optimum=True,
            step=step,
            curvature_range=(self.penalty, objective.smoothness()),
            excess=partial(objective.excess, optimum),
            model=cache(partial(LossModel, objective, optimum)),
        )

    def step_without_optimum(self, objective: Objective) -> Step:
        """α falls as 1/√k, as is usual without strong convexity, from half of the longest stable step."""
        first = 1 / (2 / objective.longest_step() + 4 * self.nonconvex)
        return Step(scale=float(f"{10 * first:.3g}"), offset=100, power=0.5)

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
