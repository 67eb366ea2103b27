"""Run a config in this process."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from threadpoolctl import threadpool_limits

from dsgd_transient.api import Call
from dsgd_transient.pipeline.configfile import Written, read_configs
from dsgd_transient.pipeline.contents import as_given
from dsgd_transient.pipeline.context import Context, Watch
from dsgd_transient.pipeline.environment import installed_versions
from dsgd_transient.pipeline.forecast import forecast, what_is_left
from dsgd_transient.pipeline.frames import load_results
from dsgd_transient.pipeline.plan import Plan
from dsgd_transient.pipeline.planning.planner import make_plan
from dsgd_transient.pipeline.progress import Bar
from dsgd_transient.pipeline.receipts import pending
from dsgd_transient.pipeline.stages import perform
from dsgd_transient.progress import QUIET_SECONDS
from dsgd_transient.report.results import Results
from dsgd_transient.validation import validated

MEASURING = ("part", "simulate", "estimate", "compare", "ledger")


def sweep(
    config: dict[str, Any] | str | os.PathLike,
    threads: int | None = None,
    folder: str | os.PathLike | None = None,
    progress: bool = True,
) -> Results:
    """Measure every case of a config, given as a path or as a dictionary, and return the tables. Nothing is drawn.

    In a dictionary, a problem may be an object and an algorithm a function. With a `folder`, finished cases are kept
    in its `results/`, where a later sweep or the workflow finds them. A long sweep shows its cost and its `progress`.

    >>> rings = {"topology": "ring", "sizes": [8, 16]}
    >>> experiment = {"name": "hard", "problem": {"kind": "quadratic"}, "engines": ["exact"], "networks": [rings]}
    >>> sweep({"experiments": [experiment]}).tables["transient_times"].transient_time.tolist()
    [1360.0, 51161.0]
    """
    call = validated(Call, {"threads": threads, "progress": progress})
    # An object is taken apart, since it may remember what a file held earlier.
    is_path = isinstance(config, str | os.PathLike)
    written = read_configs([Path(config)]) if is_path else Written(as_given(config), Path.cwd())  # type: ignore[arg-type]
    plan = make_plan(written, installed_versions())
    if folder is not None:
        return measured(plan, Path(folder).absolute(), call)
    with TemporaryDirectory() as scratch:
        results = measured(plan, Path(scratch), call)
        curves = {row.curves: results.curves(row) for row in results.cases.itertuples()}
    return replace(results, curves_of=lambda row: curves[row.curves].copy())


def measured(plan: Plan, root: Path, call: Call) -> Results:
    tasks = what_is_left((task for task in pending(plan, root).values() if task.stage in MEASURING), plan, root)
    shown = call.progress and sum(task.seconds for task in tasks) > QUIET_SECONDS
    if shown:
        print(forecast(plan, tasks, start_up=False), file=sys.stderr)
    watch = Watch({path: plan.checksums[path] for task in tasks for path in plan.job_of[task.key].files})
    context = Context(plan, root, watch, call.cores)
    with threadpool_limits(1, user_api="blas"), Bar(plan, tasks, shown) as bar:
        for task in tasks:
            perform(task, replace(context, progress=lambda step, task=task: bar.reached(task, step)))  # type: ignore[misc]
            bar.finished(task)
    return load_results(plan, root, plan.entries, plan.ledgers)
