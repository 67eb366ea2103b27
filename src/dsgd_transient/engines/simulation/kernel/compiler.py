"""Specialise the kernel to one problem and rule, and keep the machine code on disk."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from types import CellType, FunctionType
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name

from dsgd_transient.engines.simulation.kernel import operations, sampling, step
from dsgd_transient.engines.simulation.kernel.memory import vector_makers
from dsgd_transient.engines.simulation.kernel.program import Layout
from dsgd_transient.engines.simulation.kernel.source import Source
from dsgd_transient.engines.simulation.kernel.weights import MATCHED, Weights
from dsgd_transient.fingerprint import fingerprint as fingerprint_of
from dsgd_transient.fingerprint import names_in
from dsgd_transient.problems.objective import ScoredGradient, penalty_gradient
from dsgd_transient.seeds import digest

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = (
    *("begin", "send", "relay", "receive"),
    *("any_gradient", "scored_gradient", "penalty_slope", "pick_row", "score_several_runs", "score_one_run"),
    *("mix_inbox", "multiply_all", "record"),
)
"""The functions that `advance` calls, and that differ from kernel to kernel."""


@dataclass(frozen=True)
class Kernel:
    advance: Any
    fingerprint: str
    """Changes with any code or constant that the machine code depends on."""


KERNELS: dict[str, Kernel] = {}


def specialise(source: Source, gradient: Callable[..., None], weights: Weights) -> Kernel:
    """Copy the functions of step.py and sampling.py, with their placeholders filled in.

    No number of the rule, the schedule or the network is compiled in, nor the size of a batch.
    """
    layout, checked = source.layout, bool(numba.config.BOUNDSCHECK)
    constants = constants_of(layout, weights)
    problem_function = gradient.slopes if isinstance(gradient, ScoredGradient) else gradient
    package = [path.read_text("utf-8") for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    # Numba freezes all that the problem's function refers to. If that cannot be read, no other kernel may stand in.
    problem_code = fingerprint_of([problem_function, penalty_gradient])
    fingerprint = digest(asdict(layout), constants, checked, source.text, problem_code or secrets.token_hex(), package)
    if fingerprint not in KERNELS:
        names = vars(operations) | vars(sampling) | vars(step) | constants | vector_makers(layout, checked)
        exec(source.text, names)
        for name in INLINED:
            names[name] = numba.njit(
                bound(names[name], names, fingerprint), forceinline=True, no_cpython_wrapper=True, **OPTIONS
            )
        names["problem_function"] = compiled(problem_function, fingerprint, {})
        names["take_gradient"] = names["scored_gradient" if layout.features else "any_gradient"]
        # Kinds of processor get names of their own, since jobs that add to one cache file at once can mix it up.
        advance = bound(step.advance, names, digest(fingerprint, get_host_cpu_name()))
        dispatcher = numba.njit(advance, nogil=True, **OPTIONS)
        if problem_code is None:
            return Kernel(dispatcher, fingerprint)
        # Numba raises if it can write to no folder. The kernel is then compiled anew in each process.
        with suppress(RuntimeError):
            dispatcher.enable_caching()
        KERNELS[fingerprint] = Kernel(dispatcher, fingerprint)
    return KERNELS[fingerprint]


def constants_of(layout: Layout, weights: Weights) -> dict[str, int]:
    placeholders = [name for name in vars(step) | vars(sampling) if name.isupper() and hasattr(layout, name.lower())]
    return {name: getattr(layout, name.lower()) for name in placeholders} | {
        "ANY_DENSE": len(weights.dense) > 0,
        "FAILING": len(weights.losses) > 0,
        "MATCHING": bool(MATCHED in weights.phases["form"]),
    }


def bound(function: Any, names: dict[str, Any], tag: str) -> FunctionType:
    """A copy that sees `names`. Numba files its cache by name, and never notices a change in what a function calls."""
    copy = FunctionType(function.__code__, names)
    copy.__qualname__ = f"{function.__name__}_{tag}"
    return copy


def compiled(value: Any, tag: str, done: dict[FunctionType, Any]) -> Any:
    """Compile a function and the functions it calls by name. Other values pass through.

    The copies belong to this module: loading a cached kernel imports the module of each function in it, and a
    script or a notebook cannot be imported.
    """
    function = getattr(value, "py_func", value)
    if not isinstance(function, FunctionType) or (function.__module__ or "").startswith("numpy"):
        return value
    if function not in done:
        namespace = function.__globals__ | {"__name__": __name__}
        cells = tuple(CellType(compiled(cell.cell_contents, tag, done)) for cell in function.__closure__ or ())
        copy = FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, cells)
        copy.__qualname__ = f"{function.__name__}_{tag}"
        done[function] = numba.njit(copy, forceinline=True, error_model="numpy", no_cfunc_wrapper=True)
        for name in set(names_in(function.__code__)) & set(namespace):
            namespace[name] = compiled(namespace[name], tag, done)
    return done[function]
