"""The standard topologies at the size of one case's network."""

from contextlib import suppress
from typing import Any

from dsgd_transient.engines.exact.engine import matrix_entries, require_exact
from dsgd_transient.engines.measure import measure_exact
from dsgd_transient.errors import InputError
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.networks.sources import network
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.run import describe

AFFORDABLE_ENTRIES = 5000


def peers(case: Case) -> list[dict[str, Any]]:
    """One row for each other family that has this size: exact where that is quick, or else from the closed form."""
    n, rows = case.network.build(case.seed).n, []
    for topology in FAMILIES:
        if topology == case.network.topology:
            continue
        try:
            peer = network(topology, n, weights=case.network.weights, seed=case.seed)
        except InputError:  # There is no grid of 11 agents.
            continue
        trial = case.trial(peer)
        facts = describe(case, trial)
        row = {"topology": topology, "engine": "prediction", "transient_time": facts["predicted"]}
        if quickly_exact(trial):
            row |= {"engine": "exact", "transient_time": float(measure_exact(trial, case.threshold).estimate.value)}
        rows.append(facts | row)
    return rows


def quickly_exact(trial: Trial) -> bool:
    with suppress(InputError):
        require_exact(trial)
        return matrix_entries(trial) <= AFFORDABLE_ENTRIES
    return False
