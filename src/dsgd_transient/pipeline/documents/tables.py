"""Write the tables of the cases, or those of a ledger."""

from pathlib import Path

import pandas as pd

from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.pipeline.context import Context
from dsgd_transient.pipeline.frames import load_results
from dsgd_transient.pipeline.plan import MADE, Task, frame_path
from dsgd_transient.report.formats import table_files


def tabulate(task: Task, context: Context) -> dict[Path, bytes]:
    if task.subject in LEDGERS:
        tables = {name: pd.read_parquet(context.root / frame_path(name)) for name in LEDGERS[task.subject].tables}
    else:
        tables = load_results(context.plan, context.root, context.plan.entries, ledgers=()).tables
    files = (file for name, table in tables.items() for file in table_files(name, table).items())
    return {MADE / name: content for name, content in files}
