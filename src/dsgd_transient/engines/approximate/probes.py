"""What the quadratic model leaves out, measured on the true problem at errors of the size that the model gives."""

from collections.abc import Callable

import numpy as np

from dsgd_transient.engines.approximate.method import Method

FEWEST_DRAWS = 3
MOST_DRAWS = 300
FEWEST_NUMBERS = 2**13
"""A draw of few numbers is cheap and skewed, so a small problem takes at least this many, in up to 16 draws."""


class Probe:
    """Each measurement is the first-order change in a method's `errors`, as shares of them."""

    def __init__(self, method: Method, step_size: float, relief: float, standard_error: float) -> None:
        self.method, self.modes, self.model = method, method.modes, method.modes.model
        self.standard_error = standard_error
        self.responses = method.responses(step_size, relief)
        self.unit_variances = np.maximum(method.spread.spread_out(method.spread.tables.noise), 0)
        self.variances = self.unit_variances * self.modes.noise
        self.centre = self.model.optimum + self.modes.expand(method.means.errors)
        self.rng = np.random.default_rng(0)

    def scatter(self) -> np.ndarray:
        """One draw of the errors about their mean, by mode and axis.

        It is drawn in the agents' own coordinates, so that it does not depend on the signs of the eigenvectors.
        """
        return np.sqrt(self.variances) * self.modes.project(self.rng.standard_normal(self.centre.shape))

    def bending(self) -> np.ndarray:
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
        if self.method.excess is None:
            return np.zeros(3)
        averages = (self.method.means.errors[0] + np.outer([1, -1], scatter[0])) / self.model.n**0.5
        points = self.model.optimum + (averages if self.model.axes is None else averages @ self.model.axes.T)
        beyond = self.method.excess(points) - averages**2 @ self.model.curvatures / 2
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
            force = modes.leak(disagreeing * self.responses * noise)
            average = ~disagreeing * self.scatter()
            apart = self.responses * modes.leak(average)
            softening = self.responses * modes.leak(apart)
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
