"""Do one job of the saved plan: `work STAGE/NAME THREADS`."""

import sys
from pathlib import Path

from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.job import run_job
from dsgd_transient.pipeline.planfile import read_saved

key, threads = sys.argv[1:]
plan = read_saved(Path()).plan
print(f"Running on {sys.executable}")
try:
    sys.exit(not run_job(plan.job_of[key], plan, Path(), int(threads)))
except InputError as error:
    sys.exit(str(error))
except (KeyboardInterrupt, OSError) as error:
    sys.exit(f"{key}: stopped ({str(error) or 'interrupted'}). A rerun resumes where it left off.")
