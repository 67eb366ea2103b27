"""One job of the workflow: those of its tasks that are not finished."""

import sys
import time
from dataclasses import replace
from pathlib import Path

from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.context import ChangedError, Context, Watch
from dsgd_transient.pipeline.environment import installed_versions
from dsgd_transient.pipeline.plan import Job, Plan
from dsgd_transient.pipeline.progress import StepReporter
from dsgd_transient.pipeline.receipts import finished
from dsgd_transient.pipeline.stages import perform


def run_job(job: Job, plan: Plan, root: Path, threads: int = 1) -> bool:
    """Whether every task succeeded. One that is refused does not hold up the others."""
    for name, found in installed_versions().items():
        if found != plan.versions[name]:
            raise ChangedError(f"The version of {name} ({found}, where {plan.versions[name]} was planned)")
    context = Context(plan, root, Watch({path: plan.checksums[path] for path in job.files}), threads)
    succeeded = True
    for task in job.tasks:
        if finished(task, root):
            continue
        began, reporter = time.monotonic(), StepReporter(task, root)
        try:
            perform(task, replace(context, progress=reporter))
            print(f"{task.name}: took {time.monotonic() - began:.2f} s, forecast {task.seconds:.2f} s", flush=True)
        except InputError as error:
            context.watch.check()  # A file that was changed explains anything.
            print(f"{task.name}: {error}", file=sys.stderr)
            succeeded = False
        finally:
            reporter.path.unlink(missing_ok=True)
    return succeeded
