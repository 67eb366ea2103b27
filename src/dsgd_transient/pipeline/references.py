"""Reference topologies: the standard families, measured at the size of a user's network so that it can be ranked."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dsgd_transient.engines import measure
from dsgd_transient.engines.choice import suited_engine
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.errors import InputError
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.networks.network import Network
from dsgd_transient.networks.rounds import DEFAULT_WEIGHTS, WEIGHT_RULES
from dsgd_transient.pipeline.case import Case, NetworkSource, RecentNetworks
from dsgd_transient.pipeline.columns import result_columns
from dsgd_transient.pipeline.study import Row, Study
from dsgd_transient.readers.limits import MAX_AGENTS
from dsgd_transient.theory.closed_form import predicted, unreliable
from dsgd_transient.trials.estimates import Estimate, Goal

MAX_OPERATIONS = 2e9
"""A reference topology that is larger than this for every engine gets the closed form."""
MAX_DENSE = 2048
"""Past this size its eigenvectors take too long, unless they are Fourier modes."""


def contests(rows: list[Row]) -> list[list[Row]]:
    """The rows that are ranked together among the standard topologies: of one variant, algorithm and size."""
    found: dict[tuple[str, str, int], list[Row]] = defaultdict(list)
    for row in rows:
        if row.alone:
            found[row.label.variant, row.label.algorithm, row.n].append(row)
    return list(found.values())


def members_of(contest: list[Row]) -> list[Row]:
    """One row for each network, whatever the engines."""
    return list({row.label.topology: row for row in contest}.values())


def measured_references(study: Study, experiment: str) -> list[list[dict[str, Any]]]:
    """For each of the experiment's contests, a record for each form of the problem on each network."""
    members = (members_of(contest) for contest in contests(study.rows_of([experiment])))
    return [list(compared([row.case for row in rows], study.networks)) for rows in members]


def compared(members: list[Case], networks: RecentNetworks) -> Iterator[dict[str, Any]]:
    """`member` numbers the user's networks. A record that their own cases already give is left for those to fill."""
    first, n = members[0], networks.of(members[0]).n
    weights = first.network.weights if first.network.weights in WEIGHT_RULES else DEFAULT_WEIGHTS
    own = {case.network.topology for case in members}
    families = [name for name in standard_families(list(map(networks.of, members))) if name not in own]
    for targets, problem, measured in forms(members, networks):
        yield from ({"targets": targets, "member": member} for member in measured)
        others = [(member, case) for member, case in enumerate(members) if member not in measured]
        sources = (NetworkSource(topology=name, n=n, weights=weights) for name in families)
        for member, case in [*others, *((None, first.but(network=source)) for source in sources)]:
            if columns := quick_answer(case.but(problem=problem), networks):
                yield {"targets": targets, "member": member, "columns": columns}


def standard_families(networks: list[Network]) -> list[str]:
    """Directed and changing families are rivals only of networks that are so themselves."""
    general = any(each.directed or each.mixing.period > 1 or each.mixing.random for each in networks)
    return [
        name
        for name, family in FAMILIES.items()
        if (general or not (family.directed or family.changing))
        and networks[0].n <= (family.largest if family.largest > MAX_AGENTS else MAX_DENSE)
    ]


def forms(members: list[Case], networks: RecentNetworks) -> Iterator[tuple[str, Any, range]]:
    """Each form's targets and problem, and the members whose own cases have that form."""
    first, problem, everyone = members[0], members[0].problem, range(len(members))
    if not problem.follows_network:
        yield "", problem, everyone
        return
    own_worst = everyone if problem.arrangement == "slowest" else range(0)
    yield "slowest", problem.model_copy(update={"placement": "slowest"}), own_worst
    model = first.trial(networks.of(first)).instance.linear
    yield "held", problem.with_targets(model.targets), range(1)  # type: ignore[union-attr]


def quick_answer(case: Case, networks: RecentNetworks) -> dict[str, Any] | None:
    try:
        trial = case.trial(networks.of(case))
    except InputError:  # There is no grid of 11 agents, and not every rule fits every family.
        return None
    prediction = predicted(trial, case.threshold)
    goal = Goal(threshold=case.threshold)
    if not (kind := suited_engine(trial, goal, MAX_OPERATIONS)).sampled:
        # Even `out_of_range` stands: the closed form rests on all that the approximate engine assumes, and more.
        with suppress(InputError):
            found = measure.measure(kind.load(), trial, goal, Workspace()).estimate
            return result_columns(case.but(engine=kind.name), trial, found, prediction)
    if prediction is None or unreliable(trial, case.threshold, prediction):
        return None
    columns = result_columns(case, trial, Estimate("ok", prediction.total), prediction)
    return columns | {"engine": "prediction", "runs": 0}
