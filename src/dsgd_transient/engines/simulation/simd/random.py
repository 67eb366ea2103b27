"""Each run's SFC64 streams, and the distributions drawn from them."""

import math
from typing import Any

import numpy as np

from dsgd_transient.engines.simulation.simd.lanes import convert, inline, reinterpret

# Taylor coefficients in x², highest first, of sin(x)/x, cos(x) and atanh(x)/x.
SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(6)))
COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(7)))
ATANH = tuple(1 / (2 * k + 1) for k in reversed(range(4)))

FLOAT32_ONE, FLOAT32_ROOT_HALF = np.array([1, 0.5**0.5], np.float32).view(np.uint32).tolist()
FLOAT64_2_21 = np.float64(2**21).view(np.uint64).item()
LOW_HALF = 2**32 - 1

WORDS = 4
"""The length of a stream's state."""
GRADIENTS, RULE, LINKS = (), (1,), (2,)
"""The keys of a run's three streams. With one for each purpose, failing links or a compressor change no sample."""
ALL_WORDS = 3 * WORDS


def stream_states(seed: int, runs: range, purpose: tuple[int, ...]) -> np.ndarray:
    """The words of each run's generator. They depend on the run's number and on no other run."""
    generators = (np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(run, *purpose))) for run in runs)
    return np.array([generator.state["state"]["state"] for generator in generators])


@inline
def next_bits(stream: Any) -> Any:
    """64 random bits: Doty-Humphrey's SFC64, bit for bit as in NumPy."""
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    bits = a + b + counter
    stream[0] = b ^ (b >> 11)
    stream[1] = c + (c << 3)
    stream[2] = ((c << 24) | (c >> 40)) + bits
    stream[3] = counter + 1
    return bits


@inline
def symmetric_uniform(half: Any) -> Any:
    """Map 32 bits to [−1, 1). The last bit of a float near 2²¹ is worth 2⁻³¹, so no conversion is needed."""
    return reinterpret(half | FLOAT64_2_21, np.float64) - (2**21 + 1)


@inline
def fill_uniform(out: Any, stream: Any) -> None:
    for pair in range(len(out) // 2):
        bits = next_bits(stream)
        out[2 * pair] = symmetric_uniform(bits & LOW_HALF)
        out[2 * pair + 1] = symmetric_uniform(bits >> 32)
    if len(out) % 2:
        out[len(out) - 1] = symmetric_uniform(next_bits(stream) & LOW_HALF)


@inline
def next_index(stream: Any, count: int) -> Any:
    """A whole number below `count`. Their chances differ by at most 2⁻³²."""
    return ((next_bits(stream) >> 32) * count) >> 32


@inline
def peek_index(stream: Any, count: int) -> Any:
    """What `next_index` will give."""
    return (((stream[0] + stream[1] + stream[3]) >> 32) * count) >> 32


@inline
def polynomial(coefficients: tuple[float, ...], x: Any) -> Any:
    total = coefficients[0] * x + coefficients[1]
    for index in range(2, len(coefficients)):
        total = total * x + coefficients[index]
    return total


@inline
def logarithm(x: Any) -> Any:
    """ln x in single precision, from x = 2^exponent·mantissa with the mantissa in [√½, √2)."""
    shifted = reinterpret(x, np.int32) + (FLOAT32_ONE - FLOAT32_ROOT_HALF)
    exponent = convert((shifted >> 23) - 127, np.float32)
    mantissa = reinterpret((shifted & (2**23 - 1)) + FLOAT32_ROOT_HALF, np.float32)
    ratio = (mantissa - 1) / (mantissa + 1)
    return exponent * math.log(2) + 2 * ratio * polynomial(ATANH, ratio * ratio)


@inline
def normal_pair(bits: Any) -> tuple[Any, Any]:
    """Two standard normals by Box and Muller's transform, in single precision. The tails reach 6.6."""
    low, high = convert(bits, np.int32), convert(bits >> 32, np.int32)
    radius = np.sqrt(-2 * logarithm((convert(high >> 1, np.float32) + 0.5) * 2.0**-31))
    # The series are accurate on half the circle; the one unused bit picks the half.
    angle = convert(low, np.float32) * (math.pi / 2**32)
    mirrored = reinterpret(reinterpret(radius, np.int32) ^ (high << 31), np.float32)
    first = mirrored * polynomial(COSINE, angle * angle)
    second = radius * angle * polynomial(SINE, angle * angle)
    return convert(first, np.float64), convert(second, np.float64)


@inline
def fill_normal(out: Any, count: int, stream: Any) -> None:
    """The transform is a long chain of dependent instructions. In a loop of its own, many chains overlap."""
    for pair in range((count + 1) // 2):
        out[2 * pair], out[2 * pair + 1] = normal_pair(next_bits(stream))
