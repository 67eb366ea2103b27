"""Draw one figure."""

from pathlib import Path

from dsgd_transient.pipeline.context import Context
from dsgd_transient.pipeline.frames import load_results
from dsgd_transient.pipeline.plan import MADE, Task
from dsgd_transient.plots.catalogue import FIGURES, PlannedFigure
from dsgd_transient.plots.render import figure_files
from dsgd_transient.plots.style import FigureStyle


def draw(task: Task, context: Context) -> dict[Path, bytes]:
    plan = context.plan
    figure = PlannedFigure(**plan.figures[task.subject])
    results = load_results(plan, context.root, figure.entries, plan.ledgers.keys() & {FIGURES[figure.kind].ledger})
    files = figure_files(figure, results, FigureStyle(**plan.config["figures"]))
    return {MADE / name: content for name, content in files.items()}
