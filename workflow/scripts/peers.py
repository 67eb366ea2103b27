"""Rank the standard topologies at the size of one case's network."""

import sys
from pathlib import Path

import pandas as pd

from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.peers import peers
from dsgd_transient.pipeline.planfile import read_plan
from dsgd_transient.report.formats import save_frame

plan, case, output = sys.argv[1:]
save_frame(pd.DataFrame(peers(Case.model_validate(read_plan(plan)["jobs"][case]["settings"]))), Path(output))
