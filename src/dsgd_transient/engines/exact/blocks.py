"""The recursion under additive noise, split into independent blocks.

A block's state z holds x − x* and then the rule's memory. One step is z⁺ − z = A(α)·z + f(α) + B(α)·ξ, with noise ξ.
Where the period's matrices share their eigenvectors, each mode and curvature has a small block (`blocks_by_mode`).
Otherwise one block holds all the agents (`blocks_by_agent`). `propagators.py` advances either kind.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from dsgd_transient.algorithms.linear import NEGLIGIBLE, LinearForm, linear_form, stable_basis
from dsgd_transient.algorithms.rule import Interpreter
from dsgd_transient.errors import InputError
from dsgd_transient.networks.gaps import Exchanges
from dsgd_transient.networks.mixing import Mixing
from dsgd_transient.problems.models import AffineGradients
from dsgd_transient.trials.trial import Trial

ROUNDING = 1e-13

SETTLED = 1e-12
"""The change in push-sum's weights over a period, from which on they count as periodic."""
MAX_SETTLING = 200_000

SteadyState = list[np.ndarray]
"""The state of agents who all stay at x = 1, with no gradient: push-sum's weights, and memory that follows x."""


class BlockLayout(Enum):
    MODES = auto()
    """Additive noise, equal curvatures, and matrices that share known eigenvectors: a small block for each mode."""
    AGENTS = auto()
    """Additive noise otherwise: one large block for all the agents."""
    POOLED_MODES = auto()
    """Noise that grows with the error, on a graph whose symmetry leaves one variance for each mode."""
    PAIRS_OF_MODES = auto()
    """Noise that grows with the error, on any other graph."""

    @property
    def collocated(self) -> bool:
        return self in (BlockLayout.POOLED_MODES, BlockLayout.PAIRS_OF_MODES)


def layout_of(trial: Trial) -> BlockLayout:
    model, mixing = trial.oracle.linear, trial.network.mixing
    assert model is not None
    if model.coupling:
        return BlockLayout.PAIRS_OF_MODES if trial.network.graph.cycles is None else BlockLayout.POOLED_MODES
    return (
        BlockLayout.MODES
        if model.hessians is None and (one_symmetric(mixing) or mixing.circulant)
        else BlockLayout.AGENTS
    )


def one_symmetric(mixing: Mixing) -> bool:
    """Whether every exchange uses the same symmetric matrix."""
    return len(mixing.rounds) == 1 and not mixing.directed


def weights_drift(trial: Trial) -> bool:
    """Whether the rule has weights, as push-sum does, that change on this network."""
    return linear_form(trial.rule).size < len(trial.rule.state) and not trial.network.mixing.doubly_stochastic


