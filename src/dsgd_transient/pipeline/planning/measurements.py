"""Plan the cases and their peers. Each is tried as far as is quick, so that bad input stops the run early."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace

from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.engines.protocol import Cost
from dsgd_transient.model.seeds import digest
from dsgd_transient.model.trial import Trial
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.columns import setup_columns
from dsgd_transient.pipeline.contents import content, files_in
from dsgd_transient.pipeline.context import RecentNetworks
from dsgd_transient.pipeline.peers import standard_families
from dsgd_transient.pipeline.plan import Comparison, Plan, PlannedCase, Row, Task
from dsgd_transient.pipeline.planning import costs
from dsgd_transient.pipeline.planning.batches import PlannedTask
from dsgd_transient.pipeline.planning.cases import Placed, located
from dsgd_transient.pipeline.planning.identity import CaseIdentity, Identities, family_modules
from dsgd_transient.plugins import Plugin


@dataclass(frozen=True)
class Tried:
    placed: Placed
    identity: CaseIdentity
    measuring: Cost
    building: Cost

    @property
    def row(self) -> Row:
        return Row(self.placed.label, self.identity.name)


class MeasurementPlanner:
    """Fills in a plan's rows, cases and comparisons, and lists their work."""

    def __init__(
        self, plan: Plan, identities: Identities, networks: RecentNetworks, known_costs: Mapping[str, dict]
    ) -> None:
        self.plan, self.identities, self.networks, self.known_costs = plan, identities, networks, known_costs
        self.tried: dict[str, Tried] = {}
        self.rivals: dict[tuple[str, str, int], list[Tried]] = defaultdict(list)

    def add(self, placed: Placed) -> None:
        with located(placed.where):
            trial = self.trial(placed.case)
            identity = self.identities.case(placed.case, trial)
            if identity.name not in self.tried:
                self.tried[identity.name] = self.first_try(placed, trial, identity)
        tried = replace(self.tried[identity.name], placed=placed)
        self.plan.rows.append(tried.row)
        if placed.alone:
            self.rivals[placed.label.experiment, placed.label.algorithm, placed.n].append(tried)

    def trial(self, case: Case) -> Trial:
        """The slowest placement takes a spectrum, and only a simulation's cost depends on it."""
        if case.problem.follows_network and not case.kind.sampled:
            case = case.but(problem=case.problem.model_copy(update={"placement": "ordered"}))
        return case.trial(self.networks.of(case))

    def first_try(self, placed: Placed, trial: Trial, identity: CaseIdentity) -> Tried:
        case, known = placed.case, self.known_costs.get(identity.result.hash)
        cost = Cost(**known) if known else checked_cost(case, trial)
        self.plan.costs[identity.result.hash] = asdict(cost)
        setup = setup_columns(case, trial)
        steps = max(min(cost.steps, case.max_steps), case.horizon or 0)
        problem = digest(content(case.problem, str))
        self.plan.cases[identity.name] = PlannedCase(
            dict(case), setup, problem, identity.runs, identity.own_code, steps
        )
        data = trial.instance.facts.get("data") if any(files_in(case.problem)) else ""
        self.plan.read += [str(line) for line in (setup["read"], data) if line]
        if warning := costs.shortfall(case, trial, cost):
            label = placed.label
            self.plan.warnings[identity.name] = (
                f"{label.experiment}: {label.algorithm} on {label.topology}, n = {placed.n} {warning}"
            )
        return Tried(placed, identity, cost, costs.building(trial))

    def work(self) -> Iterator[PlannedTask]:
        by_store: dict[str, list[Tried]] = defaultdict(list)
        for tried in self.tried.values():
            if tried.placed.case.kind.sampled:
                by_store[tried.identity.runs].append(tried)
        for sharing in by_store.values():
            costliest, *others = sorted(sharing, key=lambda tried: -tried.measuring.seconds)
            yield from simulation(costliest)
            for tried in others:  # Their runs are there by then.
                yield from simulation(replace(tried, measuring=replace(tried.measuring, seconds=0)), may_split=False)
        yield from map(estimation, self.tried.values())
        yield from {each.task.key: each for each in map(self.comparison, self.rivals.values())}.values()

    def comparison(self, rivals: list[Tried]) -> PlannedTask:
        members = list({tried.placed.label.topology: tried for tried in rivals}.values())
        cases = [tried.placed.case for tried in members]
        own = {case.network.topology for case in cases}
        families = [name for name in standard_families(list(map(self.networks.of, cases))) if name not in own]
        name = digest([tried.identity.trial for tried in members], cases[0].threshold, families)[:16]
        self.plan.comparisons.append(Comparison(name, [tried.row for tried in rivals], families))

        engines = [kind.module for kind in ENGINES.values() if not kind.sampled]
        records = [type(cases[0].problem).__module__, *family_modules([*families, *own])]
        code = self.identities.code("pipeline.peers", *engines, *records)
        seconds = costs.comparison_seconds(cases[0], self.trial(cases[0]), families, len(members))
        task = Task("compare", name, digest(code.hash, name), seconds, 4000, entry=members[0].placed.label.entry)
        return PlannedTask(task, code.files.union(*(tried.identity.result.files for tried in members)))


def checked_cost(case: Case, trial: Trial) -> Cost:
    """It raises an `InputError` if the case's engine cannot take it."""
    engine = case.kind.load()
    engine.require(trial)
    if case.kind.sampled and isinstance(case.problem, Plugin):
        from dsgd_transient.engines.simulation.runs import require_compiles

        require_compiles(trial)
    return engine.cost(trial, case.goal)


def case_task(tried: Tried) -> Task:
    seconds = tried.building.seconds + tried.measuring.seconds
    megabytes = tried.building.megabytes + tried.measuring.megabytes
    identity = tried.identity
    return Task("estimate", identity.name, identity.result.hash, seconds, megabytes, entry=tried.placed.label.entry)


def simulation(tried: Tried, may_split: bool = True) -> Iterator[PlannedTask]:
    """Parts only give a head start. The whole case applies its own stopping rule, and extends any that fall short."""
    runs, files = tried.measuring.runs, tried.identity.result.files
    whole = replace(case_task(tried), stage="simulate", runs=(0, runs))
    ranges = costs.split(runs, whole.seconds, tried.placed.runs_per_job) if may_split else []
    parts = [replace(whole, stage="part", runs=each, seconds=whole.seconds / len(ranges)) for each in ranges]
    yield from (PlannedTask(part, files) for part in parts)
    if parts:
        whole = replace(whole, needs=tuple(part.key for part in parts), seconds=whole.seconds / 10)
    yield PlannedTask(whole, files, tried.identity.runs)


def estimation(tried: Tried) -> PlannedTask:
    task = case_task(tried)
    if tried.placed.case.kind.sampled:
        seconds = tried.building.seconds + costs.ESTIMATE_SECONDS * tried.measuring.runs / 200
        task = replace(task, seconds=seconds, needs=(f"simulate/{task.subject}",))
    return PlannedTask(task, tried.identity.result.files)
