"""What every problem that a config can name says about itself."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from dsgd_transient.networks.network import Network
from dsgd_transient.problems.instance import Instance
from dsgd_transient.settings import Settings

PLACEMENTS = {
    "slowest": "lie along the network's slowest direction",
    "ordered": "grow in node order",
    "random": "are shuffled",
    "identical": "are all the same",
}


class NamedProblem(Settings):
    title: ClassVar[str]
    """Its name in a legend."""

    @abstractmethod
    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        """Share the problem out over a network, using the generator for any shuffle."""

    @abstractmethod
    def described(self) -> str:
        """A noun phrase for a reader of the report."""

    @property
    def arrangement(self) -> str:
        """The placement of the targets, or the split of the rows, that is in force. Empty if there is neither."""
        return ""

    @property
    def follows_network(self) -> bool:
        """Whether another network of the same size gets other targets."""
        return False


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
