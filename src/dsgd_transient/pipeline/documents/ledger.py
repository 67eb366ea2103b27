"""Compute a ledger."""

from pathlib import Path

from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.pipeline.context import Context
from dsgd_transient.pipeline.plan import Task, frame_path


def ledger(task: Task, context: Context) -> dict[Path, bytes]:
    frames = LEDGERS[task.subject].compute()
    return {frame_path(name): frame.to_parquet() for name, frame in frames.items()}
