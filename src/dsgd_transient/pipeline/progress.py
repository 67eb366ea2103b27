"""A bar for the whole run, and a line now and then in the log of a long task."""

import sys
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Self

from dsgd_transient.atomic import write_bytes
from dsgd_transient.pipeline.plan import Plan, Task
from dsgd_transient.pipeline.receipts import finished, receipt_path

REPORT_SECONDS = 2
NEARLY = 0.95
"""A task that outlasts its forecast stays at this share."""


class Bar:
    """Each task counts by its expected cost."""

    def __init__(self, plan: Plan, tasks: Collection[Task], shown: bool = True) -> None:
        from tqdm import tqdm

        self.plan, self.shares = plan, {task.key: 0.0 for task in tasks}
        # A log file gets a line every half minute.
        pace = {"mininterval": 0.5} if sys.stderr.isatty() else {"mininterval": 30, "maxinterval": 30}
        layout = "{percentage:3.0f}%|{bar}| {elapsed}, about {remaining} left"
        total = sum(task.seconds for task in tasks)
        self.bar = tqdm(total=total, bar_format=layout, disable=not shown, smoothing=0, miniters=0, ncols=72, **pace)

    def reached(self, task: Task, step: float) -> None:
        expected = self.plan.cases[task.subject].steps if task.runs else 0
        self.advance(task, min(step / expected, NEARLY) if expected else 0)

    def finished(self, task: Task) -> None:
        self.advance(task, 1)

    def advance(self, task: Task, share: float) -> None:
        gain = max(share - self.shares[task.key], 0)
        self.shares[task.key] += gain
        self.bar.update(min(gain * task.seconds, self.bar.total - self.bar.n))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()


class Follower(threading.Thread):
    """Moves a bar by what jobs in other processes, or on other machines, leave on disk."""

    def __init__(self, plan: Plan, tasks: Collection[Task], root: Path) -> None:
        super().__init__(daemon=True)
        self.plan, self.waiting, self.root, self.stopped = plan, list(tasks), root, threading.Event()

    def run(self) -> None:
        with Bar(self.plan, self.waiting) as bar:
            # A shared file system should not be asked about thousands of tasks every second.
            while not self.stopped.wait(0.5 + len(self.waiting) / 500):
                self.look(bar)
            self.look(bar)

    def look(self, bar: Bar) -> None:
        for task in self.waiting:
            if finished(task, self.root):
                bar.finished(task)
            elif task.runs:
                with suppress(FileNotFoundError):
                    bar.reached(task, float(step_path(task, self.root).read_bytes()))
        self.waiting = [task for task in self.waiting if bar.shares[task.key] < 1]

    def stop(self) -> None:
        self.stopped.set()
        self.join()


def step_path(task: Task, root: Path) -> Path:
    return receipt_path(task, root).with_suffix(".step")


class StepReporter:
    """In a job: says how far a long task has come, in the log and for the `Follower`."""

    def __init__(self, task: Task, root: Path) -> None:
        self.task, self.path = task, step_path(task, root)
        self.began = time.monotonic()
        self.due = self.began + REPORT_SECONDS

    def __call__(self, step: int) -> None:
        if (now := time.monotonic()) >= self.due:
            # Ever longer pauses keep the log of a week's run short.
            self.due = now + max(REPORT_SECONDS, (now - self.began) / 20)
            write_bytes(self.path, str(step).encode())
            print(f"{self.task.name}: step {step:,} after {now - self.began:.0f} s", flush=True)
