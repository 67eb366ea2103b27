"""Prepare plain Python functions, a user's included, for a kernel that is cached on disk."""

import hashlib
import pickle
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np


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


def content(value: Any, seen: set[Any], names: tuple[str, ...] = ()) -> Any:
    """Describe a function by its code and by everything it refers to, since Numba freezes all that as constants."""
    value = getattr(value, "py_func", value)
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, [content(constant, seen) for constant in value.co_consts]]
    if not isinstance(value, ModuleType | FunctionType):
        # An array's repr leaves out its middle.
        return hashlib.sha256(pickle.dumps(value)).hexdigest() if isinstance(value, np.ndarray | tuple) else repr(value)
    if (value, names) in seen or value.__name__.partition(".")[0] in ("numpy", "math", "numba"):
        return value.__name__
    seen.add((value, names))
    if isinstance(value, ModuleType):
        return [content(vars(value)[name], seen, names) for name in names if name in vars(value)]
    names = names_in(value.__code__)
    cells = [cell.cell_contents for cell in value.__closure__ or ()]
    used = [value.__globals__[name] for name in names if name in value.__globals__]
    return [content(part, seen, names) for part in (value.__code__, *cells, *used, *(value.__defaults__ or ()))]


def names_in(code: CodeType) -> tuple[str, ...]:
    return sum((names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)), code.co_names)
