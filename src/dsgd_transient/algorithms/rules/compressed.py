"""Rules that send a compressed difference. Each agent keeps a `public` value, which its neighbours can rebuild."""

from typing import Any

from dsgd_transient.algorithms.algorithm import Mix, Order, Share, algorithm
from dsgd_transient.algorithms.compressors import Quantize, TopK

TOP_HALF, SIXTEEN_LEVELS = TopK(share=0.5), Quantize(levels=16)


@algorithm("CHOCO-SGD", starts={"public": "x"})
def choco(
    x: float,
    gradient: float,
    step: float,
    mix: Mix,
    public: float,
    gamma: Share | None = None,
    compressor: Any = TOP_HALF,
) -> tuple[float, float]:
    """X⁺ = X − αG + γ(W − I)X̂, X̂⁺ = X̂ + Q(X⁺ − X̂), X̂(0) = X(0). Koloskova, Stich and Jaggi's CHOCO-SGD.

    Unless it is given, γ is the share δ that the compressor retains, and at most ½. Q is its contractive form.

    >>> import dsgd_transient as dt
    >>> chosen = {"name": "choco", "compressor": {"kind": "top_k", "share": 0.3}}
    >>> dt.transient_time(dt.Ridge(), dt.network("ring", 6), algorithm=chosen, runs=32).status
    'ok'
    """
    gamma = gamma or min(0.5, compressor.retained)
    x = x - step * gradient + gamma * (mix(public) - public)
    return x, public + compressor.contractive(x - public)


@algorithm("CEDAS", starts={"public": "x"}, published=Order(agents=1, gap=2))
def cedas(
    x: float,
    gradient: float,
    step: float,
    mix: Mix,
    correction: float,
    public: float,
    gamma: Share | None = None,
    rate: Share | None = None,
    compressor: Any = SIXTEEN_LEVELS,
) -> tuple[float, float, float]:
    """Exact diffusion with compression. Huang and Pu, arXiv 2301.05872.

        Y = X − αG − D,  Ŷ = H + Q(Y − H),  H⁺ = (1 − a)H + aŶ,  H(0) = X(0)
        D⁺ = D + (γ/2)(I − W)Ŷ,  X⁺ = X − αG − D⁺

    Q is the compressor's unbiased form. Unless they are given, the `rate` a is the share δ that it retains, and γ is
    δ³: the noise that compression feeds into D grows as γ²/δ³, and its damping as γ.

    >>> import dsgd_transient as dt
    >>> dt.transient_time(dt.Ridge(), dt.network("ring", 25), algorithm="cedas", runs=32).status
    'ok'
    """
    gamma, rate = gamma or compressor.retained**3, rate or compressor.retained
    local = x - step * gradient
    message = compressor.unbiased(local - correction - public)
    estimate = public + message
    correction = correction + gamma / 2 * (estimate - mix(estimate))
    return local - correction, correction, public + rate * message
