"""The errors that a transient time can compare."""

from dataclasses import dataclass
from typing import Literal

MetricName = Literal["agents", "average", "worst", "objective"]


@dataclass(frozen=True)
class Metric:
    words: str
    symbol: str
    """In LaTeX, for an axis."""
    recorded: bool = False
    """Whether an engine must record it beside U, V and R, since it does not follow from them."""


METRICS: dict[str, Metric] = {
    "agents": Metric("mean squared error of the agents", r"\frac{1}{n}\sum_i \|x_i - x^*\|^2"),
    "average": Metric("squared error of the agents' average", r"\|\bar{x} - x^*\|^2"),
    "worst": Metric("squared error of the worst agent", r"\max_i \|x_i - x^*\|^2", recorded=True),
    "objective": Metric("objective at the agents' average", r"f(\bar{x}) - f^*", recorded=True),
}
