"""Specialise the kernel to one problem and rule, and keep the machine code on disk."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name

from dsgd_transient.engines.simulation import kernel, operations, vectors
from dsgd_transient.engines.simulation.functions import compiled, content
from dsgd_transient.engines.simulation.lanes import inline
from dsgd_transient.engines.simulation.layout import Layout
from dsgd_transient.engines.simulation.memory import vector_makers
from dsgd_transient.engines.simulation.source import Source
from dsgd_transient.engines.simulation.weights import MATCHED, Weights
from dsgd_transient.model.seeds import digest


@dataclass(frozen=True)
class Kernel:
    advance: Any
    fingerprint: str
    """Changes with any code or constant that the machine code depends on."""


KERNELS: dict[str, Kernel] = {}


def specialise(source: Source, gradient: Callable[..., None], weights: Weights) -> Kernel:
    """No number of the rule, the schedule, the batch or the network is compiled in."""
    constants = constants_of(source.layout, weights)
    checked = bool(numba.config.BOUNDSCHECK)
    package = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
    fingerprint = digest(asdict(source.layout), constants, checked, source.text, content(gradient, set()), package)
    if fingerprint not in KERNELS:
        functions = rule_functions(source, fingerprint) | {"gradient": compiled(gradient, fingerprint, {})}
        names = vars(kernel) | constants | functions | vector_makers(source.layout, checked)
        KERNELS[fingerprint] = Kernel(cached(FunctionType(kernel.advance.__code__, names), fingerprint), fingerprint)
    return KERNELS[fingerprint]


def constants_of(layout: Layout, weights: Weights) -> dict[str, int]:
    sizes = ("width", "groups", "dim", "stages", "pulled", "pushed", "sent", "kept", "normals", "together", "columns")
    return {name.upper(): getattr(layout, name) for name in sizes} | {
        "ANY_DENSE": len(weights.dense) > 0,
        "FAILING": len(weights.losses) > 0,
        "MATCHING": bool(MATCHED in weights.phases["form"]),
    }


def rule_functions(source: Source, fingerprint: str) -> dict[str, Any]:
    names = vars(operations) | {"np": np, "view": vectors.view}
    exec(source.text, names)
    functions = {name: names[name] for name in ("begin", "send", "relay", "receive")}
    for name, function in functions.items():
        function.__qualname__ = f"{name}_{fingerprint}"
    return {name: inline(function) for name, function in functions.items()}


def cached(advance: FunctionType, fingerprint: str) -> Any:
    # Numba files its cache by name, and never notices a change in a function that the kernel calls. Kinds of
    # processor get names of their own too, since jobs that add to one file at once can mix up its entries.
    advance.__qualname__ = f"advance_{digest(fingerprint, get_host_cpu_name())}"
    dispatcher = numba.njit(advance, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
    # Numba raises if it can write to no folder. The kernel is then compiled anew in each process.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher
