"""Exact U, V and R, in pieces that lengthen as the moments grow smooth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from dsgd_transient.algorithms.rules.basic import dsgd
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.engines.exact.modes import mode_map
from dsgd_transient.engines.exact.moments import Modes, Moments
from dsgd_transient.engines.exact.spans import DEGREE, Skipping, Span, Stepping
from dsgd_transient.engines.exact.stopping import established, past_the_start
from dsgd_transient.engines.protocol import Cost, Engine, Workspace
from dsgd_transient.errors import InputError
from dsgd_transient.model.curves import Curves, recorded_steps
from dsgd_transient.model.estimates import Estimate, Goal, Measurement
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.spectra import DenseSpectrum
from dsgd_transient.problems.instance import LinearModel

TOLERANCE = 1e-9
"""On the highest coefficients of each polynomial. The error in the values is far smaller."""
SHORTEST_SKIP = 32
MAX_NUMBERS = 8 * 10**7
"""In the linear systems of one span: 640 MB, and as much again for their inverses."""
MAX_OSCILLATIONS = 2_000_000
MAX_SPANS = 100_000
EXACT_OVERSHOOT = 8
EXACT_HORIZON = 1e40


@dataclass(frozen=True)
class Piece:
    span: Span
    errors: np.ndarray
    """U, V and R at the span's nodes."""


def require_exact(trial: Trial) -> LinearModel:
    """Refuse what the engine cannot do."""
    model, network = trial.oracle.linear, trial.network
    if model is None:
        raise InputError("the exact engine needs a quadratic or ridge problem. Use the simulation engine")
    most = MAX_NUMBERS // (DEGREE * mode_map(trial.rule).size ** 2) ** 2
    if system_count(trial) > most:
        limit = f"{int((2 * most) ** 0.5) - 1:,} agents" if paired(trial) else f"{most:,} agents × distinct curvatures"
        raise InputError(f"the exact engine takes at most {limit} for this problem, graph and algorithm. Use fewer")
    if oscillates(trial) and system_count(trial) / network.gap**0.5 > MAX_OSCILLATIONS:
        raise InputError(
            f"{trial.rule.name} oscillates for about 1/gap steps, which the exact engine has to follow. It takes "
            f"(pairs of modes)/√gap up to {MAX_OSCILLATIONS:,}, as on a ring of 2,500. Use fewer agents"
        )
    return model


def paired(trial: Trial) -> bool:
    """Whether the noise couples every pair of modes, with no symmetry to average that out."""
    model = trial.oracle.linear
    return bool(model and model.coupling) and trial.network.graph.cycles is None


def system_count(trial: Trial) -> int:
    """How many covariances are carried, at most."""
    model, n = trial.oracle.linear, trial.network.n
    assert model is not None
    return n * (n + 1) // 2 if paired(trial) else n * len(set(model.curvatures))


def matrix_entries(trial: Trial) -> int:
    """The size of one step's recursion for all the covariances, which sets a span's time and memory."""
    return system_count(trial) * len(trial.rule.state) ** 4


def oscillates(trial: Trial) -> bool:
    """Whether the rule's slow modes have complex eigenvalues."""
    changes = mode_map(trial.rule).at(np.array([1e-9]), np.array([1e-4]))[0, 0, :, :-1]
    return bool(abs(np.linalg.eigvals(changes).imag).max() > 1e-3)


def systems(trial: Trial) -> tuple[Moments, Moments]:
    """The trial's own moments, and centralized SGD's: it is DSGD from a common start, with every other mode erased."""
    model, network = require_exact(trial), trial.network
    spectrum, n, optimum = network.spectrum, network.n, float(trial.instance.optimum[0])
    start, misses = spectrum.project(trial.start[:, 0] - optimum), spectrum.project(optimum - model.targets)
    vectors = spectrum.vectors if model.coupling and isinstance(spectrum, DenseSpectrum) else None
    own = Modes(n, network.decays, np.ones(n), start, misses, vectors)
    merged = np.array([misses[0], np.linalg.norm(misses[1:])])
    central = Modes(n, np.array([0.0, 1.0]), np.array([1, n - 1]), np.array([start[0], 0]), merged)
    return Moments(mode_map(trial.rule), model, optimum, own), Moments(
        mode_map(trace(dsgd, Surroundings(network, 1))), model, optimum, central
    )


