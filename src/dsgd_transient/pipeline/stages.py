"""Do one task. A stage's code is imported only when it is used."""

from importlib import import_module

from dsgd_transient.pipeline.context import Context
from dsgd_transient.pipeline.plan import Stage, Task
from dsgd_transient.pipeline.receipts import finish

STAGES: dict[Stage, tuple[str, str]] = {
    "part": ("measuring", "simulate"),
    "simulate": ("measuring", "simulate"),
    "estimate": ("measuring", "estimate"),
    "compare": ("peers", "compare"),
    "ledger": ("documents.ledger", "ledger"),
    "tabulate": ("documents.tables", "tabulate"),
    "draw": ("documents.figures", "draw"),
    "compose": ("documents.report", "compose"),
}
"""Each one's module and function. The function returns the files to write."""


def perform(task: Task, context: Context) -> None:
    module, function = STAGES[task.stage]
    files = getattr(import_module(f"{__package__}.{module}"), function)(task, context)
    context.watch.check()
    finish(task, files, context.root)
