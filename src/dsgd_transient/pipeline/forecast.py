"""What a run says before it starts."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from dsgd_transient.engines.simulation import LANES, store
from dsgd_transient.pipeline.plan import Plan, Task, store_folder
from dsgd_transient.progress import duration

START_SECONDS = 1.0
"""Of a job's process, with its imports."""
MAX_WARNINGS = 10
HEADINGS = {"compare": "standard topologies", "ledger": "ledgers", "tabulate": "tables", "compose": "report"}


def what_is_left(tasks: Iterable[Task], plan: Plan, root: Path) -> list[Task]:
    """The tasks, each simulation without the cost of the steps that its store already holds."""

    def share_left(task: Task) -> float:
        if not task.runs:
            return 1
        case, numbers = plan.cases[task.subject], range(*task.runs)
        done = dict.fromkeys(numbers[::LANES], 0.0)
        for path in store.files(root / store_folder(case), numbers):
            first, last, step = map(int, re.findall(r"\d+", path.name))
            done |= {run: max(done[run], min(step / case.steps, 1)) for run in done if first <= run <= last}
        return 1 - sum(done.values()) / len(done)

    return [replace(task, seconds=task.seconds * share_left(task)) for task in tasks]


def forecast(plan: Plan, tasks: Collection[Task], start_up: bool = True) -> str:
    """What was read, the cost of the `tasks` that are left, and the cases that `max_steps` is likely to cut short."""
    groups: dict[tuple[str, str], list[Task]] = defaultdict(list)
    for task in tasks:
        of_cases = task.subject in plan.cases
        groups[(task.entry, "case") if of_cases else (HEADINGS.get(task.stage, "figures"), "")].append(task)
    lines = [
        (heading + counted({task.subject for task in members}, unit), sum(task.seconds for task in members))
        for (heading, unit), members in groups.items()
    ]
    if start_up:
        jobs = {plan.job_of[task.key].key for task in tasks}
        lines.append((f"start-up{counted(jobs, 'job')}", START_SECONDS * len(jobs)))
    lines.append(("in all", sum(seconds for _, seconds in lines)))

    width = max(len(words) for words, _ in lines)
    costs = [f"  {words:{width}}  {duration(max(seconds, 1)):>7}" for words, seconds in lines]
    heading = "Still to do, with its rough cost on one core:"
    return "\n".join([*plan.read, heading, *costs, *warnings(plan, tasks)])


def counted(things: Collection[str], unit: str) -> str:
    return f" ({len(things):,} {unit}{'s' * (len(things) != 1)})" if unit else ""


def warnings(plan: Plan, tasks: Collection[Task]) -> list[str]:
    cases = {task.subject for task in tasks}
    lines = [f"Warning: {warning}" for case, warning in plan.warnings.items() if case in cases]
    more = len(lines) - MAX_WARNINGS
    return lines if more <= 1 else [*lines[:MAX_WARNINGS], f"Warning: the same holds for {more} more cases"]
