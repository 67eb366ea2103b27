"""Plan the ledgers, the tables, the figures and the report."""

from collections.abc import Collection, Iterator
from dataclasses import asdict
from typing import Any

from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.model.seeds import digest
from dsgd_transient.networks.catalogue import FAMILIES
from dsgd_transient.pipeline.frames import planned_cases
from dsgd_transient.pipeline.plan import Plan, Stage, Task
from dsgd_transient.pipeline.planning import costs
from dsgd_transient.pipeline.planning.batches import PlannedTask
from dsgd_transient.pipeline.planning.identity import Identities
from dsgd_transient.plots.catalogue import FIGURES, planned_figures
from dsgd_transient.report.catalogue import REPORT_FILES, table_names
from dsgd_transient.report.formats import SUFFIXES


def ledger_work(plan: Plan, identities: Identities) -> Iterator[PlannedTask]:
    for name, ledger in LEDGERS.items():
        if plan.config[name]:
            plan.ledgers[name] = ledger.frames
            identity = identities.with_records("pipeline.documents.ledger", ledger.module)
            yield PlannedTask(Task("ledger", name, identity.hash, ledger.seconds, megabytes=2000), identity.files)


class DocumentPlanner:
    """Fills in a plan's figures and bundles, and lists their work."""

    def __init__(self, plan: Plan, identities: Identities, earlier: list[PlannedTask]) -> None:
        self.plan, self.identities, self.cases = plan, identities, planned_cases(plan)
        self.tasks = {each.task.key: each.task for each in earlier}
        self.of_entry: dict[str, list[Any]] = {entry: [] for entry in plan.entries}
        self.needs_of_entry: dict[str, list[str]] = {entry: [] for entry in plan.entries}
        for row in plan.rows:
            self.of_entry[row.label.entry].append([asdict(row), looks(plan.cases[row.case].setup)])
            self.needs_of_entry[row.label.entry].append(f"estimate/{row.case}")
        for comparison in plan.comparisons:
            entry = comparison.rows[0].label.entry
            self.of_entry[entry].append([looks({"family": family}) for family in comparison.families])
            self.needs_of_entry[entry].append(f"compare/{comparison.name}")
        self.labels = {entry: digest(parts) for entry, parts in self.of_entry.items()}

    def work(self) -> Iterator[PlannedTask]:
        yield from self.tables()
        figures = list(self.figures())
        yield from figures
        yield self.report([each.task.key for each in figures])

    def tables(self) -> Iterator[PlannedTask]:
        def files(names: Collection[str]) -> list[str]:
            return [f"{name}.{suffix.lstrip('.')}" for name in names for suffix in SUFFIXES]

        code = ["pipeline.documents.tables"]
        yield self.document("tabulate", "tables", files(table_names(self.cases)), code, self.plan.entries)
        for name in self.plan.ledgers:
            yield self.document("tabulate", name, files(LEDGERS[name].tables), code, [], [f"ledger/{name}"])

    def figures(self) -> Iterator[PlannedTask]:
        style = [self.plan.config["figures"], self.identities.resources("plots")]
        for figure in planned_figures(self.cases, **{name: name in self.plan.ledgers for name in LEDGERS}):
            self.plan.figures[figure.name] = asdict(figure)
            files = [f"{figure.name}.png", f"{figure.name}.pdf"]
            code = ["pipeline.documents.figures", figure.module]
            ledgers = [f"ledger/{name}" for name in self.plan.ledgers if name == FIGURES[figure.kind].ledger]
            yield self.document("draw", figure.name, files, code, figure.entries, ledgers, [asdict(figure), style])

    def report(self, figures: list[str]) -> PlannedTask:
        needs = [*figures, *(f"ledger/{name}" for name in self.plan.ledgers)]
        settings = [self.plan.config, self.plan.versions, self.identities.resources("report")]
        code = ["pipeline.documents.report"]
        return self.document("compose", "report", list(REPORT_FILES), code, self.plan.entries, needs, settings)

    def document(
        self,
        stage: Stage,
        name: str,
        files: list[str],
        modules: list[str],
        entries: Collection[str],
        others: Collection[str] = (),
        settings: Any = None,
    ) -> PlannedTask:
        """A task that makes `files` from the cases of some `entries`, and from the results of `others`."""
        needs = tuple(dict.fromkeys([*(key for entry in entries for key in self.needs_of_entry[entry]), *others]))
        code = self.identities.code(*modules, "report.catalogue")
        inputs = [self.tasks[key].identity for key in needs], [self.labels[entry] for entry in entries]
        seconds = costs.FIGURE_SECONDS if stage == "draw" else costs.TABLE_SECONDS
        seconds += costs.SECONDS_PER_ROW * len(needs)
        task = Task(stage, name, digest(code.hash, inputs, files, settings), seconds, needs=needs)
        self.tasks[task.key] = task
        self.plan.bundles[task.key] = files
        return PlannedTask(task, code.files)


def looks(setup: dict[str, Any]) -> list[Any]:
    """What documents take from the catalogues for one case."""
    family = FAMILIES.get(setup["family"])
    algorithm = ALGORITHMS[setup["algorithm_name"]] if setup.get("builtin") else None
    return [
        family and [family.label, family.colour, family.marker],
        algorithm and repr(algorithm.published),
        repr(ENGINES.get(setup.get("engine", ""))),
    ]
