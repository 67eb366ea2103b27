import os
import sys
from functools import cache
from pathlib import Path

import dsgd_transient
from dsgd_transient.errors import InputError
from dsgd_transient.plots.captions import caption
from dsgd_transient.model.seeds import digest
from dsgd_transient.pipeline.forecast import forecast
from dsgd_transient.pipeline.planfile import load_plan

CONFIG_FILE = Path(workflow.workdir_init, workflow.configfiles[-1]).absolute()
try:
    PLAN = load_plan(config, CONFIG_FILE.parent)
except InputError as error:
    sys.exit(f"Cannot run {CONFIG_FILE}:\n{error}")

JOBS, CLAIMS = PLAN["jobs"], PLAN["config"]["claims"]
REPORT = "figures/report.html"
CURVES = [f"results/curves/{case}.parquet" for case in JOBS]
PEERS = sorted({f"results/peers/{row['case']}.parquet" for row in PLAN["rows"] if row["peers"]})
PACKAGE = Path(dsgd_transient.__file__).parent

ENVIRONMENT = f"{workflow.basedir}/environment.yml"

# `job` is the Python that Snakemake runs on, with one BLAS thread, since the last digits depend on how many there are.
# As params, these two paths would rerun every case whenever the config or the environment's place changed.
os.environ.update(JOB_PYTHON=sys.executable, PLAN=PLAN["path"])
shell.prefix(
    'set -euo pipefail; job() ( OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 exec "$JOB_PYTHON" "$@" ); '
)


wildcard_constraints:
    case=r"[a-z0-9_-]+",
    figure="|".join(PLAN["figures"]),
    first=r"\d+",
    last=r"\d+",


def script(name):
    path = f"{workflow.basedir}/workflow/scripts/{name}.py"
    return lambda wildcards: path


@cache
def modules(names):
    """The package's files that a rule uses. As inputs, they rerun it when they change."""
    return [str(path) for name in names.split() for path in sorted(PACKAGE.glob(name))]


def code(names):
    return lambda wildcards: modules(names)


def case_inputs(wildcards):
    return JOBS[wildcards.case]["inputs"]


def case_parts(wildcards):
    return [f"results/parts/{wildcards.case}.{first}-{last}.npz" for first, last in JOBS[wildcards.case]["parts"]]


def case_seconds(wildcards):
    """One job's share of the case's cost on one core."""
    job = JOBS[wildcards.case]
    return job["seconds"] / max(1, len(job["parts"]))


def case_threads(wildcards):
    """A thread for every ten seconds of simulation, up to one for each block of eight runs."""
    job = JOBS[wildcards.case]
    blocks = job["settings"]["runs"] // 8 // max(1, len(job["parts"]))
    return max(1, min(int(case_seconds(wildcards) / 10), blocks, 16))


def case_minutes(wildcards, threads, attempt):
    """Three times the estimate. A job that still runs out of time resumes from its checkpoint."""
    return attempt * (10 + int(3 * case_seconds(wildcards) / threads / 60))


def case_megabytes(wildcards, attempt):
    return attempt * JOBS[wildcards.case]["megabytes"]


def figure_code(wildcards):
    kind = PLAN["figures"][wildcards.figure]["kind"]
    return modules(f"plots/{kind}.py plots/theme.py plots/results.py" + " plots/scaling.py" * (kind == "algorithms"))


def figure_data(wildcards):
    figure = PLAN["figures"][wildcards.figure]
    if figure["kind"] == "bounds":
        return rules.claims.output.bounds
    rows = [row for row in PLAN["rows"] if row["study"] in figure["studies"] and figure["kind"] in ("errors", "rates")]
    return [*rules.tables.output.frames, *(f"results/curves/{row['case']}.parquet" for row in rows)]
