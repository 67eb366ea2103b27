"""Draw one figure of a plan."""

import sys
from importlib import import_module
from pathlib import Path

from dsgd_transient.pipeline.planfile import read_plan
from dsgd_transient.plots.results import Results
from dsgd_transient.plots.theme import save, use_theme

plan, name = read_plan(sys.argv[1]), sys.argv[2]
figure = plan["figures"][name]
use_theme()
draw = import_module(f"dsgd_transient.plots.{figure['kind']}").draw
save(draw(Results(plan, Path("results/tables"), figure["studies"])), Path("figures", name))
