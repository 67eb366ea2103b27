"""What the quadratic model leaves out: Monte Carlo probes of the true problem, the initial-condition error, and the
growth of errors under unstable early steps.
"""

from collections.abc import Callable

import numpy as np

from dsgd_transient.engines.approximate.moments import LAST_STEP, ImplicitStep, MethodMoments, implicit_steps
from dsgd_transient.steps import Schedule

FEWEST_DRAWS = 3
MOST_DRAWS = 300
FEWEST_NUMBERS = 2**13
"""A draw of few numbers is cheap and skewed, so a small problem takes at least this many, in up to 16 draws."""

KNOWN_SQUARE, KNOWN_PRODUCT = 0.3, 0.1
"""On a truly quadratic problem the model follows the start, but for the noise that it adds and the implicit steps'
error. These are then the weights of its square, and of its product with the offset that unequal Hessians cause."""

MOST_GROWTH = 1e16


class Probe:
    """First-order corrections to one method's errors, from the true problem at errors that are drawn from the model.

    Each measurement returns the shares by which U, V and the error in the metric change.
    """

    def __init__(self, method: MethodMoments, step_size: float, curvature_offset: float, standard_error: float) -> None:
        self.method, self.modes, self.model = method, method.modes, method.modes.model
        self.standard_error = standard_error
        self.responses = method.responses(step_size, curvature_offset)
        self.unit_variances = np.maximum(method.second_moments.by_mode_and_axis(method.second_moments.tables.noise), 0)
        self.variances = self.unit_variances * self.modes.noise
        self.centre = self.model.optimum + self.modes.expand(method.means.errors)
        self.rng = np.random.default_rng(0)

    def scatter(self) -> np.ndarray:
        """One draw of the errors about their mean, by mode and axis.

        It is drawn in the agents' own coordinates, so that it does not depend on the signs of the eigenvectors.
        """
        return np.sqrt(self.variances) * self.modes.project(self.rng.standard_normal(self.centre.shape))

    def nonlinearity(self) -> np.ndarray:
        """What the model misses of the gradients: the even part moves the mean, and the odd part the variance."""
        if self.model.quadratic:
            return np.zeros(3)
        model, modes, means = self.model, self.modes, self.method.means.errors
        modelled = model.gradients + model.hessian_products(self.centre - model.optimum)
        moves: list[np.ndarray] = []

        def draw() -> np.ndarray:
            rows = modes.expand(scatter := self.scatter())
            up, down = model.mean_gradients(self.centre + rows), model.mean_gradients(self.centre - rows)
            moves[:] = [*moves[-1:], self.responses * modes.project((up + down) / 2 - modelled)]
            stiffening = self.responses * modes.project((up - down) / 2 - model.hessian_products(rows))
            # Two independent moves multiply to the square of their mean.
            return self.method.shares((2 * means + moves[0]) * moves[-1] + scatter * stiffening) + self.skew(scatter)

        return self.averaged(draw)

    def skew(self, scatter: np.ndarray) -> np.ndarray:
        """What the objective itself has beyond its quadratic part, if it is the metric."""
        if self.method.point_error is None:
            return np.zeros(3)
        averages = (self.method.means.errors[0] + np.outer([1, -1], scatter[0])) / self.model.n**0.5
        points = self.model.optimum + self.model.basis.expand(averages)
        beyond = self.method.point_error(points) - averages**2 @ self.method.weights[:-1]
        return np.array([0, 0, beyond.mean() / self.method.errors[-1]])

    def extra_noise(self) -> np.ndarray:
        """The gradients are noisier, or calmer, where the agents are than at x*."""
        from_noise, usual = self.method.shares(self.variances), self.model.noise.sum()

        def draw() -> np.ndarray:
            rows = self.modes.expand(self.scatter())
            noise = (self.model.noise_at(self.centre + rows) + self.model.noise_at(self.centre - rows)) / 2
            return from_noise * (noise.sum() / usual - 1)

        return self.averaged(draw)

    def unequal_hessians(self) -> np.ndarray:
        """Noise sets the agents apart, and so does an error of their average. The H_i turn both into forces."""
        if self.modes.shared_hessian:
            return np.zeros(3)

        modes, disagreeing = self.modes, np.arange(self.model.n)[:, None] > 0

        def draw() -> np.ndarray:
            noise = modes.project(self.model.sampled_noise(self.rng))
            force = modes.hessian_coupling(disagreeing * self.responses * noise)
            average = ~disagreeing * self.scatter()
            apart = disagreeing * self.responses * modes.hessian_coupling(average)
            softening = self.responses * modes.hessian_coupling(apart)
            return self.method.shares(
                self.unit_variances * force * (2 * noise + force) + apart**2 + average * softening
            )

        return self.averaged(draw)

    def averaged(self, draw: Callable[[], np.ndarray]) -> np.ndarray:
        """The mean of enough draws to know the change in the metric within the standard error, or more if large."""
        fewest = np.clip(FEWEST_NUMBERS // self.centre.size, FEWEST_DRAWS, 16)
        draws = np.array([draw() for _ in range(fewest)])
        while len(draws) < MOST_DRAWS:
            allowed = self.standard_error * max(1, 20 * abs(draws[:, -1].mean()))
            # A few draws can agree by chance, so the variance is divided by two fewer than there are.
            if draws[:, -1].var(ddof=1) / (len(draws) - 2) <= allowed**2:
                break
            draws = np.vstack([draws, *(draw() for _ in range(len(draws) // 2))])
        return draws.mean(axis=0)


class InitialConditionError:
    """The share of the errors that is left of the first steps, of which the model is least sure."""

    def __init__(self, own: MethodMoments, central: MethodMoments, schedule: Schedule) -> None:
        self.own, self.central, modes = own, central, own.modes
        first_move = schedule.at(0).item() ** 2 * (modes.gradients_at_optimum**2 + modes.noise)
        first_error = own.weights.max() * np.sum(modes.start_errors**2 + first_move) / modes.model.n
        self.inflation = (early_growth(schedule, own) - 1) * first_error
        """What unstable steps can add to the starting error."""
        self.steepest = np.array([6, 3 if modes.shared_hessian else 2])
        """The powers of k at which the error estimates may fall. Long implicit steps make a faster fall ring and pass
        through 0, and flat agents keep an oscillation up for longer than H̄ would."""
        self.error_estimates = np.ones(2)

    def after(self, implicit: ImplicitStep) -> np.ndarray:
        """The error estimates from the average's start and from the agents' first disagreement, as shares of the
        error."""
        # A long implicit step through unstable steps can leave a variance negative for a while.
        sound = min(self.own.errors[-1], self.central.errors[-1]) > 0
        floor = self.error_estimates * (1 - implicit.length / implicit.step) ** self.steepest if sound else 1
        self.error_estimates = np.clip([self.of_the_average(), self.of_the_agents()], floor, 1)
        return self.error_estimates

    def of_the_average(self) -> float:
        own, central, left = self.own, self.central, self.central.means.errors
        square = own.weights[:-1] @ abs(own.squares.start[:-1]) / own.errors[-1]
        # The start is in both errors, and cancels from their ratio as far as they are alike.
        square = max(square, central.shares(left**2)[-1] - square)
        offset = 0 if own.modes.shared_hessian else own.means.errors[:1] - left
        product = abs(own.shares(2 * left * offset)[-1])
        inflated = self.inflation * abs(own.second_moments.tables.start).max() / own.errors[-1]
        if own.modes.model.quadratic and own.modes.form.size == 1:
            return KNOWN_SQUARE * square + KNOWN_PRODUCT * product + inflated
        return square + product + inflated

    def of_the_agents(self) -> float:
        own = self.own
        return own.weights[-1] * (abs(own.squares.start[-1]) + abs(own.squares.oscillation[-1])) / own.errors[-1]


class UnstableError(Exception):
    """The early steps can make a squared error more than `MOST_GROWTH` times larger."""


def early_growth(schedule: Schedule, method: MethodMoments) -> float:
    """The factor by which a squared error can grow before the steps are short enough."""
    restoring, overshooting = single_agent_coefficients(method)
    logarithm = 0.0
    for implicit in implicit_steps(schedule):
        size = implicit.step_size
        changes = method.second_moments.closed_loop(size)[0][:, [0, -1]]
        together = abs(1 + np.linalg.eigvals(changes)).max() ** 2
        growth = max(together, np.max(1 - 2 * size * restoring + size**2 * overshooting))
        if growth <= 1 + 1e-7 or implicit.step > LAST_STEP:
            break
        logarithm += implicit.length * np.log(growth)
        if logarithm > np.log(MOST_GROWTH):
            raise UnstableError
    return float(np.exp(logarithm))


def single_agent_coefficients(method: MethodMoments) -> tuple[np.ndarray, np.ndarray]:
    """For each agent, p and q such that a step of SGD on its own multiplies a squared error by 1 − 2αp + α²q.

    The error is a random one as large as at the start, and q includes the noise that grows with it.
    """
    model = method.modes.model
    distance = np.linalg.norm(method.modes.start_errors) / model.n**0.5 or 1.0
    errors = np.random.default_rng(0).standard_normal(model.gradients.shape)
    errors *= distance / np.linalg.norm(errors, axis=1, keepdims=True)
    up, down = model.optimum + errors, model.optimum - errors
    slopes = (model.mean_gradients(up) - model.mean_gradients(down)) / 2
    noise = (model.noise_at(up) + model.noise_at(down)) / 2 - model.noise.sum(axis=1)
    return np.sum(slopes * errors, axis=1) / distance**2, (np.sum(slopes**2, axis=1) + noise) / distance**2
