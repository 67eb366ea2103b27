import logging
import os
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod, Quietness

from dsgd_transient.atomic import write_bytes
from dsgd_transient.errors import InputError
from dsgd_transient.pipeline import environment, planfile
from dsgd_transient.pipeline.configfile import Written, merged, read_configs
from dsgd_transient.pipeline.plan import PLAN_PATH
from dsgd_transient.pipeline.progress import Follower
from dsgd_transient.pipeline.session import Session, marker

PINS = Path(workflow.basedir, "environment.yml")
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
ENVIRONMENT = PLAN_PATH.with_name("environment.yml").absolute() if IN_CONDA else PINS
DRY = workflow.output_settings.dryrun


def open_session():
    """The files are read again, since Snakemake's own reading drops repeated keys and turns `no` into False."""
    paths = list(dict.fromkeys(Path(workflow.workdir_init, path) for path in workflow.configfiles))
    versions = environment.pinned_versions(PINS) if IN_CONDA else environment.installed_versions()
    try:
        written = read_configs(paths)
        values = merged(written.values, dict(workflow.config_settings.config))
        session = Session(Written(values, written.folder), versions, Path(), DRY)
    except InputError as error:
        sys.exit(f"Cannot run {' with '.join(map(str, paths))}:\n{error}")
    if IN_CONDA:
        write_bytes(ENVIRONMENT, environment.for_jobs(PINS))
    return session


def say_forecast(tasks):
    """Returns the tasks with the costs that it printed."""
    if not tasks:
        return []

    from dsgd_transient.pipeline.forecast import forecast, what_is_left

    left = what_is_left(tasks, PLAN, Path())
    print(forecast(PLAN, left), file=sys.stderr)
    return left


# On a cluster each job reads this file again. It follows the plan of the run that submitted it.
SESSION = open_session() if workflow.is_main_process else None
PLAN = SESSION.plan if SESSION else planfile.read_saved(Path()).plan
FOLLOWERS = []
if SESSION and DRY:
    say_forecast(SESSION.pending.values())

# `script` runs one of workflow/scripts/ with one BLAS thread, since the last digits depend on how many there are.
os.environ.update(
    JOB_PYTHON="python" if IN_CONDA else sys.executable,
    JOB_LOADER=f"{workflow.basedir}/workflow/scripts/package.py",
    JOB_PACKAGE=str(planfile.PACKAGE),
)
shell.prefix(
    "set -euo pipefail; script() ( OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1"
    ' exec "$JOB_PYTHON" "$JOB_LOADER" "$JOB_PACKAGE" "$@" ); '
)


def job_of(wildcards):
    return PLAN.job_of[f"{wildcards.stage}/{wildcards.job}"]


def earlier_jobs(wildcards):
    """They are `ancient` because times play no part: a job reruns if its own marker is missing."""
    return [ancient(marker(job)) for job in PLAN.needed_by(job_of(wildcards))]


def job_threads(wildcards):
    return job_of(wildcards).threads


def longest_first(wildcards):
    return int(10 * job_of(wildcards).seconds)


def job_megabytes(wildcards, attempt):
    return attempt * job_of(wildcards).megabytes


def job_minutes(wildcards, threads, attempt):
    """Three times the forecast. A job that still runs out of time resumes where it stopped."""
    return attempt * (10 + int(3 * job_of(wildcards).seconds / threads / 60))


def maker(bundle):
    """The input of a rule that publishes. Snakemake cannot see that a file holds the wrong bytes, so it is told."""

    def made_by(wildcards):
        key = bundle.format(**wildcards)
        if SESSION and SESSION.outdated(key):
            workflow.dag.forcefiles.add(f"figures/{PLAN.bundles[key][0]}")
        return ancient(marker(PLAN.job_of[key]))

    return made_by


def published(bundle, shown, caption, category):
    """As `update`, Snakemake leaves the files for the job to replace. Those that end in `shown` go in its own report."""
    paths = [f"figures/{name}" for name in PLAN.bundles[bundle]]
    return [
        update(report(path, caption=f"../report/{caption}.rst", category=category) if path.endswith(shown) else path)
        for path in paths
    ]


def figure_caption(wildcards):
    return PLAN.figures[wildcards.figure]["caption"]


def begin():
    working = [job for job in workflow.dag.needrun_jobs() if "stage" in job.wildcards_dict]
    forced = [job_of(job.wildcards) for job in working if job.rule in workflow.dag.forcerules]
    tasks = SESSION.start([job_of(job.wildcards) for job in working], forced)
    quiet = workflow.output_settings.quiet or ()
    if Quietness.ALL in quiet:
        return
    tasks = say_forecast(tasks)
    if tasks and Quietness.RULES in quiet and not workflow.output_settings.verbose:
        # From here on the bar speaks for Snakemake, whose own lines still go to its log.
        for handler in logger.handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.setLevel(logging.WARNING)
        FOLLOWERS.append(Follower(PLAN, tasks, Path()))
        FOLLOWERS[0].start()


def end(succeeded):
    for follower in FOLLOWERS:
        follower.stop()
    if sentence := SESSION.replaced():
        print(sentence, file=sys.stderr)
    if not succeeded:
        print(f"Finished work is kept. The jobs' logs are in {Path('results/logs').absolute()}", file=sys.stderr)
    elif any(job.rule.name == "report" for job in workflow.dag.jobs):
        print(f"The report is {Path('figures/report.html').absolute()}", file=sys.stderr)
