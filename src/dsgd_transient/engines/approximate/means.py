"""The mean error of every agent, each with its own Hessian."""

import numpy as np

from dsgd_transient.engines.approximate.modes import Modes
from dsgd_transient.engines.approximate.strides import STRIDES_PER_OCTAVE, Stride

TOLERANCE = 1e-4
"""On the solution of each stride, relative to its size."""
KRYLOV_VECTORS = 30
RESTARTS = 10
FORESIGHT = -np.poly(0.5 ** (np.arange(3) / STRIDES_PER_OCTAVE))[1:]
"""The weights that extend a parabola in 1/k by one stride, for GMRES's first guess."""


class StalledError(Exception):
    """GMRES did not converge."""


class MeanErrors:
    """The mean of the rule's state, by mode, component and axis. A step adds A·state + B·(H_i·error + b_i) to it."""

    def __init__(self, modes: Modes) -> None:
        self.modes, form = modes, modes.form
        ones = modes.project(np.ones(modes.start.shape))
        self.last = form.start[:, None] * modes.project(modes.start)[:, None]
        self.last += form.constant_start[:, None] * ones[:, None]
        self.last[:, 0] = modes.start_errors
        self.before = self.last
        self.corrections = [np.zeros_like(ones)] * len(FORESIGHT)
        """What the unequal Hessians added to the errors in the last strides, the latest first."""

    @property
    def errors(self) -> np.ndarray:
        return self.last[:, 0]

    def advance(self, stride: Stride, own_hessians: bool) -> None:
        """Take the stride, with H̄ in place of each H_i unless `own_hessians`."""
        modes, (decays, position) = self.modes, self.modes.distinct_decays
        changes, gains = modes.matrices(stride.step_size, decays)
        inverses = np.linalg.inv(stride.system(changes))
        past = stride.past(self.last, self.before)
        coasting = (inverses + inverses @ changes)[position] @ past
        gains = (inverses @ gains)[position]

        # The gradient is taken one step before the stride's end, at an error that itself depends on the gradient.
        response = stride.new * gains[:, 0]
        feedback = 1 - response * modes.model.curvatures
        errors = (past[:, 0] + stride.new * coasting[:, 0] + response * modes.pulls) / feedback
        gradients = modes.model.curvatures * errors + modes.pulls
        if own_hessians and not modes.shared_hessian:
            gradients += self.settled_leak(errors, response / feedback) / feedback
        self.last, self.before = coasting + gains * gradients[:, None], self.last

    def settled_leak(self, shared: np.ndarray, responses: np.ndarray) -> np.ndarray:
        """leak(x), where x = `shared` + `responses`·leak(x). The system with H̄ is thus GMRES's preconditioner."""
        from scipy.sparse.linalg import LinearOperator, gmres

        def misfit(errors: np.ndarray) -> np.ndarray:
            errors = errors.reshape(shared.shape)
            return (errors - responses * self.modes.leak(errors)).ravel()

        errors = shared + sum(weight * earlier for weight, earlier in zip(FORESIGHT, self.corrections, strict=True))
        leak = self.modes.leak(errors)
        residual = shared + responses * leak - errors
        allowed = TOLERANCE * np.linalg.norm(errors)
        if np.linalg.norm(residual) > allowed:
            system = LinearOperator((shared.size, shared.size), misfit, dtype=float)
            rest, stalled = gmres(system, residual.ravel(), atol=allowed, restart=KRYLOV_VECTORS, maxiter=RESTARTS)
            if stalled:
                raise StalledError
            leak = self.modes.leak(errors + rest.reshape(shared.shape))
        self.corrections = [responses * leak, *self.corrections[:-1]]
        return leak
