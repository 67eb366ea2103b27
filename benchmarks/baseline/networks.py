"""One step's exchanges. Failing links must be undirected and fixed, with one gossip round."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, triu

from dsgd_transient.networks.mixing import Mixing


def quickest(matrix: Any) -> Any:
    """Dense for BLAS, or sparse where SciPy's product is quicker."""
    return csr_array(matrix) if matrix.nnz < np.prod(matrix.shape) / 25 else matrix.toarray()


def product(matrix: Any, values: np.ndarray, out: np.ndarray) -> np.ndarray:
    flat = values.reshape(len(values), -1)
    if isinstance(matrix, np.ndarray):
        return np.matmul(matrix, flat, out=out.reshape(len(out), -1)).reshape(out.shape)
    return (matrix @ flat).reshape(out.shape)


class Exchange:
    """`mix(values, out)` and `push(values, out)` return the result, which may or may not be `out`."""

    def __init__(self, mixing: Mixing, shape: tuple[int, ...], runs_axis: int, rng: np.random.Generator) -> None:
        self.mixing, self.rng, self.runs, self.across = mixing, rng, shape[runs_axis], 3 - runs_axis
        phases = [] if mixing.random else filter(mixing.exchanges, range(mixing.period))
        self.fixed = {phase: (quickest(mixing.pull(phase)), quickest(mixing.push(phase))) for phase in phases}
        if mixing.matched:
            self.agents = np.tile(np.arange(shape[0]), (self.runs, 1))
            self.within = np.arange(np.prod(shape[1:])).reshape(shape[1:])
            self.indices = np.empty(shape, np.intp)
        elif mixing.random:
            links = triu(mixing.one_round_pull(mixing.local_steps - 1), 1)
            ends = np.tile(np.arange(links.nnz), 2), np.concatenate(links.coords)
            incidence = csr_array((np.repeat([1.0, -1.0], links.nnz), ends))
            self.differences, self.totals = quickest(incidence), quickest(incidence.T * links.data)
            self.flows = np.empty((links.nnz, *shape[1:]))

    def begin(self, k: int) -> None:
        """Draw the step's links."""
        mixing = self.mixing
        self.phase = k % mixing.period
        self.idle = not mixing.exchanges(self.phase)
        if mixing.matched and not self.idle:
            order, paired = self.rng.permuted(self.agents, axis=1), mixing.n // 2 * 2
            partners = self.agents.copy()
            np.put_along_axis(partners, order[:, :paired], order[:, np.arange(paired) ^ 1], axis=1)
            np.add(np.expand_dims(partners.T * self.within.size, self.across), self.within, out=self.indices)
        elif mixing.random and not self.idle:
            up = self.rng.random((len(self.flows), self.runs)) >= mixing.link_failure
            self.up = np.expand_dims(up.astype(float), self.across)

    def mix(self, values: np.ndarray, out: np.ndarray, side: int = 0) -> np.ndarray:
        if self.idle:
            np.copyto(out, values)
            return out
        if not self.mixing.random:
            return product(self.fixed[self.phase][side], values, out)
        if self.mixing.matched:
            np.take(values, self.indices, out=out, mode="clip")
            out += values
            return np.multiply(out, 0.5, out=out)
        flows = product(self.differences, values, self.flows)
        flows *= self.up
        return np.subtract(values, product(self.totals, flows, out), out=out)

    def push(self, values: np.ndarray, out: np.ndarray) -> np.ndarray:
        return self.mix(values, out, side=1)