@dataclass(frozen=True)
class Sizes:
    layout: BlockLayout
    blocks: int
    """The independent covariances, before equal ones are merged."""
    side: int
    """The side of each."""
    columns: int = 1
    """Of each mean."""

    @classmethod
    def of(cls, trial: Trial) -> Sizes:
        model = trial.oracle.linear
        assert model is not None
        layout, n, size = layout_of(trial), trial.network.n, linear_form(trial.rule).size
        if model.axes is not None:
            return cls(layout, 1, n * size * len(model.curvatures))
        counts = np.bincount(coordinate_kinds(model)[1])
        if layout is BlockLayout.AGENTS:
            return cls(layout, len(counts), n * size, int(counts.max()) if model.targets.ndim > 1 else 1)
        return cls(layout, n * (n + 1) // 2 if layout is BlockLayout.PAIRS_OF_MODES else n * len(counts), size)

    @property
    def entries(self) -> int:
        """Of the covariances, or of the means if they have more."""
        return self.blocks * self.side * max(self.side, self.columns)

    @property
    def operations(self) -> float:
        """Of one product of matrices in every block. BLAS does some twenty multiplications in the time of one."""
        if self.layout is BlockLayout.AGENTS:
            return self.entries * (3 + self.side / 20)
        return self.entries * (25 if self.layout is BlockLayout.MODES else 25 * self.side**2)


@dataclass(frozen=True)
class Blocks:
    """A trial's independent parts. Each has one or more rows for each component of the state."""

    forcing: ForcingTerms
    curvatures: np.ndarray
    """By block and row of x. One column stands for all the rows, unless the Hessians are whole matrices."""
    variances: np.ndarray
    consensus: np.ndarray
    """By block and row of x, whether it is the consensus."""
    updates: list[StepMatrices]
    """One for each phase of the period."""
    settling: int = 0
    early_updates: Iterator[StepMatrices] = field(default_factory=lambda: iter(()))
    """Push-sum's weights take `settling` steps to become periodic. Until then each step has an update of its own."""


class StepMatrices(NamedTuple):
    """A, f and B of one step, as `change`, `shift` and `gain`. Each runs over (power of α, block, row, column)."""

    change: np.ndarray
    shift: np.ndarray
    gain: np.ndarray

    @classmethod
    def closed_loop(cls, matrices: np.ndarray, hessians: np.ndarray, forcing: ForcingTerms) -> StepMatrices:
        """Feed the gradient H(x − x*) + bias into a rule's `matrices`, whose last columns take the gradient."""
        rows = hessians.shape[-1]
        own, gain = matrices[..., :-rows], matrices[..., -rows:]
        from_x = own[..., :rows] + product(gain, hessians)
        from_memory = np.broadcast_to(own[..., rows:], (*from_x.shape[:-1], own.shape[-1] - rows))
        shift = product(gain, forcing.bias) + product(own[..., :rows], forcing.optimum)
        return cls(np.concatenate([from_x, from_memory], axis=-1), shift, gain)


class ForcingTerms(NamedTuple):
    """The vectors in which the mean is linear. Each has a row for each basis vector, and a column a coordinate."""

    error: np.ndarray
    """X(0) − x*."""
    start: np.ndarray
    """X(0), at which some memory starts."""
    bias: np.ndarray
    """The gradients at x*."""
    optimum: np.ndarray
    """x*, to which a rule with weight decay responds."""
    ones: np.ndarray
    """For memory that starts at a constant."""


@dataclass(frozen=True)
class Coordinates:
    """The problem in the eigenvectors of H̄. Coordinates that behave alike are carried once, scaled to stand for all."""

    curvatures: np.ndarray
    """Of each kind of coordinate."""
    variances: np.ndarray
    """The gradient noise, summed over the coordinates of each kind."""
    kinds: np.ndarray
    """The kind of each column of the forcing terms."""
    forcing: ForcingTerms

    @classmethod
    def of(cls, trial: Trial, project: Callable[[np.ndarray], np.ndarray]) -> Coordinates:
        """`project` turns values by agent into components in an orthonormal basis."""
        model, n = trial.oracle.linear, trial.network.n
        assert model is not None
        first, kinds = coordinate_kinds(model)
        chosen, counts = first, np.bincount(kinds)
        variances = model.variance * counts
        if model.targets.ndim > 1 or model.axes is not None:
            chosen, counts = np.arange(len(kinds)), np.ones(len(kinds), int)

        start = project(model.on_axes(trial.start[:, chosen]))
        bias = project(model.on_axes(model.gradients(chosen)))
        ones = np.zeros_like(start)
        ones[0] = n**0.5
        optimum = ones * model.on_axes(trial.instance.optimum[chosen])
        ones = ones * model.on_axes(np.ones(len(chosen)))
        error = start - optimum
        # Nothing damps a rounding error in the consensus, and one elsewhere would count as a disagreement at step 0.
        bias[0], size = 0, np.linalg.norm(start, axis=0)
        for values in (start, error):
            values *= abs(values) > ROUNDING * size
        forcing = ForcingTerms(*(values * counts**0.5 for values in (error, start, bias, optimum, ones)))
        return cls(model.curvatures[first], variances, kinds[chosen], forcing)


def compressed_columns(forcing: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Replace each group's columns by a few with the same Gram matrix, which is all that squared errors depend on.

    This is Gram–Schmidt on all the groups at once. `forcing` has the shape (term, item), and the result (term, group,
    column). An item is a mode in one coordinate, and one column usually does for a group.
    """
    order = groups.argsort(kind="stable")
    remainder, groups = forcing[:, order], groups[order]
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    columns = []
    for source, scale in enumerate(abs(forcing).max(axis=1)):
        lengths = np.sqrt(np.add.reduceat(abs(remainder[source]) ** 2, firsts))
        unit = remainder[source] / np.where(lengths > ROUNDING * scale, lengths, np.inf)[groups]
        columns.append(np.add.reduceat(remainder * unit.conj(), firsts, axis=1))
        remainder = remainder - columns[-1][:, groups] * unit
    result = np.stack(columns, axis=-1)
    used = result.any(axis=0)
    width = max(1, int(used.sum(axis=-1).max()))
    used_first = np.argsort(~used, axis=-1, kind="stable")[:, :width]
    return np.take_along_axis(result, used_first[None], axis=-1)


def householder(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """Householder's reflection that takes the agents' consensus to the first coordinate, and back."""
    values = np.moveaxis(values, axis, -1)
    normal = np.full(values.shape[-1], values.shape[-1] ** -0.5)
    normal[0] -= 1
    return np.moveaxis(values - (values @ normal)[..., None] * (2 * normal / (normal @ normal)), -1, axis)


def blocks_by_mode(trial: Trial, form: LinearForm) -> Blocks:
    """One block for each distinct eigenvalue of W and each curvature."""
    mixing, n = trial.network.mixing, trial.network.n
    exchanges = Exchanges(mixing.rounds, mixing.gossip_rounds, 0.0)
    deltas = np.array(exchanges.laplacian_eigenvalues)
    if one_symmetric(mixing):
        return mode_blocks(trial, form, Coordinates.of(trial, exchanges.spectrum.project), deltas)
    # Fourier modes j and n − j are conjugates, and have the same squares. Giving them one Laplacian eigenvalue merges
    # them.
    fourier_modes = np.arange(n)
    mirrored = np.minimum(fourier_modes, n - fourier_modes)
    coordinates = Coordinates.of(trial, lambda values: np.fft.rfft(values, axis=0, norm="ortho")[mirrored])
    return mode_blocks(trial, form, coordinates, deltas[:, mirrored])


def central_blocks(trial: Trial, form: LinearForm) -> Blocks:
    """Centralized SGD has only the consensus mode."""
    coordinates = Coordinates.of(trial, householder)
    only_consensus = ForcingTerms(*(values[:1] for values in coordinates.forcing))
    deltas = np.zeros((len(trial.network.mixing.rounds), 1))
    return mode_blocks(trial, form, replace(coordinates, forcing=only_consensus), deltas)


def mode_blocks(trial: Trial, form: LinearForm, coordinates: Coordinates, deltas: np.ndarray) -> Blocks:
    """`deltas` is by exchange and mode. Modes whose Laplacian eigenvalues are equal share a block."""
    keys = np.vstack([deltas.real, deltas.imag]).round(15)
    _, distinct, groups, counts = np.unique(keys, axis=1, return_index=True, return_inverse=True, return_counts=True)
    kinds = len(coordinates.curvatures)
    group, kind = np.divmod(np.arange(len(distinct) * kinds), kinds)

    items = np.array(coordinates.forcing).reshape(len(ForcingTerms._fields), -1)
    block_of_item = (groups[:, None] * kinds + coordinates.kinds).ravel()
    forcing = ForcingTerms(*compressed_columns(items, block_of_item)[:, :, None])
    curvatures = coordinates.curvatures[kind]

    def update(deltas: np.ndarray) -> StepMatrices:
        degrees = deltas[:, None] ** np.arange(form.coefficients.shape[1])
        matrices = np.einsum("bd,pdoi->pboi", degrees, form.coefficients)
        return StepMatrices.closed_loop(matrices, curvatures[:, None, None], forcing)

    local = [update(np.zeros(len(group), deltas.dtype))] * (trial.network.mixing.local_steps - 1)
    updates = [each for exchange in deltas for each in (*local, update(exchange[distinct][group]))]
    variances = coordinates.variances[kind] * counts[group]
    return Blocks(forcing, curvatures[:, None], variances, (group == groups[0])[:, None], updates)


class AgentRule:
    """The rule's matrices on the agents' stacked state, in its stable basis, with the consensus as a coordinate."""

    def __init__(self, trial: Trial) -> None:
        self.rule, self.mixing, self.n = trial.rule, trial.network.mixing, trial.network.n
        form = linear_form(self.rule)
        self.powers, self.basis = form.powers, stable_basis(form)
        self.to_own = np.linalg.inv(self.basis)
        has_weights = form.size < len(self.rule.state)
        self.moving = [c for c, start in enumerate(self.rule.starts) if start in ("x", 0) or not has_weights]
        self.drifts = weights_drift(trial)
        # The steps that exchange nothing are all alike, and share the key −1.
        self.keys = [phase if self.mixing.exchanges(phase) else -1 for phase in range(self.mixing.period)]
        phases = {key: phase for phase, key in enumerate(self.keys)}
        self.interpreters = {
            key: Interpreter(self.rule, self.mixing.pull(phase), self.mixing.push(phase))
            for key, phase in phases.items()
        }

    def interpreter(self, k: int) -> Interpreter:
        return self.interpreters[self.keys[k % len(self.keys)]]

    def steady_states(self) -> Iterator[SteadyState]:
        """The steady state at the steps 0, 1, 2 and so on."""
        ones = np.ones((self.n, 1))
        steady = self.interpreter(0).first_state(ones)
        for component, following in zip(self.moving, self.to_own[:, 0], strict=True):
            steady[component] = following * ones
        for k in count():
            yield steady
            if self.drifts:
                steady = [ones, *self.interpreter(k).next_state(steady, 0 * ones, 1.0, k)[1:]]

    def settled(self) -> tuple[int, list[SteadyState]]:
        """The step from which the steady state is periodic, and its limit at each phase and at the period's end."""
        steady_states, period = self.steady_states(), len(self.keys)
        before, k = np.array(next(steady_states)), 0
        while self.drifts:
            now, k = np.array([next(steady_states) for _ in range(period)][-1]), k + period
            floor = np.array([float(c in self.moving) for c in range(len(now))])[:, None, None]
            if (abs(now - before) <= SETTLED * (abs(now) + floor)).all():
                break
            if k > MAX_SETTLING:
                raise InputError(f"the weights of {self.rule.name} do not settle. Use the simulation engine")
            before = now
        # What is left of the weights' transient would bias x for good. Half as long again takes it below rounding.
        for _ in range(period * (math.ceil(k / period / 2) + 1) - 1):
            next(steady_states)
        return k, [next(steady_states) for _ in range(period + 1)]

    def matrices(self, k: int, steady: SteadyState, next_steady: SteadyState) -> np.ndarray:
        """The change in the state at step k, by power of α. The last n columns take the gradient."""
        n, size = self.n, len(self.moving)
        *stable, gradient = np.split(np.eye((size + 1) * n), size + 1)
        moving = np.tensordot(self.to_own, stable, 1) + self.push_sum_offset(steady) * stable[0]
        state = list(steady)
        for component, values in zip(self.moving, moving, strict=True):
            state[component] = values

        def change(step: float) -> np.ndarray:
            outputs = self.interpreter(k).next_state(state, gradient, step, k)
            moved = (
                np.array([outputs[component] for component in self.moving])
                - self.push_sum_offset(next_steady) * outputs[0]
            )
            return np.tensordot(self.basis, moved, 1) - stable

        # The change is a sum of known powers of α, so its values at as many step sizes give their coefficients.
        steps = 0.5 ** np.arange(len(self.powers))
        by_power = np.tensordot(np.linalg.inv(steps[:, None] ** self.powers), [change(step) for step in steps], 1)
        return in_consensus_basis(by_power.reshape(-1, size, n, size + 1, n)).reshape(-1, size * n, (size + 1) * n)

    def push_sum_offset(self, steady: SteadyState) -> np.ndarray:
        """How much more of x each memory holds than on doubly stochastic weights, as push-sum's mass w·x does."""
        return np.array([steady[component] for component in self.moving]) - self.to_own[:, :1, None]


def in_consensus_basis(matrices: np.ndarray) -> np.ndarray:
    """Reflect the agents' axes of (power, output, agent, input, agent), and set to 0 what is 0 but for rounding."""
    sizes = abs(matrices).max(axis=(2, 4), keepdims=True)
    rounding = NEGLIGIBLE * np.maximum(sizes, 1)
    result = householder(householder(matrices * (sizes > rounding), axis=2), axis=4)
    for consensus in (result[:, :, :1], result[..., :1]):
        consensus *= abs(consensus) > rounding
    return result


def blocks_by_agent(trial: Trial, form: LinearForm) -> Blocks:
    """One block for each kind of coordinate, which holds all the agents.

    Its matrices come from running the rule on I.
    """
    model, n, rule = trial.oracle.linear, trial.network.n, AgentRule(trial)
    assert model is not None
    coordinates = Coordinates.of(trial, householder)
    consensus, curvatures, variances = np.arange(n) == 0, coordinates.curvatures[:, None], coordinates.variances
    if model.axes is None:
        forcing, together = by_curvature(coordinates), 1
        first = coordinate_kinds(model)[0]
        diagonals = np.tile(curvatures, n) if model.hessians is None else model.hessians[:, first].T
        hessians = householder(householder(diagonals[:, :, None] * np.eye(n), axis=1), axis=2)
    else:
        # Whole Hessians tie the coordinates together, so each agent has a row for each.
        forcing = ForcingTerms(*(values.reshape(1, -1, 1) for values in coordinates.forcing))
        together, rotated = len(model.curvatures), model.axes.T @ model.hessians @ model.axes
        hessians = np.einsum("icd,ij->icjd", rotated, np.eye(n))
        hessians = householder(householder(hessians, axis=0), axis=2).reshape(1, n * together, n * together)
        consensus, curvatures = consensus.repeat(together), np.tile(model.curvatures, (1, n))
        variances = np.array([model.variance])

    def update(k: int, steady: SteadyState, next_steady: SteadyState) -> StepMatrices:
        matrices = np.kron(rule.matrices(k, steady, next_steady), np.eye(together))
        return StepMatrices.closed_loop(matrices[:, None], hessians, forcing)

    settling, limits = rule.settled()
    known: dict[tuple[int, bytes], StepMatrices] = {}
    updates = []
    for phase, key in enumerate(rule.keys):
        alike = key, np.array(limits[phase : phase + 2]).tobytes()
        if alike not in known:
            known[alike] = update(phase, limits[phase], limits[phase + 1])
        updates.append(known[alike])

    early = (update(k, *pair) for k, pair in enumerate(pairwise(rule.steady_states())))
    return Blocks(forcing, curvatures, variances, np.tile(consensus, (len(hessians), 1)), updates, settling, early)


def by_curvature(coordinates: Coordinates) -> ForcingTerms:
    """Give each curvature's block its own columns, filled up with zeros."""
    forcing, kinds = np.array(coordinates.forcing), coordinates.kinds
    result = np.zeros((len(forcing), len(coordinates.curvatures), forcing.shape[1], np.bincount(kinds).max()))
    for kind in range(len(coordinates.curvatures)):
        own = forcing[..., kinds == kind]
        result[:, kind, :, : own.shape[-1]] = own
    return ForcingTerms(*result)


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`. For many tiny matrices `*` is ten times faster, where it is the same."""
    return left * right if left.shape[-1] == 1 else left @ right


def coordinate_kinds(model: AffineGradients) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in which every agent has the same curvature are of one kind. Returns one of each, and each's kind."""
    if model.hessians is None or model.axes is not None:
        _, first, kinds = np.unique(model.curvatures, return_index=True, return_inverse=True)
    else:
        _, first, kinds = np.unique(model.hessians, axis=1, return_index=True, return_inverse=True)
    return first, kinds
