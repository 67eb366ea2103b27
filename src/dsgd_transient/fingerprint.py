"""A hash of any Python value by its content, where a function counts by its code and by all that it refers to.

It decides whether a compiled kernel or a stored result still belongs to a user's code. The value is pickled into
a hash; nothing is ever unpickled.
"""

import hashlib
import pickle
import sys
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

LIBRARIES = {"numpy", "scipy", "numba", "pandas", "sklearn", "networkx", *sys.stdlib_module_names} - {"__main__"}
"""Their code counts by its name. Their versions are recorded elsewhere."""
BOOKKEEPING = {"__dict__", "__weakref__", "__dataclass_fields__", "__dataclass_params__", "__annotate_func__"}
"""Members of a class that change nothing that it computes, and cannot be pickled."""


def fingerprint(value: Any) -> str | None:
    """None if some part cannot be read, such as an open file or foreign machine code. Then nothing may be cached.

    >>> def scaling(factor):
    ...     return lambda x: factor * x
    >>> fingerprint(scaling(2)) == fingerprint(scaling(2)) != fingerprint(scaling(3))
    True
    """
    hashed = hashlib.sha256()
    try:
        ContentPickler(SimpleNamespace(write=hashed.update)).dump(value)
    except Exception:  # An object's own __reduce__ may raise anything.
        return None
    return hashed.hexdigest()[:32]


class ContentPickler(pickle.Pickler):
    """Writes out the functions, modules and classes that pickle would only name."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=5)
        self.fast = True  # Without the memo, equal values give equal bytes whether or not they are one object.
        self.seen: list[Any] = []

    def persistent_id(self, value: Any) -> Any:
        """What stands for the value, or None to pickle it as usual."""
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, value.co_consts
        if isinstance(value, ModuleType):
            return library_name(value.__name__, "")
        if isinstance(value, np.ufunc):  # Numba builds ufuncs too, and those have no code to read.
            home = next(name for name in ("numpy", "scipy.special") if holds(name, value))
            return home, value.__name__
        if isinstance(value, BuiltinFunctionType) and isinstance(value.__self__, ModuleType):
            return library_name(value.__self__.__name__, value.__name__)
        if isinstance(value, FunctionType | type):
            return self.definition(value)
        if callable(value) and hasattr(value, "__wrapped__"):  # As under numba.njit, numba.vectorize or functools.cache
            signatures = value.types if getattr(value, "_frozen", False) else None
            return type(value).__name__, value.__wrapped__, signatures
        return None

    def definition(self, value: Any) -> Any:
        module = value.__module__ or ""
        own_class = isinstance(value, type) and module.startswith(__package__)
        if own_class or (is_library(module) and "<locals>" not in value.__qualname__):
            return module, value.__qualname__
        if value in self.seen:
            return "seen", self.seen.index(value)
        self.seen.append(value)
        if isinstance(value, type):
            return class_content(value)
        names = names_in(value.__code__)
        cells = [used(cell.cell_contents, names) for cell in value.__closure__ or ()]
        referred = {name: used(value.__globals__[name], names) for name in names if name in value.__globals__}
        return value.__code__, cells, referred, value.__defaults__, value.__kwdefaults__


def class_content(kind: type) -> Any:
    """A class counts by its bases, methods and constants. A named tuple's generated members follow from its fields."""
    fields = getattr(kind, "_fields", ())
    names = [name for name in vars(kind) if name not in fields and not (fields and name.startswith("_"))]
    members = {name: vars(kind)[name] for name in names if name not in BOOKKEEPING}
    unwrapped = {name: getattr(each, "__func__", getattr(each, "fget", each)) for name, each in members.items()}
    return kind.__name__, kind.__bases__, fields, unwrapped


def used(value: Any, names: tuple[str, ...], within: tuple[ModuleType, ...] = ()) -> Any:
    """The value itself; or, of a user's module, the attributes that code with these `names` can reach."""
    if not isinstance(value, ModuleType) or is_library(value.__name__):
        return value
    reachable = [name for name in names if name in vars(value) and value not in within]
    return {name: used(vars(value)[name], names, (*within, value)) for name in reachable}


def names_in(code: CodeType) -> tuple[str, ...]:
    """The global names and attributes that the code reads, also in its inner functions."""
    return sum((names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)), code.co_names)


def holds(module: str, function: np.ufunc) -> bool:
    return getattr(sys.modules.get(module), function.__name__, None) is function


def is_library(module: str) -> bool:
    return module.partition(".")[0] in LIBRARIES


def library_name(module: str, name: str) -> tuple[str, str]:
    if not is_library(module):
        raise pickle.PicklingError(f"the content of {module} cannot be read")
    return module, name
