"""exp in plain arithmetic. LLVM would call the C library once for each lane, and save every register around it."""

import math
from typing import Any

from llvmlite import ir

TAYLOR = [1 / math.factorial(power) for power in range(14)]
"""For |r| ≤ ½·ln 2 the next term is below 10⁻¹⁷."""
LN2_HIGH, LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
"""Their sum is ln 2, and a whole multiple of the first is exact."""
ROUNDER = 1.5 * 2.0**52
"""Adding it rounds to a whole number, which then stands in the sum's last bits."""


def constant(kind: Any, value: float) -> Any:
    return kind([value] * kind.count if isinstance(kind, ir.VectorType) else value)


def exponential(builder: Any, x: Any) -> Any:
    """2^m·exp(r), where x = m·ln 2 + r. It is within 3 units of the last place."""
    whole = ir.VectorType(ir.IntType(64), x.type.count) if isinstance(x.type, ir.VectorType) else ir.IntType(64)

    def number(value: float, kind: Any = x.type) -> Any:
        return constant(kind, value)

    def fused(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    for comparison, bound in (("<", number(-750.0)), (">", number(750.0))):  # The result is 0 or ∞ there.
        x = builder.select(builder.fcmp_ordered(comparison, x, bound), bound, x)
    shifted = fused(x, number(1 / math.log(2)), number(ROUNDER))
    m = builder.fsub(shifted, number(ROUNDER))
    r = fused(m, number(-LN2_LOW), fused(m, number(-LN2_HIGH), x))

    # Estrin's scheme pairs the terms, so that few products wait for one another.
    terms, power = [number(coefficient) for coefficient in TAYLOR], r
    while len(terms) > 1:
        pairs = [fused(terms[odd], power, terms[odd - 1]) for odd in range(1, len(terms), 2)]
        terms, power = pairs + terms[2 * len(pairs) :], builder.fmul(power, power)

    # 2^m may be out of range where the result is not, so it is applied in two halves, each with the exponent's bias.
    both = builder.add(builder.bitcast(shifted, whole), number(2 * 1023, whole))
    both = builder.and_(both, number(4095, whole))
    half, result = builder.lshr(both, number(1, whole)), terms[0]
    for exponent in (half, builder.sub(both, half)):
        result = builder.fmul(result, builder.bitcast(builder.shl(exponent, number(52, whole)), x.type))
    return result
