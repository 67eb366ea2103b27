"""The step size α_k: as a user gives it, as the engines take it, and a problem's default."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from dsgd_transient.errors import InputError
from dsgd_transient.settings import Positive, Settings, Whole

MAX_STAGES = 1000

LEAST_THETA = 3
"""SGD's error falls as 1/k if θ = scale·μ exceeds ½. At 3, the start is forgotten as fast as 1/k⁶."""
LEAST_OFFSET = 20


@dataclass(frozen=True)
class Decaying:
    """α_k = scale/(k + offset)^power."""

    scale: float
    offset: float
    power: float = 1.0

    @property
    def breakpoints(self) -> tuple[int, ...]:
        """The steps at which α_k jumps."""
        return ()

    @property
    def warm_up(self) -> float:
        """Until about this step, α_k has not taken on its final behaviour."""
        return self.offset

    def at(self, steps: ArrayLike) -> np.ndarray:
        return self.scale / (np.asarray(steps, float) + self.offset) ** self.power

    @property
    def size(self) -> float:
        """The number that tuning sets."""
        return self.scale

    def resized(self, size: float) -> Self:
        return replace(self, scale=size)

    def __str__(self) -> str:
        return f"{self.scale:.4g}/(k + {self.offset:.6g})" + (f"^{self.power:g}" if self.power != 1 else "")


@dataclass(frozen=True)
class Stages:
    """α_k = `sizes[j]` from step `starts[j]` on. A constant step is one stage."""

    starts: tuple[int, ...]
    sizes: tuple[float, ...]

    @property
    def breakpoints(self) -> tuple[int, ...]:
        return self.starts[1:]

    @property
    def warm_up(self) -> float:
        return self.starts[-1]

    def at(self, steps: ArrayLike) -> np.ndarray:
        return np.array(self.sizes)[np.searchsorted(self.starts, np.asarray(steps), side="right") - 1]

    @property
    def size(self) -> float:
        """The number that tuning sets."""
        return self.sizes[0]

    def resized(self, size: float) -> Self:
        return replace(self, sizes=(size, *self.sizes[1:]))

    def __str__(self) -> str:
        later = (
            f"{size:.4g} from step {start:,}" for start, size in zip(self.breakpoints, self.sizes[1:], strict=True)
        )
        return ", then ".join([f"{self.sizes[0]:.4g}", *later])


Schedule = Decaying | Stages


