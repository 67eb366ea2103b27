"""The length of every vector in a kernel. Nothing else sizes a buffer."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from dsgd_transient.algorithms.symbols import TOP
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.program import Program
from dsgd_transient.problems.instance import Instance

MAX_TILE = 5
"""Five sums of eight numbers, a weight and a message fit in the sixteen registers of AVX2."""
LONG_ROW = 40
"""From this many coordinates on, a problem on data is quicker one run at a time."""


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

    @classmethod
    def of(cls, program: Program, instance: Instance) -> "Layout":
        width = 1 if suits_single_runs(program, instance) else LANES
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
    def working(self) -> dict[str, int]:
        """The vectors that the kernel needs only while it runs."""
        return {
            "inbox": max(self.sent, self.dim),
            "memory": self.memory,
            "held": self.held,
            "uniform": self.uniforms,
            "normals": self.together * self.normals + 1,  # They come in pairs.
            "row": self.columns,
            **dict.fromkeys(["slope", "earlier_slopes", "centre", "centre_slopes", "mean"], self.dim),
        }

    @cached_property
    def spans(self) -> dict[str, range]:
        """Where each working vector lies in the heap. Each starts on a cache line."""
        starts = accumulate((length + -length % LANES for length in self.working.values()), initial=0)
        return {name: range(start, start + self.working[name]) for name, start in zip(self.working, starts)}  # noqa: B905

    @property
    def heap(self) -> int:
        return max(span.stop for span in self.spans.values())


def suits_single_runs(program: Program, instance: Instance) -> bool:
    """Eight runs at once would have to interleave eight long rows, and would overflow the cache.

    A single run cannot draw or select its coordinates with vector instructions, so that work keeps its eight lanes.
    """
    by_coordinate = any(symbol.function in (TOP, "uniform", "normal") for symbol in program.rule.symbols)
    drawn = by_coordinate or instance.uniforms + instance.normals > 0
    return len(instance.rows) > 0 and program.rule.dim >= LONG_ROW and not drawn


def whole_tiles(length: int, width: int) -> int:
    """Pad a message to equal tiles, each of at most MAX_TILE times eight numbers."""
    eights = math.ceil(length * width / LANES)
    tiles = math.ceil(eights / MAX_TILE)
    return tiles and tiles * math.ceil(eights / tiles) * LANES // width
