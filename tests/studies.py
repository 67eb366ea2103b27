"""The workflow's steps in this process, without the seconds that Snakemake and each job take to start."""

from pathlib import Path

import pandas as pd

from dsgd_transient.pipeline.configfile import Written
from dsgd_transient.pipeline.environment import installed_versions
from dsgd_transient.pipeline.job import run_job
from dsgd_transient.pipeline.ownership import publish
from dsgd_transient.pipeline.planning.imports import PACKAGE
from dsgd_transient.pipeline.planning.planner import make_plan
from dsgd_transient.pipeline.session import Session

VERSIONS = installed_versions()
EXACT = {
    "name": "a",
    "problem": {"kind": "quadratic"},
    "engines": ["exact"],
    "networks": [{"topology": "ring", "sizes": [6, 8]}],
}
SIMULATED = EXACT | {"engines": ["simulation"], "runs": 40}
RING_OF_10 = "".join(f"{agent},{(agent + 1) % 10}\n" for agent in range(10))


def plan_of(*experiments, folder=Path(), versions=VERSIONS, package=PACKAGE, **top):
    written = Written({"experiments": list(experiments), **top}, folder)
    return make_plan(written, versions, package=package)


def opened(folder, *experiments, versions=VERSIONS):
    """A session, as the Snakefile would open it. Its lock is given back at once."""
    folder.mkdir(exist_ok=True)
    session = Session(Written({"experiments": list(experiments)}, folder), versions, folder)
    session.lock.close()
    return session


def work(session):
    """As for the target figures/transient_times.csv. Returns the stages of the tasks that were done."""
    plan = session.plan
    tasks = [task for task in session.pending.values() if task.stage not in ("draw", "compose")]
    for job in {plan.job_of[task.key].key: plan.job_of[task.key] for task in tasks}.values():
        assert run_job(job, plan, session.root)
    if session.outdated("tabulate/tables"):
        publish(plan.bundles["tabulate/tables"], plan.published, session.root)
    return [task.stage for task in tasks]


def run(folder, *experiments):
    return work(opened(folder, *experiments))


def times(folder):
    return pd.read_csv(folder / "figures/transient_times.csv").transient_time.tolist()
