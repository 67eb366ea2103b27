"""Specialise the kernel to one problem and rule, and keep the machine code on disk."""

from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name

from dsgd_transient.engines.simulation import kernel
from dsgd_transient.engines.simulation.functions import compiled, content
from dsgd_transient.engines.simulation.lanes import as_lanes
from dsgd_transient.engines.simulation.rules import split
from dsgd_transient.model.seeds import digest
from dsgd_transient.model.trial import Trial

MAX_TILE = 5
"""Five sums of eight lanes, a weight and a message fit in the sixteen registers of AVX2."""


@dataclass(frozen=True)
class Kernel:
    advance: Any
    sent: int
    kept: int
    longest: int
    """The length of its longest working vector."""
    fingerprint: str
    """Changes with any code or constant that the machine code depends on."""


KERNELS: dict[str, Kernel] = {}


def specialise(trial: Trial, dense: bool) -> Kernel:
    instance, dim = trial.instance, len(trial.instance.optimum)
    source, kept = split(trial.rule)
    tiles = -(-len(trial.rule.exchanges) * dim // MAX_TILE)
    tile = -(-len(trial.rule.exchanges) * dim // tiles)
    batch = 2 ** max(0, 6 - int(instance.normals).bit_length())
    constants = {
        "DIM": dim,
        "MEMORY": (len(trial.rule.state) - 1) * dim,
        "SENT": tiles * tile,
        "KEPT": kept * dim,
        "TILE": tile,
        "UNIFORMS": int(instance.uniforms),
        "NORMALS": int(instance.normals),
        "COLUMNS": instance.rows[0].shape[1] if instance.rows else 0,
        "BATCH": batch,
        "DRAWN": batch * int(instance.normals) + 1,
        "DENSE": dense,
    }
    package = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
    gradient = content(instance.gradient, set())
    fingerprint = digest(constants, source, package, gradient)
    if fingerprint not in KERNELS:
        halves = {"np": np, "as_lanes": as_lanes, "inf": np.inf}
        exec(source, halves)
        functions = {"gradient": instance.gradient, "send": halves["send"], "receive": halves["receive"]}
        parts = {name: compiled(function, fingerprint, {}) for name, function in functions.items()}
        advance = FunctionType(kernel.advance.__code__, vars(kernel) | constants | parts)
        # Numba files its cache by name, and never notices a change in a function that the kernel calls. Kinds of
        # processor get names of their own too, since jobs that add to one file at once can mix up its entries.
        advance.__qualname__ = f"advance_{digest(fingerprint, get_host_cpu_name())}"
        dispatcher = numba.njit(advance, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
        KERNELS[fingerprint] = Kernel(dispatcher, tiles * tile, kept * dim, max(constants.values()), fingerprint)
    return KERNELS[fingerprint]
