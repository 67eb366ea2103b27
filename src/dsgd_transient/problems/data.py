"""Problems on real data: their settings, the split of the rows among the agents, and the instance."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from dsgd_transient.errors import InputError
from dsgd_transient.fingerprint import fingerprint
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.instance import Instance, NamedProblem, dense
from dsgd_transient.problems.models import MAX_DIAGONALISED, chunks
from dsgd_transient.problems.objective import Loss, LossModel, Objective, ScoredGradient
from dsgd_transient.readers.labelled import Dataset, Rows, require_cells
from dsgd_transient.settings import NonNegative, Positive, Whole, existing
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
MAX_DRAWN_ROWS = 10**7
MAX_NUMBERS = 10**8
"""Agents × coordinates."""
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
    rows_per_agent : int, optional
        Each agent draws this many rows under the split's law, so the problem is alike for every n. They may overlap.
"""


class Shards(NamedTuple):
    order: np.ndarray
    """The rows' numbers: the first agent's, then the second's, and so on."""
    sizes: np.ndarray


def share_out(data: Dataset, n: int, split: Split, concentration: float, rng: np.random.Generator) -> Shards:
    """Give every row to one agent, and every agent at least one row."""
    rows = len(data.labels)
    if rows < n:
        raise InputError(f"{rows:,} rows cannot be shared among {n:,} agents. Use fewer agents, or set rows_per_agent")
    order = np.arange(rows) if split == "in_order" else rng.permutation(rows)
    if split == "dirichlet":
        classes = data.labels if data.classes else deciles(data.labels)
        order = order[np.argsort(classes[order], kind="stable")]
        owners = dirichlet_owners(np.unique(classes, return_counts=True)[1], n, concentration, rng)
        return Shards(order[np.argsort(owners, kind="stable")], np.bincount(owners))
    if split == "by_label":
        order = order[np.argsort(data.labels[order], kind="stable")]
    return Shards(order, rows // n + (np.arange(n) < rows % n))


def draw_rows(data: Dataset, n: int, each: int, split: Split, concentration: float, rng: np.random.Generator) -> Shards:
    """Give every agent `each` rows, drawn independently from the mix of classes that its shard would have."""
    if n * each > MAX_DRAWN_ROWS:
        raise InputError(f"{n:,} agents with {each:,} rows each pass the limit of {MAX_DRAWN_ROWS:,} rows. Use fewer")
    rows, places = len(data.labels), rng.random((n, each))
    if split in ("by_label", "in_order"):
        places = (places + np.arange(n)[:, None]) / n
    if split in ("random", "in_order"):
        return Shards((rows * places).astype(int).ravel(), np.full(n, each))
    classes = data.labels if data.classes else deciles(data.labels)
    class_sizes = np.unique(classes, return_counts=True)[1]
    mixes = np.tile(class_sizes.astype(float), (n, 1))
    if split == "dirichlet":
        mixes *= rng.dirichlet(np.full(n, concentration), len(class_sizes)).T + 1e-300
    bounds = np.cumsum(mixes, axis=1)[:, :-1] / mixes.sum(axis=1, keepdims=True)
    drawn = np.concatenate([np.searchsorted(ends, own) for ends, own in zip(bounds, places, strict=True)])
    firsts = np.cumsum(class_sizes) - class_sizes
    return Shards(
        np.argsort(classes, kind="stable")[firsts[drawn] + rng.integers(class_sizes[drawn])], np.full(n, each)
    )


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
    rows_per_agent: Whole | None = Field(None, ge=1, le=10**6)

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
    def loss(self, labels: np.ndarray) -> tuple[Loss, Callable[[Any, Any], None]]:
        """The loss of rows with these labels, and the `slopes` of its `ScoredGradient`."""

    def signs(self, labels: np.ndarray) -> np.ndarray | None:
        """Factors that fold each label into its row. If there are none, a row ends with its label."""
        return None

    def table(self, order: np.ndarray) -> tuple[Any, Any]:
        """The agents' rows as the kernel draws them, and their features alone, with the bias. Sparse data stay so."""
        data, (_, width) = self.dataset, self.dataset.features.shape
        labels, signs = data.labels[order], self.signs(data.labels[order])
        ends = np.column_stack([np.ones(len(order)), labels]) if signs is None else np.ones((len(order), 1))
        largest = np.ravel(np.maximum(dense(data.features.max(axis=0)), -dense(data.features.min(axis=0))))
        units = np.where(self.scale & (largest > 0), largest, 1)
        if isinstance(data.features, np.ndarray):
            require_cells(len(order), width)
            table = np.empty((len(order), width + ends.shape[1]))
            for rows in chunks(len(order), width):
                table[rows, :width], table[rows, width:] = data.features[order[rows]] / units, ends[rows]
        else:
            from scipy.sparse import csr_array, hstack

            features = data.features[order]
            features.data = features.data / units[features.indices]
            table = hstack([features, csr_array(ends)], format="csr")
        if signs is None:
            return table, table[:, :-1]
        if isinstance(table, np.ndarray):
            table *= signs[:, None]
        else:
            table.data *= np.repeat(signs, np.diff(table.indptr))
        return table, table

    @cached_property
    def dataset(self) -> Dataset:
        from dsgd_transient.readers.datasets import Columns, load_dataset

        return load_dataset(self.data, Columns(self.label, self.ignore, self.keep, self.sheet), self.labelled)

    @cached_property
    def last_instance(self) -> dict[str, Instance]:
        """Solving for the optimum is the costly part, and consecutive cases differ only in their algorithm or graph."""
        return {}

    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        if self.rows_per_agent:
            order, sizes = draw_rows(self.dataset, network.n, self.rows_per_agent, self.split, self.concentration, rng)
        else:
            order, sizes = share_out(self.dataset, network.n, self.split, self.concentration, rng)
        settings = [getattr(self, key) for key in type(self).model_fields if key != "data"]
        if (key := str(fingerprint([order, sizes, settings]))) not in self.last_instance:
            self.last_instance.clear()
            self.last_instance[key] = self.instance(order, sizes)
        return self.last_instance[key]

    def instance(self, order: np.ndarray, sizes: np.ndarray) -> Instance:
        data = self.dataset
        (table, features), (loss, slopes) = self.table(order), self.loss(data.labels[order])
        if (numbers := len(sizes) * loss.outputs * features.shape[1]) > MAX_NUMBERS:
            raise InputError(
                f"{len(sizes):,} agents with {numbers // len(sizes):,} coordinates each hold {numbers:,} numbers, and "
                f"the limit is {MAX_NUMBERS:,}. Use fewer agents, or keep fewer classes or features"
            )
        objective = Objective(features, sizes, loss, self.penalty)
        instance = Instance(
            gradient=ScoredGradient(slopes, objective.width, nonconvex=self.nonconvex > 0),
            parameters=(self.penalty, self.nonconvex) if self.nonconvex else (self.penalty,),
            rows=[table[first:end] for first, end in pairwise([0, *np.cumsum(sizes)])],
            optimum=np.zeros(objective.dim),
            has_optimum=False,
            step=self.step_without_optimum(objective),
            squared_gradient=partial(objective.squared_gradients, self.nonconvex),
            facts={
                "data": data.summary,
                "scaling": "each feature scaled to [−1, 1]" if self.scale else "features as given",
            },
        )
        if not self.has_optimum:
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
    def has_optimum(self) -> bool:
        return self.penalty > 0 and not self.nonconvex

    @property
    def arrangement(self) -> str:
        return self.split

    @property
    def source(self) -> str:
        if self.data is None:
            return "the digits"
        return self.data.name if isinstance(self.data, Path) else "the given rows"

    def described(self) -> str:
        each = f", with {self.rows_per_agent:,} rows an agent" if self.rows_per_agent else ""
        return f"{self.title.lower()} on {self.source}, {SPLITS[self.split].format(self.concentration)}{each}"


def convexity(objective: Objective, optimum: np.ndarray) -> float:
    """The least curvature at x*, where it is quick to find. The penalty is a lower bound, and with many features or
    with softmax, whose scores can all shift at no loss, it is the value itself or close to it."""
    if objective.dim > MAX_DIAGONALISED or objective.loss.outputs > 1:
        return objective.penalty
    return max(objective.penalty, np.linalg.eigvalsh(objective.hessian(optimum))[0])
