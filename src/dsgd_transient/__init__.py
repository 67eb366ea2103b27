"""Measure how long decentralized SGD takes to catch up with centralized SGD.

>>> import dsgd_transient as dt
>>> dt.transient_time(dt.Quadratic(), dt.network("ring", n=16), engine="exact").value
51161
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsgd_transient.algorithms.algorithm import algorithm as algorithm
    from dsgd_transient.algorithms.compressors import Quantize as Quantize
    from dsgd_transient.algorithms.compressors import RandomK as RandomK
    from dsgd_transient.algorithms.compressors import TopK as TopK
    from dsgd_transient.analysis.results import Results as Results
    from dsgd_transient.api import TransientTime as TransientTime
    from dsgd_transient.api import predict as predict
    from dsgd_transient.api import simulate as simulate
    from dsgd_transient.api import transient_time as transient_time
    from dsgd_transient.cli import SNAKEFILE as SNAKEFILE
    from dsgd_transient.comparing import Comparison as Comparison
    from dsgd_transient.comparing import compare as compare
    from dsgd_transient.designing import DesignedNetwork as DesignedNetwork
    from dsgd_transient.designing import design as design
    from dsgd_transient.errors import InputError as InputError
    from dsgd_transient.networks.building import network as network
    from dsgd_transient.networks.network import Network as Network
    from dsgd_transient.pipeline.sweep import sweep as sweep
    from dsgd_transient.problems.instance import Instance as Instance
    from dsgd_transient.problems.least_squares import LeastSquares as LeastSquares
    from dsgd_transient.problems.logistic import Logistic as Logistic
    from dsgd_transient.problems.quadratic import Quadratic as Quadratic
    from dsgd_transient.problems.ridge import Ridge as Ridge
    from dsgd_transient.problems.softmax import Softmax as Softmax
    from dsgd_transient.steps import Step as Step

_NAMES_BY_MODULE = {
    "algorithms.compressors": ["Quantize", "RandomK", "TopK"],
    "algorithms.algorithm": ["algorithm"],
    "api": ["TransientTime", "predict", "simulate", "transient_time"],
    "cli": ["SNAKEFILE"],
    "comparing": ["Comparison", "compare"],
    "designing": ["DesignedNetwork", "design"],
    "errors": ["InputError"],
    "steps": ["Step"],
    "networks.network": ["Network"],
    "networks.building": ["network"],
    "pipeline.sweep": ["sweep"],
    "problems.instance": ["Instance"],
    "problems.least_squares": ["LeastSquares"],
    "problems.logistic": ["Logistic"],
    "problems.quadratic": ["Quadratic"],
    "problems.ridge": ["Ridge"],
    "problems.softmax": ["Softmax"],
    "analysis.results": ["Results"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted([*_HOMES, "plots"])


def __getattr__(name: str) -> Any:
    """Import on first use: each of the workflow's jobs loads only what it needs."""
    if name == "plots":
        return import_module(f"{__name__}.plots")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
