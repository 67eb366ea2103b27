"""Compressors: maps of a whole vector to one that takes fewer bits to send."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from dsgd_transient.algorithms.rule import BITS_PER_NUMBER, TOP, Draws, Symbol
from dsgd_transient.errors import InputError
from dsgd_transient.settings import Settings, Whole


class Compressor(Settings):
    title: ClassVar[str]
    """Its kind in a legend, whatever its number."""

    @abstractmethod
    def compress(self, value: Any, dim: int) -> Any:
        """Q(value)."""

    @abstractmethod
    def bits(self, dim: int) -> float:
        """The length of one message."""

    @abstractmethod
    def retained(self, dim: int) -> float:
        """δ, the least share of a vector's square that gets through. The unbiased form has variance 1/δ − 1."""

    @abstractmethod
    def unbiasing_factor(self, dim: int) -> float:
        """The number by which Q(value) is multiplied to have the mean `value`."""


class Sparsifier(Compressor):
    share: float = Field(0.1, gt=0, le=1)

    def kept(self, dim: int) -> int:
        return max(1, round(self.share * dim))

    def retained(self, dim: int) -> float:
        return self.kept(dim) / dim


class TopK(Sparsifier):
    """The compressor that keeps the coordinates of largest magnitude. Each is sent with its index.

    Parameters
    ----------
    share : float
        Of the coordinates, rounded, and at least one.

    Examples
    --------
    >>> TopK(share=0.25).bits(dim=16)
    144
    """

    title: ClassVar[str] = "top-k"
    kind: Literal["top_k"] = "top_k"

    def compress(self, value: Any, dim: int) -> Any:
        return value * Symbol(TOP, abs(value), self.kept(dim))

    def bits(self, dim: int) -> float:
        return self.kept(dim) * (BITS_PER_NUMBER + math.ceil(math.log2(dim)))

    def unbiasing_factor(self, dim: int) -> float:
        raise InputError("it needs an unbiased compressor, and top_k is biased. Use random_k or quantize")

    def __str__(self) -> str:
        return f"top {100 * self.share:g}%"


class RandomK(Sparsifier):
    """The compressor that keeps coordinates at random. Their indices follow from a shared seed.

    Parameters
    ----------
    share : float
        Of the coordinates, rounded, and at least one.

    Examples
    --------
    >>> RandomK(share=0.25).bits(dim=16)
    128
    """

    title: ClassVar[str] = "random-k"
    kind: Literal["random_k"] = "random_k"

    def compress(self, value: Any, dim: int) -> Any:
        return value * Symbol(TOP, Draws().uniform(per_coordinate=True), self.kept(dim))

    def bits(self, dim: int) -> float:
        return self.kept(dim) * BITS_PER_NUMBER

    def unbiasing_factor(self, dim: int) -> float:
        return dim / self.kept(dim)

    def __str__(self) -> str:
        return f"random {100 * self.share:g}%"


class Quantize(Compressor):
    """The compressor that rounds each coordinate at random, without bias, to a multiple of ‖value‖/`levels`.

    Parameters
    ----------
    levels : int

    Examples
    --------
    >>> Quantize(levels=1).bits(dim=16)
    64
    """

    title: ClassVar[str] = "quantized"
    kind: Literal["quantize"] = "quantize"
    levels: Whole = Field(16, ge=1, le=2**24)

    def compress(self, value: Any, dim: int) -> Any:
        # The floor on the norm sends a vector of zeros as zeros.
        unit = np.maximum(np.linalg.norm(value), 1e-290) / self.levels
        return unit * np.floor(value * (1 / unit) + Draws().uniform(per_coordinate=True))

    def bits(self, dim: int) -> float:
        return BITS_PER_NUMBER + dim * math.ceil(math.log2(2 * self.levels + 1))

    def retained(self, dim: int) -> float:
        # A rounding error has a variance of at most a quarter of the unit's square, and at most unit·|value|.
        return 1 / (1 + min(dim / (2 * self.levels) ** 2, math.sqrt(dim) / self.levels))

    def unbiasing_factor(self, dim: int) -> float:
        return 1.0

    def __str__(self) -> str:
        return f"{self.levels} levels"


AnyCompressor = Annotated[TopK | RandomK | Quantize, Field(discriminator="kind")]


@dataclass(frozen=True)
class Compression:
    """A compressor as a rule receives it, for vectors of the problem's length."""

    compressor: Compressor
    dim: int
    active: bool = True

    def __call__(self, value: Any) -> Any:
        if not self.active:
            return value
        message = self.compressor.compress(value, self.dim)
        message.bits = self.compressor.bits(self.dim)
        return message

    def unbiased(self, value: Any) -> Any:
        return self.compressor.unbiasing_factor(self.dim) * self(value) if self.active else value

    def contractive(self, value: Any) -> Any:
        """Q(value), shrunk if its error could be as large as the value itself."""
        noisy = isinstance(self.compressor, Quantize) and self.retained <= 0.5
        return self.retained * self(value) if noisy else self(value)

    @property
    def retained(self) -> float:
        return self.compressor.retained(self.dim)
