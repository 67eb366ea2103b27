"""One call of Snakemake in one folder: its lock, its plan, and what is left to do."""

import fcntl
import shutil
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path

from dsgd_transient.atomic import clear_leftovers
from dsgd_transient.errors import InputError
from dsgd_transient.pipeline import planfile
from dsgd_transient.pipeline.configfile import Written
from dsgd_transient.pipeline.environment import commit
from dsgd_transient.pipeline.ownership import REPLACED, Figures
from dsgd_transient.pipeline.plan import PLAN_PATH, RESULTS, Job, Task, store_folder
from dsgd_transient.pipeline.receipts import finished, pending, receipt_path


class Session:
    def __init__(self, written: Written, versions: dict[str, str], root: Path, dry: bool = False) -> None:
        """A `dry` session may look on while another runs, and then writes nothing."""
        self.root, locked = root, self.take_lock(root)
        if not (locked or dry):
            raise InputError("another run is working in this folder. Wait for it, or use another with --directory")
        saved = planfile.planned(written, versions, root)
        self.plan, self.figures = saved.plan, Figures(root)
        self.plan.tools = {name: version(name) for name in ("dsgd-transient", "snakemake")}
        self.plan.commit = commit()
        self.figures.require_free(self.plan.published)
        self.pending, self.copies = pending(self.plan, root), set((root / REPLACED).glob("*/*"))
        if locked:
            planfile.save(saved, root)
            self.set_markers()

    def take_lock(self, root: Path) -> bool:
        """The system releases it when this process ends, however it ends, so there is never anything to unlock."""
        path = root / PLAN_PATH.with_name("lock")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.lock = path.open("w")
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def set_markers(self) -> None:
        """Snakemake goes by whether a file exists. So a job has a marker exactly if none of its tasks is left."""
        for job in self.plan.jobs:
            path = self.root / marker(job)
            if any(task.key in self.pending for task in job.tasks):
                path.unlink(missing_ok=True)
            elif not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()

    def outdated(self, bundle: str) -> bool:
        """Whether `figures/` lacks the bundle as it should be. The tables' job also removes what is stale."""
        if bundle == "tabulate/tables" and self.figures.stale(self.plan.published):
            return True
        return bundle in self.pending or not self.figures.current(self.plan.bundles[bundle])

    def start(self, jobs: Collection[Job], forced: Collection[Job] = ()) -> list[Task]:
        """Prepare the folder for these jobs, and return their tasks that are left. `forced` jobs start afresh."""
        for folder in (RESULTS, Path("figures")):
            clear_leftovers(self.root / folder)
        for task in (task for job in forced for task in job.tasks):
            receipt_path(task, self.root).unlink(missing_ok=True)
            if task.runs:
                shutil.rmtree(self.root / store_folder(self.plan.cases[task.subject]), ignore_errors=True)
        keys = {job.key for job in jobs}
        chosen = (task for job in self.plan.jobs if job.key in keys for task in job.tasks)
        return [task for task in chosen if not finished(task, self.root)]

    def replaced(self) -> str:
        """A sentence on the files that this run has set aside, if there are any."""
        names = sorted(path.name for path in set((self.root / REPLACED).glob("*/*")) - self.copies)
        shown = ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
        return shown and f"figures/ held other versions of {shown}. They are kept in {REPLACED}/"


def marker(job: Job) -> str:
    return f"{RESULTS}/jobs/{job.key}.done"
