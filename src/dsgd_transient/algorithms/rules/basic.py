"""A gradient step and a mix."""

from dsgd_transient.algorithms.algorithm import Mix, Order, algorithm


@algorithm("DSGD", published=Order(agents=1, gap=2))
def dsgd(x: float, gradient: float, step: float, mix: Mix) -> float:
    """Decentralized SGD: X⁺ = W(X − αG). Pu, Olshevsky and Paschalidis, arXiv 1906.02702.

    >>> import dsgd_transient as dt
    >>> dt.transient_time(dt.Quadratic(), dt.network("ring", 8), algorithm="dsgd", engine="exact").value
    1360
    """
    return mix(x - step * gradient)


@algorithm("DGD")
def dgd(x: float, gradient: float, step: float, mix: Mix) -> float:
    """Mixing first: X⁺ = WX − αG.

    >>> dgd(1.0, gradient=2.0, step=0.25, mix=lambda sent: sent)
    0.5
    """
    return mix(x) - step * gradient
