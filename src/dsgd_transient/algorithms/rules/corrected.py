"""Rules whose memory cancels the differences between the agents."""

from dsgd_transient.algorithms.algorithm import Mix, Order, algorithm


@algorithm("EDAS", published=Order(agents=1, gap=1))
def edas(
    x: float, gradient: float, step: float, mix: Mix, correction: float, *, semidefinite: bool
) -> tuple[float, float]:
    """Exact diffusion: X⁺ = W(2X − X⁻ − αG + α⁻G⁻). Huang and Pu, arXiv 2105.04851.

    It needs a fixed symmetric W without a negative eigenvalue, and mixes with ½(I + W) on any other network.
    The memory is X − (X⁻ − α⁻G⁻).

    >>> import dsgd_transient as dt
    >>> dt.transient_time(dt.Quadratic(), dt.network("ring", 8), algorithm="edas", engine="exact").value
    26
    """
    local = x - step * gradient
    sent = local + correction
    x = mix(sent) if semidefinite else (sent + mix(sent)) / 2
    return x, x - local


@algorithm("EXTRA")
def extra(x: float, gradient: float, step: float, mix: Mix, correction: float) -> tuple[float, float]:
    """X⁺ = (I + W)X − ½(I + W)X⁻ − αG + α⁻G⁻, after a first step of WX − αG. Shi, Ling, Wu and Yin's EXTRA.

    The memory is the sum of ½(W − I)X over all earlier steps.

    >>> import dsgd_transient as dt
    >>> dt.transient_time(dt.Quadratic(), dt.network("ring", 8), algorithm="extra", engine="exact").status
    'ok'
    """
    mixed = mix(x)
    return mixed - step * gradient + correction, correction + (mixed - x) / 2


@algorithm("Gradient tracking", published=Order(agents=1, gap=1))
def dsgt(x: float, gradient: float, step: float, mix: Mix, lead: float) -> tuple[float, float]:
    """Gradient tracking: X⁺ = W(X − αY), Y⁺ = WY + G⁺ − G, Y(0) = G(0). As in arXiv 2202.03836.

    The memory is Y − G.

    >>> import dsgd_transient as dt
    >>> dt.transient_time(dt.Quadratic(), dt.network("ring", 8), algorithm="dsgt", engine="exact").value
    37
    """
    tracker = gradient + lead
    return mix(x - step * tracker), mix(tracker) - gradient
