"""The update rules, each stated once for both engines.

A rule describes one coordinate of one agent for one step. `mix(value)` sends the value to the neighbours and returns
the weighted average that comes back. Parameters after `mix` are the agent's memory: they start at 0, and the rule
returns their next values after the next x.
"""

from collections.abc import Callable
from typing import Any

Algorithm = Callable[..., Any]
Mix = Callable[[float], float]


def dsgd(x: float, gradient: float, step: float, mix: Mix) -> float:
    """Decentralized SGD: X⁺ = W(X − α_k G). Pu, Olshevsky and Paschalidis, arXiv 1906.02702.

    >>> dsgd(1.0, gradient=2.0, step=0.25, mix=lambda sent: sent)
    0.5
    """
    return mix(x - step * gradient)


def dgd(x: float, gradient: float, step: float, mix: Mix) -> float:
    """Mixing first: X⁺ = WX − α_k G."""
    return mix(x) - step * gradient


def edas(x: float, gradient: float, step: float, mix: Mix, correction: float) -> tuple[float, float]:
    """Exact diffusion: X⁺ = ½(I + W)(2X − X⁻ − α_k G + α_{k−1} G⁻). Huang and Pu, arXiv 2105.04851.

    The memory is X − (X⁻ − α_{k−1} G⁻).
    """
    local = x - step * gradient
    sent = local + correction
    x = (sent + mix(sent)) / 2
    return x, x - local


def dsgt(x: float, gradient: float, step: float, mix: Mix, lead: float) -> tuple[float, float]:
    """Gradient tracking: X⁺ = W(X − α_k Y), Y⁺ = WY + G⁺ − G, Y(0) = G(0).

    The memory is Y − G.
    """
    tracker = gradient + lead
    return mix(x - step * tracker), mix(tracker) - gradient


ALGORITHMS: dict[str, Algorithm] = {rule.__name__: rule for rule in (dsgd, dgd, edas, dsgt)}

PUBLISHED_GAP_EXPONENTS = {"dsgd": 2, "dgd": 2, "edas": 1, "dsgt": 1}
"""The power of 1/gap in each published upper bound on K_T. The power of n is 1 in all."""
