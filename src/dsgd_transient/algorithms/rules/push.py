"""Rules for weights that are not doubly stochastic. `mix` applies R, whose rows sum to 1, and `push` applies C."""

from dsgd_transient.algorithms.algorithm import Mix, algorithm


@algorithm("Stochastic gradient push", starts={"weight": 1})
def sgp(x: float, gradient: float, step: float, mix: Mix, weight: float, *, push: Mix) -> tuple[float, float]:
    """U⁺ = C(U − αG), w⁺ = Cw, X = U/w, with w(0) = 1. Assran, Loizou, Ballas and Rabbat's SGP.

    On doubly stochastic weights it is DSGD:

    >>> import dsgd_transient as dt
    >>> dt.transient_time(dt.Quadratic(), dt.network("ring", 8), algorithm="sgp", engine="exact").value
    1360
    """
    mass = push(weight * x - step * gradient)
    weight = push(weight)
    return mass * (1 / weight), weight


@algorithm("Push-pull")
def push_pull(
    x: float, gradient: float, step: float, mix: Mix, lead: float, *, push: Mix, overlap: float
) -> tuple[float, float]:
    """X⁺ = R(X − α̃Y), Y⁺ = CY + G⁺ − G, Y(0) = G(0). Pu, Shi, Xu and Nedić's push-pull.

    With α̃ = α/(n·π_Rᵀπ_C), for the Perron vectors π, the agents move as fast as SGD. The memory is Y − G.
    On doubly stochastic weights it is gradient tracking:

    >>> import dsgd_transient as dt
    >>> dt.transient_time(dt.Quadratic(), dt.network("ring", 8), algorithm="push_pull", engine="exact").value
    37
    """
    tracker = gradient + lead
    return mix(x - step / overlap * tracker), push(tracker) - gradient
