"""The mean matrices of one period's exchanges, by mode where they share their eigenvectors, and densely otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dsgd_transient.networks.rounds import Round, Side
from dsgd_transient.networks.spectra import Spectrum


def repeated(decays: np.ndarray, times: int) -> np.ndarray:
    """Turn 1 − λ into 1 − λ^times, by a geometric sum, which does not cancel."""
    return decays * np.polyval(np.ones(times), 1 - decays)


@dataclass(frozen=True, eq=False)
class Exchanges:
    """Each of `rounds` in turn, applied `gossip_rounds` times. A link that may fail has its mean weight."""

    rounds: tuple[Round, ...]
    gossip_rounds: int
    link_failure: float

    @property
    def n(self) -> int:
        return self.rounds[0].graph.n

    @property
    def fixed_symmetric(self) -> bool:
        return len(self.rounds) == 1 and not self.rounds[0].graph.directed

    @property
    def spectrum(self) -> Spectrum:
        """The shared eigenvectors, if `decays` is not None."""
        return self.rounds[0].spectrum if self.fixed_symmetric else self.rounds[0].waves

    @cached_property
    def decays(self) -> list[np.ndarray] | None:
        """Each exchange's 1 − λ by mode, which may be complex. None if the exchanges share no known eigenvectors."""
        if self.fixed_symmetric:
            once = [self.spectrum.decays]
        elif all(each.circulant for each in self.rounds):
            once = [each.waves.complex_decays for each in self.rounds]
        else:
            return None
        return [repeated(decays * (1 - self.link_failure), self.gossip_rounds) for decays in once]

    def period_decays(self) -> np.ndarray:
        """1 − λ of the whole period's product, by mode."""
        assert self.decays is not None
        total = self.decays[0]
        for decays in self.decays[1:]:
            total = total + decays * (1 - total)
        return total

    def matrix(self, exchange: int, side: Side) -> np.ndarray:
        mean = self.rounds[exchange].scaled(1 - self.link_failure)
        return np.linalg.matrix_power(mean.dense(side), self.gossip_rounds)

    def matrices(self, side: Side) -> Iterator[np.ndarray]:
        return (self.matrix(exchange, side) for exchange in range(len(self.rounds)))

    def product(self, side: Side) -> np.ndarray:
        matrices = self.matrices(side)
        product = next(matrices)
        for matrix in matrices:
            product = matrix @ product
        return product

    def overlap(self) -> float:
        """The mean of n·π_Rᵀπ_C. Over a period, π_C is carried forward by each C, and π_R backward by each R."""
        shares = [_perron(self.product("columns"))]
        for matrix in self.matrices("columns"):
            shares.append(matrix @ shares[-1])
        influence = _perron(self.product("rows").T)
        overlaps = []
        for exchange in reversed(range(len(self.rounds))):
            influence = influence @ self.matrix(exchange, "rows")
            overlaps.append(self.n * influence @ shares[exchange])
        return float(np.mean(overlaps))


def _perron(matrix: np.ndarray) -> np.ndarray:
    """The π with Cπ = π and sum 1, for a C whose columns sum to 1."""
    n = len(matrix)
    return np.linalg.solve(np.eye(n) - matrix + 1 / n, np.full(n, 1 / n))
