"""Write a plan's report, and its findings as Markdown."""

import sys
from pathlib import Path

import pandas as pd

from dsgd_transient.atomic import write_text
from dsgd_transient.pipeline.planfile import read_plan
from dsgd_transient.report.findings import as_markdown, findings
from dsgd_transient.report.page import page

plan, report, summary = read_plan(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])
names = ["cases", *plan["tables"], *["claims"] * plan["config"]["claims"]]
tables = {name: pd.read_parquet(f"results/tables/{name}.parquet") for name in names}
write_text(report, page(plan, tables, report.parent))
write_text(summary, as_markdown([sentence for section in findings(tables).values() for sentence in section]))
