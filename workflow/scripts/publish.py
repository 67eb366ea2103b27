"""Copy finished files to figures/: `publish PATH...`."""

import json
import sys
from pathlib import Path

from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.ownership import publish
from dsgd_transient.pipeline.plan import PLAN_PATH

# Validating the whole plan would take longer than all the rest of this job.
bundles = json.loads(PLAN_PATH.read_bytes())["plan"]["bundles"]
try:
    publish([Path(path).name for path in sys.argv[1:]], [name for files in bundles.values() for name in files], Path())
except InputError as error:
    sys.exit(str(error))
