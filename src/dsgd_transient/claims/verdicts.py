"""Judge an inequality by its two sides, and an order claim by fitted exponents."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dsgd_transient.exponents import STATEMENT_TOLERANCE, compare_exponent, log_slope

ROUNDING = 1e-9
"""The relative error allowed in a left side: ten times the exact engine's. Several bounds are met with equality."""


@dataclass(frozen=True)
class Verdict:
    holds: bool
    tightness: float
    cases: int
    counter_example: str = ""
    exponents: str = ""


@dataclass(frozen=True)
class Inequality:
    """The claim `left` ≤ `carried` + `right`, at the steps `k` of one setting with `n` agents.

    In a recursion, `carried` is the multiple of the previous error. It is left out of the ratio, which would otherwise
    tend to 1 as the step size shrinks, however loose the rest of the bound.
    """

    setting: str
    n: int
    k: np.ndarray
    left: np.ndarray
    right: np.ndarray | float
    carried: np.ndarray | float = 0.0
    claimed: np.ndarray | bool = True
    """Where the statement's conditions are met."""

    @property
    def excess(self) -> np.ndarray:
        return self.left * (1 - ROUNDING) - self.carried

    @property
    def checked(self) -> np.ndarray:
        return np.broadcast_to(self.claimed, self.k.shape)

    @property
    def ratios(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.where(self.excess <= 0, 0, self.excess / np.maximum(self.right, 0))[self.checked]

    @property
    def violations(self) -> np.ndarray:
        # Negated, so that a NaN is a violation.
        return np.flatnonzero(self.checked & ~(self.excess <= self.right))

    def describe(self, index: int) -> str:
        bound = np.broadcast_to(self.carried + self.right, self.k.shape)[index]
        return f"{self.setting}, k = {self.k[index]:.0f}: {self.left[index]:.4g} exceeds {bound:.4g}"


def judge_inequality(inequalities: Iterable[Inequality]) -> Verdict:
    """Tightness is the largest left side ÷ right side. The counter-example has the fewest agents, then the least k."""
    inequalities = list(inequalities)
    ratios = np.concatenate([each.ratios for each in inequalities])
    broken = [(each, index) for each in inequalities for index in each.violations]
    smallest = min(broken, key=lambda pair: (pair[0].n, pair[0].k[pair[1]]), default=None)
    return Verdict(not broken, float(ratios.max()), len(ratios), smallest[0].describe(smallest[1]) if smallest else "")


@dataclass(frozen=True)
class Growth:
    """The claim that `values` is O(`order`), or Ω(`order`) if `lower`, as `variable` runs through `sizes`."""

    setting: str
    variable: str
    sizes: np.ndarray
    values: np.ndarray
    order: np.ndarray
    lower: bool = False

    @property
    def fitted(self) -> float:
        """A quantity that ends at or below 0, as a remainder can, is below every power."""
        positive = ~(self.values <= 0)
        return exponent(self.sizes[positive], self.values[positive]) if positive[-1] else -np.inf

    @property
    def claimed(self) -> float:
        return exponent(self.sizes, self.order)

    @property
    def excess(self) -> float:
        """By how much the exponent is on the wrong side of the claim. One that cannot be fitted is infinitely so."""
        excess = self.claimed - self.fitted if self.lower else self.fitted - self.claimed
        return np.inf if np.isnan(excess) else excess

    def describe(self) -> str:
        return f"{self.fitted:z.2f} in {self.variable} (claimed {self.claimed:z.2f})"

    def counter_example(self) -> str:
        return (
            f"{self.setting}: as {self.variable} goes from {self.sizes[0]:,.0f} to {self.sizes[-1]:,.0f}, the quantity "
            f"fitted goes from {self.values[0]:.3g} to {self.values[-1]:.3g}, an exponent of {self.describe()}"
        )


def exponent(sizes: np.ndarray, values: np.ndarray) -> float:
    """NaN where none can be fitted."""
    return log_slope(sizes, values) if len(sizes) >= 2 and np.isfinite(values).all() else np.nan


def judge_order(growths: Iterable[Growth]) -> Verdict:
    """Tightness is the largest factor by which left side ÷ right side grows when a size doubles.

    List the simplest setting first: the counter-example is the first that fails.
    """
    growths = list(growths)
    worst = [
        max((each for each in growths if each.variable == variable), key=lambda each: each.excess)
        for variable in dict.fromkeys(each.variable for each in growths)
    ]
    broken = next((each for each in growths if compare_exponent(each.excess, 0, STATEMENT_TOLERANCE) == "above"), None)
    return Verdict(
        holds=broken is None,
        tightness=2 ** max(each.excess for each in worst),
        cases=sum(len(each.sizes) for each in growths),
        counter_example=broken.counter_example() if broken else "",
        exponents=", ".join(each.describe() for each in worst),
    )
