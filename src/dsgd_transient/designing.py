"""Design a network, from Python."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from functools import partial
from typing import TYPE_CHECKING, Literal

from pydantic import Field
from threadpoolctl import threadpool_limits

from dsgd_transient.api import SHARED, AlgorithmLike, NetworkLike, ProblemLike, StepLike, Subject, settings_from
from dsgd_transient.designs import MAX_NEW_LINKS
from dsgd_transient.designs.search import Design, Designer, Link
from dsgd_transient.networks.building import as_network
from dsgd_transient.networks.network import Network
from dsgd_transient.networks.rounds import SHORTEST, STANDARD_WEIGHTS
from dsgd_transient.settings import Whole, documented
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.trial import Conditions, Trial

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DesignedNetwork(Network):
    """What `design` returns: a `Network`, on which a problem keeps the data that the design was for.

    Attributes
    ----------
    added_links : list of (int, int)
        The new links, by their agents' rows of `matrix`. `names` has the agents' own names.
    note : str
        It says so if the standard weights were kept.
    choices : DataFrame
        K_T under each choice of weights and links, its `gain` over the first, and the closed form's median
        `shuffled_gain` when the agents swap their data at random.

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> dt.design(dt.Ridge(), dt.network("path", 8), add_links=1).added_links
    [(0, 7)]
    """

    added_links: list[Link]
    note: str
    _design: Design = field(repr=False)

    @property
    def choices(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self._design.records())


class DesignSettings(Goal):
    weights: Literal[SHORTEST, *STANDARD_WEIGHTS]  # type: ignore[valid-type]
    add_links: Whole = Field(ge=0, le=MAX_NEW_LINKS)


@documented(**SHARED)
def design(
    problem: ProblemLike,
    network: NetworkLike,
    *,
    weights: str = SHORTEST,
    add_links: int = 0,
    algorithm: AlgorithmLike = "dsgd",
    threshold: float = 2.0,
    step: StepLike = None,
    metric: str = "agents",
    batch: int = 1,
    gossip_rounds: int = 1,
    seed: int = 0,
) -> DesignedNetwork:
    """Find the weights, and new links, that give these data the shortest transient on an undirected network.

    The data stay as the problem places them on the given network. An engine confirms the gain; if it does not, the
    result has the best standard weights.

    Parameters
    ----------
    {case}
    weights : {"shortest_transient", "fastest_mixing", "metropolis", "lazy_metropolis"}
    add_links : int
        How many links to add.
    {algorithm}
    threshold, step, metric, batch, gossip_rounds, seed
        As for `transient_time`.

    Returns
    -------
    DesignedNetwork

    Examples
    --------
    >>> import dsgd_transient as dt
    >>> grid = dt.network("grid", 16)
    >>> better = dt.design(dt.Ridge(), grid)
    >>> [dt.transient_time(dt.Ridge(), each).value for each in (grid, better)]
    [5620, 1151]
    """
    arguments = dict(locals())
    asked, conditions = settings_from(arguments, DesignSettings), settings_from(arguments, Conditions)
    trial_on = partial(Trial.of, settings_from(arguments, Subject).problem, algorithm=algorithm, **dict(conditions))
    with threadpool_limits(1, user_api="blas"):
        found = Designer(trial_on, as_network(network), asked.threshold).design(asked.weights, asked.add_links)
    parts = {part.name: getattr(found.chosen.network, part.name) for part in fields(Network)}
    return DesignedNetwork(**parts, added_links=found.chosen.added_links, note=found.note, _design=found)
