"""Measure one case of a plan, or some of its runs."""

import argparse
import sys
from pathlib import Path

from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.planfile import read_plan
from dsgd_transient.pipeline.progress import Progress
from dsgd_transient.pipeline.run import run_case

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("plan")
parser.add_argument("case")
parser.add_argument("output", type=Path)
parser.add_argument("threads", type=int)
parser.add_argument("parts", type=Path, nargs="*")
parser.add_argument("--runs", type=int, nargs=2)
arguments = parser.parse_args()

job = read_plan(arguments.plan)["jobs"][arguments.case]
progress = Progress(arguments.output.stem, min(job["steps"], job["settings"]["max_steps"]))
numbers = range(*arguments.runs) if arguments.runs else None
try:
    run_case(
        Case.model_validate(job["settings"]), arguments.output, progress, arguments.threads, arguments.parts, numbers
    )
except InputError as error:
    sys.exit(f"{progress.name}: {error}")
except (KeyboardInterrupt, OSError) as error:
    sys.exit(f"{progress.name}: stopped ({str(error) or 'interrupted'}). A rerun resumes from the last checkpoint.")
