"""Write the report."""

from pathlib import Path

import yaml

from dsgd_transient.pipeline.context import Context
from dsgd_transient.pipeline.frames import load_results
from dsgd_transient.pipeline.plan import MADE, Task
from dsgd_transient.plots.catalogue import PlannedFigure
from dsgd_transient.report.page import Provenance, report_files


def compose(task: Task, context: Context) -> dict[Path, bytes]:
    plan, made = context.plan, context.root / MADE
    figures = [(PlannedFigure(**each), (made / f"{name}.png").read_bytes()) for name, each in plan.figures.items()]
    config = yaml.safe_dump(plan.config, sort_keys=False, allow_unicode=True, default_flow_style=None)
    provenance = Provenance(plan.config["seed"], config, plan.tools | plan.versions, plan.commit)
    files = report_files(load_results(plan, context.root, plan.entries, plan.ledgers), figures, provenance)
    return {MADE / name: content for name, content in files.items()}