class Step(Settings):
    """The step size α_k = scale/(k + offset)^power, a constant, or stages.

    Wherever a `Step` is taken, a dictionary of these keys works too, and a number is a constant. What is left out comes
    from the problem's default step.

    Parameters
    ----------
    scale, offset : float, optional
    power : float, optional
        Above 0, and at most 1, which is the default.
    theta : float, optional
        In place of `scale`: scale = θ/μ, and offset = ⌈2θL²/μ²⌉ unless it is given. μ and L are the least and
        the largest curvature.
    constant : float or "tuned", optional
        Alone: α_k is this number. With "tuned" for it or for `scale`, each method gets its own best value.
    stages : list of (int, float), optional
        Alone: pairs of a first step and a size.

    Examples
    --------
    >>> Step(theta=3).schedule((1.0, 2.0))
    Decaying(scale=3.0, offset=24.0, power=1.0)
    >>> Step(stages=[[0, 0.1], [1000, 0.01]]).schedule(None).at([999, 1000]).tolist()
    [0.1, 0.01]
    """

    scale: Positive | Literal["tuned"] | None = None
    offset: Positive | None = None
    theta: Positive | None = None
    power: Annotated[float, Field(gt=0, le=1)] | None = None
    constant: Positive | Literal["tuned"] | None = None
    stages: Annotated[tuple[tuple[Whole, Positive], ...], Field(min_length=1, max_length=MAX_STAGES)] | None = None

    @model_validator(mode="before")
    @classmethod
    def from_number(cls, value: Any) -> Any:
        return {"constant": value} if isinstance(value, Real | str) and not isinstance(value, bool) else value

    @model_validator(mode="after")
    def one_form(self) -> Self:
        given = self.model_dump(exclude_none=True)
        for key in given.keys() & {"constant", "stages"}:
            if len(given) > 1:
                raise InputError(f"give {key} alone, without {' or '.join(sorted(given.keys() - {key}))}")
        if self.theta and self.scale:
            raise InputError("theta sets the scale. Give one of the two")
        starts = [start for start, _ in self.stages or [(0, 1)]]
        if starts[0] != 0 or any(early >= late for early, late in pairwise(starts)):
            raise InputError("stages must start at step 0 and go up, as in [[0, 0.1], [1000, 0.01]]")
        return self

    def __str__(self) -> str:
        """
        >>> print(Step(constant=0.01), Step(scale="tuned", offset=20), sep="; ")
        0.01; scale tuned offset 20
        """
        given = {key: f"{value:g}" if isinstance(value, float) else str(value) for key, value in self if value}
        return given.get("constant") or " ".join(f"{key} {value}" for key, value in given.items())

    @property
    def is_tuned(self) -> bool:
        return "tuned" in (self.constant, self.scale)

    def schedule(self, curvature_range: tuple[float, float] | None, default: "Step | None" = None) -> Schedule:
        """The schedule on a problem whose curvatures span (μ, L), and whose own step is `default`.

        A tuned size starts from that of the default.
        """
        if self.constant == "tuned":
            assert default is not None
            return Stages((0,), (default.schedule(curvature_range).at(0).item(),))
        if self.constant:
            return Stages((0,), (self.constant,))
        if self.stages:
            return Stages(*zip(*self.stages, strict=True))
        scale, offset, power = None if self.scale == "tuned" else self.scale, self.offset, self.power or 1.0
        if self.theta:
            scale, suited_offset = from_theta(self.theta, curvature_range)
            offset = offset or suited_offset
        if scale and offset:
            return Decaying(scale, offset, power)
        usual = default.schedule(curvature_range) if default else None
        if not isinstance(usual, Decaying):
            raise InputError("give both scale and offset, or theta, constant or stages")
        scale, power = scale or usual.scale, self.power or usual.power
        # The first step is kept no longer than the default's, which is known to be stable.
        return Decaying(scale, offset or max(usual.offset, offset_for(usual.at(0).item(), scale, power)), power)


def from_theta(theta: float, curvature_range: tuple[float, float] | None) -> tuple[float, float]:
    if curvature_range is None:
        raise InputError("a step given by theta needs the problem's curvature_range. Give scale and offset")
    convexity, smoothness = curvature_range
    return theta / convexity, rounded_up(2 * theta * (smoothness / convexity) ** 2)


def offset_for(first_step: float, scale: float, power: float) -> float:
    """The least whole offset at which α_0 is at most `first_step`."""
    return rounded_up(math.exp(min(math.log(scale / first_step) / power, 100)))


def rounded_up(value: float) -> float:
    """Rounding first keeps 54.00000000000001 from becoming 55."""
    return float(math.ceil(round(value, 9)) or 1)


def suited_step(usual_scale: float, *, most_theta: float, convexity: float, longest_step: float) -> Step:
    """The step nearest to `usual_scale`/(k + 20) whose θ is from 3 to `most_theta` and whose first step is safe.

    It moves with the problem's settings, without a jump, so a sweep over one of them shows no jump either.

    >>> step = suited_step(6, most_theta=12, convexity=0.001, longest_step=0.5)
    >>> step.scale, step.offset
    (3000.0, 6000.0)
    """
    scale = np.clip(usual_scale, LEAST_THETA / convexity, most_theta / convexity)
    # Three digits read well in a table, and hide how one processor or another rounds the curvature.
    scale = float(f"{scale:.3g}")
    return Step(scale=scale, offset=max(LEAST_OFFSET, offset_for(longest_step, scale, power=1)))
