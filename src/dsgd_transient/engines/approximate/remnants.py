"""What is left of the first steps. The model is least sure of it, so it counts as a doubt."""

import numpy as np

from dsgd_transient.engines.approximate.method import Method
from dsgd_transient.engines.approximate.stability import early_growth
from dsgd_transient.engines.approximate.strides import Stride
from dsgd_transient.model.schedules import Schedule

KNOWN_SQUARE, KNOWN_PRODUCT = 0.3, 0.1
"""On a truly quadratic problem the model follows the start, but for the noise that it adds and the strides' error.
These are then the weights of its square, and of its product with the offset that unequal Hessians cause."""


class Remnants:
    def __init__(self, own: Method, central: Method, schedule: Schedule) -> None:
        self.own, self.central, modes = own, central, own.modes
        first_move = schedule.at(0).item() ** 2 * (modes.pulls**2 + modes.noise)
        first_error = own.weights.max() * np.sum(modes.start_errors**2 + first_move) / modes.model.n
        self.inflation = (early_growth(schedule, own) - 1) * first_error
        """What unstable steps can add to the starting error."""
        self.steepest = np.array([6, 3 if modes.shared_hessian else 2])
        """The powers of k at which the doubts may fall. Long strides make a faster fall ring and pass through 0, and
        flat agents keep an oscillation up for longer than H̄ would."""
        self.doubts = np.ones(2)

    def after(self, stride: Stride) -> np.ndarray:
        """The doubts from the average's start and from the agents' first disagreement, as shares of the error."""
        # A long stride through unstable steps can leave a variance negative for a while.
        sound = min(self.own.errors[-1], self.central.errors[-1]) > 0
        floor = self.doubts * (1 - stride.length / stride.step) ** self.steepest if sound else 1
        self.doubts = np.clip([self.of_the_average(), self.of_the_agents()], floor, 1)
        return self.doubts

    def of_the_average(self) -> float:
        own, central, left = self.own, self.central, self.central.means.errors
        square = own.weights[:-1] @ abs(own.squares.start[:-1]) / own.errors[-1]
        # The start is in both errors, and cancels from their ratio as far as they are alike.
        square = max(square, central.shares(left**2)[-1] - square)
        offset = 0 if own.modes.shared_hessian else own.means.errors[:1] - left
        product = abs(own.shares(2 * left * offset)[-1])
        inflated = self.inflation * abs(own.spread.tables.start).max() / own.errors[-1]
        if own.modes.model.quadratic and own.modes.form.size == 1:
            return KNOWN_SQUARE * square + KNOWN_PRODUCT * product + inflated
        return square + product + inflated

    def of_the_agents(self) -> float:
        own = self.own
        return own.weights[-1] * (abs(own.squares.start[-1]) + abs(own.squares.swing[-1])) / own.errors[-1]
