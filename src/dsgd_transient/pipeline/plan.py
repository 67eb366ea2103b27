"""What a config calls for. The Snakefile and every job read it, so it imports nothing slow."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

PLAN_PATH = Path(".snakemake/dsgd/plan.json")
RESULTS = Path("results")
MADE = RESULTS / "made"
"""Tables, figures and the report, until they are published."""

Stage = Literal["part", "simulate", "estimate", "compare", "ledger", "tabulate", "draw", "compose"]
"""Each is a rule of the workflow, and needs only earlier ones."""


@dataclass(frozen=True)
class Label:
    """A case's place in the config: the columns of `cases` that do not come from its trial."""

    experiment: str
    """The variant's name."""
    entry: str
    """The experiment's name."""
    title: str
    varied: str
    level: float | None
    setting: str
    algorithm: str
    algorithm_label: str
    algorithm_entry: str
    """The algorithm's title before `vary` changed a constant."""
    baseline: bool
    """The algorithm lacks the constant that is varied, so the setting does not touch this case."""
    topology: str
    topology_label: str
    ranked: bool = False


@dataclass(frozen=True)
class Row:
    label: Label
    case: str


@dataclass(frozen=True)
class PlannedCase:
    settings: dict[str, Any]
    """Of its `Case`."""
    setup: dict[str, Any]
    """Its columns of `cases` that are known before it runs."""
    problem: str
    """A hash of its problem's settings."""
    store: str
    """The identity of its runs, which all goals share."""
    own_code: str
    """A hash of what the user's own problem and algorithm returned. Empty if there is neither."""
    steps: float
    """How far a simulation is expected to go."""


@dataclass(frozen=True)
class Comparison:
    """Some networks of one size, to be set beside the standard topologies."""

    name: str
    rows: list[Row]
    """A network has one for each of its engines."""
    families: list[str]

    @property
    def members(self) -> list[Row]:
        """One row for each network."""
        return list({row.label.topology: row for row in self.rows}.values())


@dataclass(frozen=True)
class Task:
    """The smallest piece of work that is kept. It is finished while its receipt bears its identity."""

    stage: Stage
    subject: str
    """The name of its case, comparison, ledger or figure."""
    identity: str
    seconds: float
    """Expected, on one core."""
    megabytes: int = 1500
    needs: tuple[str, ...] = ()
    """The keys of other tasks."""
    runs: tuple[int, int] | None = None
    """The first run that it simulates, and the one after its last."""
    entry: str = ""
    """The experiment that the forecast counts it under."""

    @property
    def name(self) -> str:
        return f"{self.subject}.{self.runs[0]}-{self.runs[1]}" if self.stage == "part" and self.runs else self.subject

    @property
    def key(self) -> str:
        return f"{self.stage}/{self.name}"


@dataclass(frozen=True)
class Job:
    """Tasks of one stage that share a process, so that Python starts once for all of them."""

    tasks: list[Task]
    files: list[str]
    """The code and the users' files that they read."""
    threads: int = 1

    @property
    def key(self) -> str:
        return self.tasks[0].key

    @property
    def seconds(self) -> float:
        return sum(task.seconds for task in self.tasks)

    @property
    def megabytes(self) -> int:
        return max(task.megabytes for task in self.tasks)


@dataclass
class Plan:
    config: dict[str, Any]
    """With its defaults filled in."""
    versions: dict[str, str]
    """Of Python and the libraries that the jobs must find."""
    tools: dict[str, str] = field(default_factory=dict)
    """The versions of this package and of Snakemake. Like `commit`, they are only for the report to quote."""
    commit: str = ""
    rows: list[Row] = field(default_factory=list)
    cases: dict[str, PlannedCase] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)
    ledgers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The names of each one's frames."""
    figures: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The fields of each `PlannedFigure`, by name."""
    jobs: list[Job] = field(default_factory=list)
    """Each after those that it needs."""
    bundles: dict[str, list[str]] = field(default_factory=dict)
    """The names of the files that a task makes for `figures/`, by its key."""
    checksums: dict[str, str] = field(default_factory=dict)
    """Of every file that a job reads, by path."""
    costs: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The fields of each case's `Cost`, by its identity. It can take a short run, so the next plan reuses it."""
    read: list[str] = field(default_factory=list)
    """What the users' files turned out to hold."""
    warnings: dict[str, str] = field(default_factory=dict)
    """By case."""

    @property
    def entries(self) -> list[str]:
        return list(dict.fromkeys(row.label.entry for row in self.rows))

    @property
    def published(self) -> list[str]:
        return [name for files in self.bundles.values() for name in files]

    @property
    def runs_own_code(self) -> bool:
        return any(case.own_code for case in self.cases.values())

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {task.key: task for job in self.jobs for task in job.tasks}

    @cached_property
    def job_of(self) -> dict[str, Job]:
        """By a task's key."""
        return {task.key: job for job in self.jobs for task in job.tasks}

    def needed_by(self, job: Job) -> list[Job]:
        earlier = (self.job_of[key] for task in job.tasks for key in task.needs)
        return list({each.key: each for each in earlier}.values())


def curves_path(case: str) -> Path:
    return RESULTS / "curves" / f"{case}.parquet"


def store_folder(case: PlannedCase) -> Path:
    return RESULTS / "runs" / case.store


def peers_path(comparison: str) -> Path:
    return RESULTS / "peers" / f"{comparison}.json"


def frame_path(name: str) -> Path:
    """Of one of a ledger's frames."""
    return RESULTS / "ledgers" / f"{name}.parquet"
