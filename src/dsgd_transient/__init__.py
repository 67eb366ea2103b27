"""Measure how long decentralized SGD takes to catch up with centralized SGD.

>>> import dsgd_transient as dt
>>> dt.transient_time(dt.Quadratic(), dt.network("ring", n=16), engine="exact").value
51161
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsgd_transient.api import TransientTime, predict, simulate, transient_time
    from dsgd_transient.errors import InputError
    from dsgd_transient.model.schedules import Step
    from dsgd_transient.networks.network import Network
    from dsgd_transient.networks.sources import network
    from dsgd_transient.problems.instance import Instance
    from dsgd_transient.problems.logistic import Logistic
    from dsgd_transient.problems.quadratic import Quadratic
    from dsgd_transient.problems.ridge import Ridge

__all__ = [
    "InputError",
    "Instance",
    "Logistic",
    "Network",
    "Quadratic",
    "Ridge",
    "Step",
    "TransientTime",
    "network",
    "predict",
    "simulate",
    "transient_time",
]

_HOMES = {
    "InputError": "errors",
    "Instance": "problems.instance",
    "Logistic": "problems.logistic",
    "Network": "networks.network",
    "Quadratic": "problems.quadratic",
    "Ridge": "problems.ridge",
    "Step": "model.schedules",
    "network": "networks.sources",
}


def __getattr__(name: str) -> Any:
    """Import on first use: each of the workflow's hundreds of jobs loads only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