def pieces(trial: Trial, skip: bool = True) -> Iterator[Piece]:
    """Cover the steps from 0 on. A skip that its polynomial cannot resolve is retried shorter."""
    both = systems(trial)
    stride = int(np.clip(2**21 // (both[0].state[1].size * both[0].rule.size ** 2), 1, 64))
    k, length, next_try = 0, float(SHORTEST_SKIP), 128
    for _ in range(MAX_SPANS):
        span = Skipping(k, k + int(length)) if skip and k >= next_try else Stepping(k, k + stride)
        steps = trial.schedule.scale / (span.nodes[span.imposed] + trial.schedule.offset)
        with np.errstate(all="ignore"):
            own, central = (moments.cross(span, steps) for moments in both)
        if isinstance(span, Skipping):
            excess = np.nan_to_num(np.max([own.inaccuracy, central.inaccuracy]), nan=1) / TOLERANCE
            length *= float(np.clip(0.9 * (excess + 1e-9) ** (-1 / DEGREE), 0.25, 2))
            if length < SHORTEST_SKIP:
                length, next_try = SHORTEST_SKIP, k + max(SHORTEST_SKIP, k // 8)
            if excess > 1:
                continue
        both[0].state, both[1].state, k = own.state, central.state, span.last
        yield Piece(span, np.column_stack([own.errors, central.errors[:, 0]]))
    raise InputError(f"the exact engine gave up at step {k:,}: the moments still oscillate. Use the simulation engine")


def exact_curves(trial: Trial, steps: np.ndarray, skip: bool = True) -> Curves:
    """The errors at the given increasing steps."""
    errors = np.full((len(steps), 3), np.nan)
    for piece in pieces(trial, skip):
        inside = (piece.span.first <= steps) & (steps <= piece.span.last)
        errors[inside] = piece.span.at(steps[inside], piece.errors)
        if piece.span.last >= steps[-1] or not np.isfinite(piece.errors).all():
            break
    return Curves(trial.network.n, steps, errors[None])


def measure_exact(trial: Trial, threshold: float, rest: Callable[[int], None] = lambda step: None) -> Measurement:
    """Follow the exact errors until the ratio has settled below the threshold."""
    require_exact(trial)
    n, gap = trial.network.n, trial.network.gap
    marks = recorded_steps(EXACT_HORIZON)
    errors = np.empty((1, len(marks), 3))
    value, next_look, settled = 0, 0.0, None
    for piece in pieces(trial):
        span = piece.span
        inside = slice(marks.searchsorted(float(span.first)), marks.searchsorted(float(span.last), side="right"))
        errors[0, inside] = span.at(marks[inside], piece.errors)
        curves = Curves(n, marks[: inside.stop], errors[:, : inside.stop])
        if curves.diverged or not np.isfinite(piece.errors).all():
            return Measurement(Estimate("diverged"), curves)
        if (above := span.last_positive(piece.errors @ [1, 1 / n, -threshold])) is not None:
            value, settled = above + 1, None
        if not settled and span.last >= max(EXACT_OVERSHOOT * value, next_look):
            next_look = 1.1 * span.last
            if past_the_start(curves, gap, trial.schedule.offset) and established(curves, threshold):
                settled = curves
        if span.last >= EXACT_HORIZON or settled:
            break
        rest(span.last)
    if value > span.last:
        return Measurement(Estimate("not_reached"), curves)
    return Measurement(Estimate("ok" if value else "no_transient", value, value, value), settled or curves)


class Exact(Engine):
    def obstacle(self, trial: Trial) -> str | None:
        try:
            require_exact(trial)
        except InputError as error:
            return str(error)
        return None

    def cost(self, trial: Trial, goal: Goal) -> Cost:
        numbers = matrix_entries(trial)
        return Cost(3e-6 * numbers * 80, round(6000 * numbers / 1e6))

    def curves(self, trial: Trial, steps: np.ndarray, runs: int, workspace: Workspace) -> Curves:
        return exact_curves(trial, steps)

    def measure(self, trial: Trial, goal: Goal, workspace: Workspace) -> Measurement:
        return measure_exact(trial, goal.threshold, workspace.progress)


ENGINE = Exact()
