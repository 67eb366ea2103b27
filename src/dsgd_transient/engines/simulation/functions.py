"""Prepare plain Python functions, a user's included, for a kernel that is cached on disk."""

from types import CellType, FunctionType
from typing import Any

import numba

from dsgd_transient.fingerprint import names_in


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
