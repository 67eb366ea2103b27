"""The stochastic gradient that both methods call."""

from dataclasses import dataclass, replace
from functools import cached_property

from dsgd_transient.problems.instance import Instance, LinearModel, QuadraticModel


@dataclass(frozen=True, eq=False)
class Oracle:
    """The mean of `batch` independent samples of an instance's gradient. Its moments are those of that mean."""

    instance: Instance
    batch: int = 1

    @cached_property
    def linear(self) -> LinearModel | None:
        model = self.instance.linear
        return model and replace(model, variance=model.variance / self.batch, coupling=model.coupling / self.batch)

    @cached_property
    def model(self) -> QuadraticModel | None:
        return self.instance.model(self.batch) if self.instance.model else None
