"""A period's mixing matrices, each in the form that is cheapest to apply."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dsgd_transient.networks.mixing import Failures, Matching, Mixing

if TYPE_CHECKING:
    from scipy.sparse import coo_array, csr_array


DENSE_SHARE = 0.3
"""From this share of nonzero weights on, multiplying by the whole matrix beats visiting the links."""
STRIP = 6
"""The rows of a dense matrix that are summed at once. Their sums fill twelve of the sixteen registers of AVX2."""

SPARSE, POOLED, DENSE, MATCHED = range(4)
"""A phase's form. POOLED: column n stands for the sum over all agents. The last two leave the identity as rows."""
FIELDS = ("form", "pull", "push", "dense_pull", "dense_push", "losses", "end_of_losses", "links")
PHASE = np.dtype([(name, np.intp) for name in FIELDS])
"""`pull` and `push` are the first rows of R and C in `Weights.starts`; `dense_*` are their places in `dense`."""
LOSS = np.dtype([("link", np.uintp), ("entry", np.uintp), ("diagonal", np.uintp)])
"""If the link is down, the weight of the entry goes to the entry `diagonal`."""


class Weights(NamedTuple):
    """All the distinct matrices, one below the other, as compressed sparse rows."""

    phases: np.ndarray
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    dense: np.ndarray
    """By matrix, strip, column, and row within the strip."""
    losses: np.ndarray
    failure: float
    """The chance that a link, or a matched pair, is down."""
    rounds: int
    """How often the rows are applied. It is 1 unless links fail, since a fixed matrix is raised to its power."""


def weights_of(mixing: Mixing) -> Weights:
    from scipy.sparse import vstack

    stack = Stack(mixing)
    idle = stack.phase(SPARSE, stack.identity, stack.identity)
    phases = np.array([stack.add(phase) if mixing.exchanges(phase) else idle for phase in range(mixing.period)], PHASE)
    rows = vstack(stack.matrices, format="csr")
    return Weights(
        phases=phases,
        starts=rows.indptr.astype(np.uintp),
        columns=rows.indices.astype(np.intp),
        values=rows.data,
        dense=np.array(stack.dense).reshape(len(stack.dense), -(-mixing.n // STRIP), mixing.n, STRIP),
        losses=np.concatenate([np.empty(0, LOSS), *stack.losses]),
        failure=float(mixing.random.probability) if mixing.random else 0.0,
        rounds=mixing.random.rounds if isinstance(mixing.random, Failures) else 1,
    )


class Stack:
    """Collects the matrices of the phases."""

    def __init__(self, mixing: Mixing) -> None:
        from scipy.sparse import eye_array

        self.mixing, self.n = mixing, mixing.n
        self.matrices: list[csr_array] = []
        self.dense: list[np.ndarray] = []
        self.losses: list[np.ndarray] = []
        self.identity = self.add_rows(eye_array(self.n, format="coo"))

    def add(self, phase: int) -> tuple[int, ...]:
        """Take in a phase that exchanges, and return its record."""
        mixing, n = self.mixing, self.n
        if isinstance(mixing.random, Matching):
            return self.phase(MATCHED, self.identity, self.identity)
        if mixing.random:
            return self.add_failing(self.sides(mixing.one_round_pull(phase), mixing.one_round_push(phase)))
        sides = self.sides(mixing.pull(phase), mixing.push(phase))
        pull = sides[0]
        if len(sides) == 1 and n > 3 and pull.nnz == n * n and np.ptp(pull.data[pull.row != pull.col]) == 0:
            row = self.add_rows(pooled(pull))
            return self.phase(POOLED, row, row)
        if n >= 32 and pull.nnz >= DENSE_SHARE * n * n:
            places = len(self.dense), len(self.dense) + len(sides) - 1
            self.dense += map(in_strips, sides)
            return self.phase(DENSE, self.identity, self.identity, dense=places)
        rows = [self.add_rows(side) for side in sides]
        return self.phase(SPARSE, rows[0], rows[-1])

    def sides(self, pull: "csr_array", push: "csr_array") -> list["coo_array"]:
        """R and C, or W alone."""
        from scipy.sparse import triu

        if not self.mixing.directed:
            upper = triu(pull, 1)
            return [on_grid(upper + upper.T)]
        return [on_grid(pull)] if self.mixing.doubly_stochastic else [on_grid(pull), on_grid(push.T).T]

    def add_failing(self, sides: list["coo_array"]) -> tuple[int, ...]:
        first, rows, found = sum(map(len, self.losses)), [], []
        for side, by_sender in zip(sides, (False, True), strict=False):
            entries = sum(matrix.nnz for matrix in self.matrices)
            rows.append(self.add_rows(side))
            receiver, sender = np.array(self.matrices[-1].tocoo().coords, np.intp)
            links, diagonal = np.flatnonzero(receiver != sender), np.flatnonzero(receiver == sender)
            ends = np.array([receiver[links], sender[links]])
            fallback = diagonal[ends[int(by_sender)]]
            ends = ends if self.mixing.directed else np.sort(ends, axis=0)
            found.append([ends[0] * self.n + ends[1], entries + links, entries + fallback])
        names, entry, diagonal = np.concatenate(found, axis=1)
        distinct, link = np.unique(names, return_inverse=True)
        self.losses.append(np.rec.fromarrays([link, entry, diagonal], dtype=LOSS))
        return self.phase(SPARSE, rows[0], rows[-1], losses=(first, first + len(link), len(distinct)))

    def add_rows(self, matrix: "coo_array") -> int:
        """Return the number of its first row."""
        from scipy.sparse import csr_array

        self.matrices.append(csr_array((matrix.data, matrix.coords), shape=(self.n, self.n + 1)))
        return (len(self.matrices) - 1) * self.n

    @staticmethod
    def phase(
        form: int, pull: int, push: int, dense: tuple[int, ...] = (0, 0), losses: tuple[int, ...] = (0, 0, 0)
    ) -> tuple[int, ...]:
        return form, pull, push, *dense, *losses


def on_grid(matrix: "csr_array") -> "coo_array":
    """Round the links so that every row sums to exactly 1. Rules with memory would add up any excess, step by step.

    Every diagonal entry is stored, even a zero.
    """
    from scipy.sparse import coo_array

    entries, agents = matrix.tocoo(), np.arange(matrix.shape[0])
    links = entries.row != entries.col
    rows, columns, values = entries.row[links], entries.col[links], np.round(entries.data[links] * 2.0**52) / 2.0**52
    diagonal = 1 - np.bincount(rows, values, len(agents))
    return coo_array((np.append(values, diagonal), (np.append(rows, agents), np.append(columns, agents))))


def pooled(matrix: "coo_array") -> "coo_array":
    """A matrix whose links all weigh the same, as a diagonal and one more column for the sum over all agents."""
    from scipy.sparse import coo_array

    n, weight = matrix.shape[0], matrix.data[matrix.row != matrix.col][0]
    agents = np.arange(n)
    values = np.append(matrix.diagonal() - weight, np.full(n, weight))
    return coo_array((values, (np.tile(agents, 2), np.append(agents, np.full(n, n)))))


def in_strips(matrix: "coo_array") -> np.ndarray:
    strips = np.zeros((-(-matrix.shape[0] // STRIP), matrix.shape[0], STRIP))
    strips[matrix.row // STRIP, matrix.col, matrix.row % STRIP] = matrix.data
    return strips
