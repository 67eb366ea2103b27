"""Which tasks are finished. A receipt holds a task's identity, and the checksum of each file that it wrote."""

import hashlib
import json
from pathlib import Path

from dsgd_transient.atomic import write_bytes
from dsgd_transient.pipeline.plan import RESULTS, Plan, Task

LEADS_TO_CURVES = ("part", "simulate")
"""Nobody asks for these stages for their own sake."""


def checksum(path: Path | str) -> str | None:
    """None if there is no such file."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return None


def receipt_path(task: Task, root: Path) -> Path:
    return root / RESULTS / "receipts" / f"{task.key}.json"


def finish(task: Task, files: dict[Path, bytes], root: Path) -> None:
    """Write the task's files, and its receipt last."""
    for path, content in files.items():
        write_bytes(root / path, content)
    checksums = {path.as_posix(): hashlib.sha256(content).hexdigest() for path, content in files.items()}
    write_bytes(receipt_path(task, root), json.dumps([task.identity, checksums]).encode())


def finished(task: Task, root: Path) -> bool:
    try:
        identity, checksums = json.loads(receipt_path(task, root).read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    return identity == task.identity and all(checksum(root / path) == checksums[path] for path in checksums)


def pending(plan: Plan, root: Path) -> dict[str, Task]:
    """The tasks that a whole run would do, by key."""
    found: dict[str, Task] = {}
    needed: set[str] = set()
    for key, task in reversed(plan.tasks.items()):
        if (key in needed or task.stage not in LEADS_TO_CURVES) and not finished(task, root):
            found[key] = task
            needed.update(task.needs)
    return dict(reversed(found.items()))
