"""Cover the steps from 0 on with spans that lengthen as the moments grow smooth."""

from collections.abc import Iterator

import numpy as np

from dsgd_transient.engines.exact.collocation.covariances import Paired, Pooled
from dsgd_transient.engines.exact.collocation.moments import ModeMeans, Recursion
from dsgd_transient.engines.exact.collocation.spans import DEGREE, Skipping, Span, Stepping
from dsgd_transient.engines.exact.forms import central_form, own_form
from dsgd_transient.engines.exact.pieces import GaveUpError, Piece, side_by_side, stage_of
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.spectra import DenseSpectrum

TOLERANCE = 1e-9
"""On the highest coefficients of each polynomial. The error in the values is far smaller."""
FIRST_SKIP = 4
"""After each breakpoint, plain steps go as far as this many of the shortest skips."""
MAX_SPANS = 100_000


def shortest_skip(size: int) -> int:
    """A span's linear systems grow faster with the size of the rule's state than a plain step does."""
    return max(32, 8 * size**2)


def recursions(trial: Trial) -> tuple[Recursion, Recursion]:
    """The trial's own, and centralized SGD's, in which one mode stands for all that are erased."""
    model, network = trial.oracle.linear, trial.network
    assert model is not None
    spectrum, decays, n, optimum = network.spectrum, network.decays, network.n, trial.instance.optimum[0]
    start, misses = spectrum.project(trial.start[:, 0]), spectrum.project(optimum - model.targets)
    dense = isinstance(spectrum, DenseSpectrum)
    layout = Paired(model, decays, spectrum.vectors) if dense else Pooled(model, decays, np.ones(n))  # type: ignore[attr-defined]
    own = Recursion(own_form(trial), model, ModeMeans(decays, start, misses, n**0.5 * optimum), layout)

    erasing, merged = np.array([0.0, 1.0]), np.array([misses[0], np.linalg.norm(misses[1:])])
    means = ModeMeans(erasing, np.array([start[0], 0]), merged, n**0.5 * optimum)
    return own, Recursion(central_form(trial), model, means, Pooled(model, erasing, np.array([1, n - 1])))


def spans(trial: Trial) -> Iterator[Piece]:
    """A skip that its polynomial cannot resolve is retried shorter, down to plain steps."""
    both = recursions(trial)
    states = [recursion.start() for recursion in both]
    plain_steps = int(np.clip(2**21 // (states[0].covariances.size * both[0].form.size ** 2), 1, 64))
    shortest = shortest_skip(both[0].form.size)
    k, length, next_try = 0, 0.0, 0
    for _ in range(MAX_SPANS):
        began, ends = stage_of(trial.schedule, k)
        if k == began:
            length, next_try = shortest, k + FIRST_SKIP * shortest
        span: Span = Stepping(k, int(min(k + plain_steps, ends)))
        if k >= next_try and ends - k >= shortest:
            span = Skipping(k, int(min(k + int(length), ends)))
        elif k >= 2**53:
            raise GaveUpError(k, "rounding errors swamp the moments")
        # A polynomial's last node may be the next stage's first step, and must still see this stage's size.
        steps = trial.schedule.at(np.minimum(span.nodes[span.imposed], ends - 1))
        own, central = (recursion.cross(span, steps, state) for recursion, state in zip(both, states, strict=True))
        if isinstance(span, Skipping):
            excess = np.nan_to_num(np.max([own.inaccuracy, central.inaccuracy]), nan=1) / TOLERANCE
            length = (span.last - k) * float(np.clip(0.9 * (excess + 1e-9) ** (-1 / DEGREE), 0.25, 2))
            if length < shortest:
                length, next_try = shortest, k + max(shortest, (k - began) // 8)
            if excess > 1:
                continue
        states, k = [own.end, central.end], span.last
        yield span.piece(side_by_side(own.errors, central.errors))
    raise GaveUpError(k, "the moments still oscillate")
