"""Write a plan's tables."""

import sys
from pathlib import Path

from dsgd_transient.pipeline.planfile import read_plan
from dsgd_transient.report.formats import save_frame, save_table
from dsgd_transient.report.tables import collect, collect_peers, derive

plan = read_plan(sys.argv[1])
cases = collect(plan, Path("results/curves"))
save_frame(cases, Path("results/tables/cases.parquet"))
for name, table in derive(plan, cases, collect_peers(cases, Path("results/peers"))).items():
    save_frame(table, Path(f"results/tables/{name}.parquet"))
    save_table(table, Path("figures", name))
