"""The length of every vector in a kernel. Nothing else sizes a buffer."""

import math
from dataclasses import dataclass
from itertools import accumulate

from dsgd_transient.algorithms.rule import Rule
from dsgd_transient.algorithms.symbols import TOP
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.arguments import Work
from dsgd_transient.engines.simulation.program import Program
from dsgd_transient.model.oracle import Oracle
from dsgd_transient.problems.scored import ScoredGradient

MAX_TILE = 5
"""Five sums of eight numbers, a weight and a message fit in the sixteen registers of AVX2."""
FOUR_RUNS_DIM = 64
"""From this size on, a `ScoredGradient` is quicker four runs at a time."""
ONE_RUN_FEATURES, ONE_RUN_DIM = 48, 128
"""From this size on, it is quicker one run at a time."""


@dataclass(frozen=True)
class Layout:
    """Lengths are in items. An item has one number for each of the `width` runs that advance together."""

    width: int
    dim: int
    stages: int
    """The exchanges in sequence."""
    pulled: int
    """The part of a message that goes through `mix`."""
    pushed: int
    """The part that goes through `push`, which follows it."""
    kept: int
    memory: int
    held: int
    uniforms: int
    normals: int
    columns: int
    """Of a row of data."""
    features: int
    """Of a `ScoredGradient`, or else 0."""
    batched: bool
    """Whether the gradient is summed into a vector of its own. That would cost a single sample a tenth of its speed."""

    @classmethod
    def of(cls, program: Program, oracle: Oracle) -> "Layout":
        instance = oracle.instance
        features = instance.gradient.features if isinstance(instance.gradient, ScoredGradient) else 0
        width = width_for(program.rule, features)
        return cls(
            width=width,
            dim=program.rule.dim,
            stages=program.end.stage,
            pulled=whole_tiles(program.message_length("mix"), width),
            pushed=whole_tiles(program.message_length("push"), width),
            kept=program.kept.length,
            memory=program.memory.length,
            held=program.held.length,
            uniforms=int(instance.uniforms),
            normals=int(instance.normals),
            columns=instance.rows[0].shape[1] if instance.rows else 0,
            features=features,
            batched=oracle.batch > 1 or (features > 0 and program.rereads_gradient),
        )

    @property
    def groups(self) -> int:
        """The kernel takes a block of runs in this many calls."""
        return LANES // self.width

    @property
    def sent(self) -> int:
        return self.pulled + self.pushed

    @property
    def together(self) -> int:
        """The samples whose normals are drawn at once."""
        return 2 ** max(0, 6 - self.normals.bit_length())

    @property
    def scores(self) -> int:
        return self.features and self.dim // self.features

    @property
    def factored(self) -> bool:
        """Whether the rule gets its gradient as a `Factored`."""
        return self.features > 0 and not self.batched

    @property
    def working(self) -> Work:
        return Work(
            inbox=max(self.sent, self.dim),
            memory=self.memory,
            held=self.held,
            uniform=self.uniforms,
            normals=self.together * self.normals + 1,  # Normals and columns come in pairs.
            row=self.columns + self.columns % 2,
            slope=self.scores or self.dim,
            central_slope=self.scores or self.dim,
            batch_slope=self.dim if self.batched else 0,
            centre=self.dim,
            centre_slopes=self.dim,
            mean=self.dim,
        )

    @property
    def starts(self) -> list[int]:
        """Where each working vector starts in the heap, on a cache line; and then the heap's length."""
        return list(accumulate((length + -length % LANES for length in self.working), initial=0))


def width_for(rule: Rule, features: int) -> int:
    """On data, the long vectors of eight runs would overflow the cache. A single run also need not interleave rows.

    Fewer runs are slower to draw or select their coordinates, so such rules keep their eight lanes.
    """
    by_coordinate = any(symbol.function in (TOP, "uniform", "normal") for symbol in rule.symbols)
    if by_coordinate or not features or rule.dim < FOUR_RUNS_DIM:
        return LANES
    return 1 if features >= ONE_RUN_FEATURES and rule.dim >= ONE_RUN_DIM else 4


def whole_tiles(length: int, width: int) -> int:
    """Pad a message to equal tiles, each of at most MAX_TILE times eight numbers."""
    eights = math.ceil(length * width / LANES)
    tiles = math.ceil(eights / MAX_TILE)
    return tiles and tiles * math.ceil(eights / tiles) * LANES // width
