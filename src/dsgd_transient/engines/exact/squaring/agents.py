"""One block for all the agents, for any network and unequal curvatures. The rule's matrices come from running it."""

import math
from collections.abc import Iterator
from itertools import count, pairwise

import numpy as np

from dsgd_transient.algorithms.basis import NEGLIGIBLE, stable_basis
from dsgd_transient.algorithms.interpreter import Interpreter
from dsgd_transient.algorithms.linear import LinearForm, linear_form
from dsgd_transient.engines.exact.sizes import weights_drift
from dsgd_transient.engines.exact.squaring.sources import Coordinates, Sources, reflected
from dsgd_transient.engines.exact.squaring.system import Blocks, Update
from dsgd_transient.errors import InputError
from dsgd_transient.model.trial import Trial

SETTLED = 1e-12
"""The change in push-sum's weights over a period, from which on they count as periodic."""
MAX_SETTLING = 200_000

Rest = list[np.ndarray]
"""The state of agents who all stay at x = 1, with no gradient. It holds the weights, and what memory follows x."""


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

    def rests(self) -> Iterator[Rest]:
        """At the steps 0, 1, 2 and so on."""
        ones = np.ones((self.n, 1))
        rest = self.interpreter(0).first_state(ones)
        for component, following in zip(self.moving, self.to_own[:, 0], strict=True):
            rest[component] = following * ones
        for k in count():
            yield rest
            if self.drifts:
                rest = [ones, *self.interpreter(k).next_state(rest, 0 * ones, 1.0, k)[1:]]

    def settled(self) -> tuple[int, list[Rest]]:
        """The step from which the rest is periodic, and its limit at each phase and at the period's end."""
        rests, period = self.rests(), len(self.keys)
        before, k = np.array(next(rests)), 0
        while self.drifts:
            now, k = np.array([next(rests) for _ in range(period)][-1]), k + period
            floor = np.array([float(c in self.moving) for c in range(len(now))])[:, None, None]
            if (abs(now - before) <= SETTLED * (abs(now) + floor)).all():
                break
            if k > MAX_SETTLING:
                raise InputError(f"the weights of {self.rule.name} do not settle. Use the simulation engine")
            before = now
        # What is left of the weights' transient would bias x for good. Half as long again takes it below rounding.
        for _ in range(period * (math.ceil(k / period / 2) + 1) - 1):
            next(rests)
        return k, [next(rests) for _ in range(period + 1)]

    def matrices(self, k: int, rest: Rest, next_rest: Rest) -> np.ndarray:
        """The change in the state at step k, by power of α. The last n columns take the gradient."""
        n, size = self.n, len(self.moving)
        *stable, gradient = np.split(np.eye((size + 1) * n), size + 1)
        moving = np.tensordot(self.to_own, stable, 1) + self.lead(rest) * stable[0]
        state = list(rest)
        for component, values in zip(self.moving, moving, strict=True):
            state[component] = values

        def change(step: float) -> np.ndarray:
            outputs = self.interpreter(k).next_state(state, gradient, step, k)
            moved = np.array([outputs[component] for component in self.moving]) - self.lead(next_rest) * outputs[0]
            return np.tensordot(self.basis, moved, 1) - stable

        # The change is a sum of known powers of α, so its values at as many step sizes give their coefficients.
        steps = 0.5 ** np.arange(len(self.powers))
        by_power = np.tensordot(np.linalg.inv(steps[:, None] ** self.powers), [change(step) for step in steps], 1)
        return in_consensus_basis(by_power.reshape(-1, size, n, size + 1, n)).reshape(-1, size * n, (size + 1) * n)

    def lead(self, rest: Rest) -> np.ndarray:
        """How much more of x each memory holds than on doubly stochastic weights, as push-sum's mass w·x does."""
        return np.array([rest[component] for component in self.moving]) - self.to_own[:, :1, None]


def in_consensus_basis(matrices: np.ndarray) -> np.ndarray:
    """Reflect the agents' axes of (power, output, agent, input, agent), and set to 0 what is 0 but for rounding."""
    sizes = abs(matrices).max(axis=(2, 4), keepdims=True)
    rounding = NEGLIGIBLE * np.maximum(sizes, 1)
    result = reflected(reflected(matrices * (sizes > rounding), axis=2), axis=4)
    for consensus in (result[:, :, :1], result[..., :1]):
        consensus *= abs(consensus) > rounding
    return result


def blocks_by_agent(trial: Trial, form: LinearForm) -> Blocks:
    model, n, rule = trial.oracle.linear, trial.network.n, AgentRule(trial)
    assert model is not None
    coordinates = Coordinates.of(trial, reflected)
    sources = by_curvature(coordinates)
    factors = np.eye(n) if model.factors is None else reflected(reflected(np.diag(model.factors)), axis=1)
    hessians = coordinates.curvatures[:, None, None] * factors

    def update(k: int, rest: Rest, next_rest: Rest) -> Update:
        return Update.closing(rule.matrices(k, rest, next_rest)[:, None], hessians, sources)

    settling, limits = rule.settled()
    known: dict[tuple[int, bytes], Update] = {}
    updates = []
    for phase, key in enumerate(rule.keys):
        alike = key, np.array(limits[phase : phase + 2]).tobytes()
        if alike not in known:
            known[alike] = update(phase, limits[phase], limits[phase + 1])
        updates.append(known[alike])

    early = (update(k, *pair) for k, pair in enumerate(pairwise(rule.rests())))
    consensus = np.tile(np.arange(n) == 0, (len(hessians), 1))
    return Blocks(sources, coordinates.curvatures, coordinates.variances, consensus, updates, settling, early)


def by_curvature(coordinates: Coordinates) -> Sources:
    """Give each curvature's block its own columns, filled up with zeros."""
    sources, kinds = np.array(coordinates.sources), coordinates.kinds
    result = np.zeros((len(sources), len(coordinates.curvatures), sources.shape[1], np.bincount(kinds).max()))
    for kind in range(len(coordinates.curvatures)):
        own = sources[..., kinds == kind]
        result[:, kind, :, : own.shape[-1]] = own
    return Sources(*result)
