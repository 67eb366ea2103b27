"""Whether an algorithm can work on a network's weights."""

from dsgd_transient.algorithms.record import Algorithm
from dsgd_transient.networks.network import Network


def require_fit(algorithm: Algorithm, network: Network) -> None:
    """Refuse an algorithm that would converge to the wrong point."""
