"""The figures. Each is a function that draws the results of a sweep on Matplotlib axes: `law(results, ax)`."""

from importlib import import_module
from typing import Any

from dsgd_transient.plots.catalogue import FUNCTIONS

__all__ = list(FUNCTIONS)


def __getattr__(name: str) -> Any:
    """Import on first use, so that planning a run needs no Matplotlib."""
    if name not in FUNCTIONS:
        raise AttributeError(f"there is no figure {name!r}. Use {', '.join(FUNCTIONS)}")
    return getattr(import_module(FUNCTIONS[name]), name)


def __dir__() -> list[str]:
    return __all__
