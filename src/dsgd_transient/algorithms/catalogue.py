"""Every built-in algorithm, by name."""

import pkgutil
from importlib import import_module

from dsgd_transient.algorithms.record import Algorithm

RULES = import_module("dsgd_transient.algorithms.rules")

ALGORITHMS: dict[str, Algorithm] = {
    value.name: value
    for family in pkgutil.iter_modules(RULES.__path__)
    for value in vars(import_module(f"{RULES.__name__}.{family.name}")).values()
    if isinstance(value, Algorithm)
}
