"""Rules that average past gradients."""

import math

from dsgd_transient.algorithms.algorithm import Inertia, Mix, Order, algorithm


@algorithm("DSGD with momentum")
def momentum(
    x: float, gradient: float, step: float, mix: Mix, velocity: float, inertia: Inertia = 0.9
) -> tuple[float, float]:
    """M⁺ = βM + (1 − β)G, X⁺ = W(X − αM⁺), where β is the `inertia`. Common practice.

    >>> import dsgd_transient as dt
    >>> chosen = {"name": "momentum", "inertia": 0}
    >>> dt.transient_time(dt.Quadratic(), dt.network("ring", 8), algorithm=chosen, engine="exact").value
    1360
    """
    velocity = inertia * velocity + (1 - inertia) * gradient
    return mix(x - step * velocity), velocity


@algorithm("DSMT", starts={"last_x": "x"}, published=Order(agents=0.5, gap=0.5), needs_nonnegative_spectrum=True)
def dsmt(
    x: float,
    gradient: float,
    step: float,
    mix: Mix,
    velocity: float,
    tracker: float,
    last_tracker: float,
    last_x: float,
    inertia: Inertia | None = None,
    *,
    gap: float,
) -> tuple[float, ...]:
    """Momentum tracking with Chebyshev's acceleration. Huang, Pu and Nedić, arXiv 2402.09714.

        Z⁺ = βZ + (1 − β)G,  Δ = Z⁺ − Z
        Y⁺ = (1 + η)W(Y + Δ) − η(Y_l + Δ),        Y_l⁺ = Y + Δ
        X⁺ = (1 + η)W(X − αY⁺) − η(X_l − αY⁺),    X_l⁺ = X − αY⁺

    Here η = 1/(1 + √(1 − ρ_w²)), and the `inertia` β is √η unless it is given.

    >>> import dsgd_transient as dt
    >>> problem = dt.Quadratic(placement="ordered")
    >>> dt.transient_time(problem, dt.network("ring", 16), algorithm="dsmt", engine="exact").value
    46
    """
    boost = 1 / (1 + math.sqrt(gap * (2 - gap)))
    inertia = math.sqrt(boost) if inertia is None else inertia
    change = (1 - inertia) * (gradient - velocity)
    moved_tracker = tracker + change
    tracker = (1 + boost) * mix(moved_tracker) - boost * (last_tracker + change)
    moved_x = x - step * tracker
    x = (1 + boost) * mix(moved_x) - boost * (last_x - step * tracker)
    return x, velocity + change, tracker, moved_tracker, moved_x
