"""Before anything runs: refuse the cases that their engine cannot take, and say roughly what the others cost."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.designs.search import require_designable
from dsgd_transient.engines.choice import chosen_engine, operations
from dsgd_transient.engines.simulation.sizes import expected_runs, size_obstacle, state_bytes
from dsgd_transient.errors import InputError, located
from dsgd_transient.pipeline.measuring import Measurer, ledger_keys
from dsgd_transient.pipeline.provenance import files_in
from dsgd_transient.pipeline.study import Row
from dsgd_transient.plugins import Plugin
from dsgd_transient.problems.instance import counted
from dsgd_transient.progress import OPERATIONS_PER_SECOND, duration, shortfall
from dsgd_transient.tuning.search import require_tunable

MAX_WARNINGS = 10


@dataclass(frozen=True)
class Cost:
    seconds: float
    """Roughly, on one core."""
    megabytes: int
    """An ample allowance."""
    runs: int
    notes: tuple[str, ...]
    """What the user's files turned out to hold."""
    warning: str


class Preview:
    def __init__(self, measurer: Measurer) -> None:
        self.measurer, self.study = measurer, measurer.study
        self.cost = cache(self.checked_cost)

    def checked_cost(self, row: Row) -> Cost:
        with located(str(row)):
            trial = row.case.outline(self.study.networks.of(row.case))
            case = row.case.but(engine=chosen_engine(row.case.engine, trial, row.case.goal, row.case).name)
            case.kind.load().require(trial)
            if case.network.design:
                require_designable(trial, case.network.add_links)
            if case.kind.sampled and (reason := size_obstacle(trial, case.runs)):
                raise InputError(reason)
            if case.compares or case.tuned:
                require_tunable(case.kind, trial)
            seconds = operations(case.kind, trial, case.goal, case) / OPERATIONS_PER_SECOND
        runs = expected_runs(trial, case.goal) if case.kind.sampled else 0
        size = 2 * state_bytes(trial, runs) + 1e5 * runs if runs else 2e9
        size += 40 * sum(rows.size for rows in trial.instance.rows)
        size += 0 if trial.network.mixing.circulant else 40 * row.n**2
        data = trial.instance.facts.get("data", "") if files_in([case]) else ""
        warning = shortfall(trial, case.goal, "engines: [{}]") if runs and not (case.compares or case.tuned) else ""
        return Cost(seconds, 1000 + round(size / 1e6), runs, (trial.network.summary, str(data)), warning)

    def unfinished(self) -> list[Row]:
        """The cases that the store lacks, each of them checked."""
        rows = [row for row in self.study.rows if not self.measurer.finished(row)]
        for row in rows:
            self.cost(row)
            if self.cost(row).runs and isinstance(row.case.problem, Plugin):
                from dsgd_transient.engines.simulation.runs import require_compiles

                with located(str(row)):
                    require_compiles(row.case.trial(self.study.networks.of(row.case)))
        return rows

    def text(self, rows: list[Row]) -> str:
        """What was read, the cost of these cases and of the ledgers, and where `max_steps` may cut a case short."""
        by_experiment: dict[str, list[float]] = defaultdict(list)
        for row in rows:
            by_experiment[row.label.experiment].append(self.cost(row).seconds)
        seconds = {f"{name} ({counted(len(each), 'case')})": sum(each) for name, each in by_experiment.items()}
        for name in self.study.ledgers:
            if not all(key in self.measurer.store for key in ledger_keys(name, self.measurer.sources).values()):
                seconds[f"the ledger of {name}"] = LEDGERS[name].seconds
        if not seconds:
            return ""
        seconds["in all"] = sum(seconds.values())
        width = max(map(len, seconds))
        costs = [f"  {words:{width}}  {duration(max(each, 1)):>7}" for words, each in seconds.items()]
        notes = dict.fromkeys(note for row in rows for note in self.cost(row).notes if note)
        return "\n".join([*notes, "Not yet computed, with its rough cost on one core:", *costs, *self.warnings(rows)])

    def warnings(self, rows: list[Row]) -> list[str]:
        lines = [f"Warning: {row} {warning}" for row in rows if (warning := self.cost(row).warning)]
        more = len(lines) - MAX_WARNINGS
        return lines if more <= 1 else [*lines[:MAX_WARNINGS], f"Warning: the same holds for {more} more cases"]
