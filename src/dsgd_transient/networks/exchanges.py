"""The mean matrices of one period's exchanges, by mode where they share their eigenvectors, and densely otherwise."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.rounds import Round, Side
from dsgd_transient.networks.spectra import Spectrum

SAMPLING_WORK = 3e10
"""The multiplications spent on a mean matrix that has no closed form: a few seconds."""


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

    def matrices(self, side: Side) -> Iterator[np.ndarray]:
        for each in self.rounds:
            yield np.linalg.matrix_power(each.scaled(1 - self.link_failure).dense(side), self.gossip_rounds)

    def product(self, side: Side) -> np.ndarray:
        return _in_turn(self.matrices(side))

    def overlap(self) -> float:
        """The mean of n·π_Rᵀπ_C. Over a period, π_C is carried forward by each C, and π_R backward by each R.

        If links fail, π_C depends on the past and π_R on the future, so each can be taken from the mean matrices.
        """
        means = self._sampled_matrices if self.link_failure and self.gossip_rounds > 1 else self.matrices
        pulls, pushes = list(means("rows")), list(means("columns"))
        shares = [_perron(_in_turn(pushes))]
        for push in pushes[:-1]:
            shares.append(push @ shares[-1])
        influence, overlaps = _perron(_in_turn(pulls).T), []
        for pull, share in zip(reversed(pulls), reversed(shares), strict=True):
            influence = influence @ pull
            overlaps.append(self.n * influence @ share)
        return float(np.mean(overlaps))

    def _sampled_matrices(self, side: Side) -> Iterator[np.ndarray]:
        """All of a step's rounds meet the same failures, so the mean of their product is not that of `matrices`."""
        cost = len(self.rounds) * max(self.n, 128) ** 3 * np.log2(self.gossip_rounds)
        samples = int(min(SAMPLING_WORK / cost, 4000))
        if samples < 16:
            raise InputError(
                f"push-pull's step cannot be set for {self.n:,} agents with failing one-way links and "
                f"{self.gossip_rounds} gossip rounds. Remove gossip_rounds, or use fewer agents"
            )
        rng = np.random.default_rng(0)
        for each in self.rounds:
            draws = (each.scaled(rng.random(len(each.graph.links)) >= self.link_failure) for _ in range(samples))
            powers = (np.linalg.matrix_power(draw.dense(side), self.gossip_rounds) for draw in draws)
            yield reduce(np.add, powers) / samples


def _in_turn(matrices: Iterable[np.ndarray]) -> np.ndarray:
    return reduce(lambda product, matrix: matrix @ product, matrices)


def _perron(matrix: np.ndarray) -> np.ndarray:
    """The π with Cπ = π and sum 1, for a C whose columns sum to 1."""
    n = len(matrix)
    return np.linalg.solve(np.eye(n) - matrix + 1 / n, np.full(n, 1 / n))
