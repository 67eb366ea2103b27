"""The two tasks of a case: to simulate its runs, and to estimate K_T from them or by an engine that needs none."""

from pathlib import Path

from dsgd_transient.analysis.prediction import predicted
from dsgd_transient.engines import measure
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.model.trial import Trial
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.columns import result_columns
from dsgd_transient.pipeline.contents import content, own_code_hash
from dsgd_transient.pipeline.context import ChangedError, Context
from dsgd_transient.pipeline.plan import Task, curves_path, store_folder
from dsgd_transient.pipeline.storage import curves_file


def simulate(task: Task, context: Context) -> dict[Path, bytes]:
    """The runs go to the store, which keeps them through interruptions and for other goals."""
    case, trial, workspace = prepared(task.subject, context)
    numbers = range(*task.runs) if task.stage == "part" and task.runs else None
    measure.gather(case.kind.load(), trial, case.goal, workspace, numbers)
    return {}


def estimate(task: Task, context: Context) -> dict[Path, bytes]:
    case, trial, workspace = prepared(task.subject, context)
    found = measure.measure(case.kind.load(), trial, case.goal, workspace)
    result = result_columns(case, trial, found.estimate, predicted(trial, case.threshold))
    if case.kind.sampled:
        result["runs"] = len(found.curves.errors)
    settings = content(case, str)
    if case.algorithm.model_fields_set == {"name"}:
        settings["algorithm"] = case.algorithm.name
    file = curves_file(found.curves, settings=settings, result=result, versions=context.plan.versions)
    return {curves_path(task.subject): file}


def prepared(name: str, context: Context) -> tuple[Case, Trial, Workspace]:
    planned, case = context.plan.cases[name], context.case(name)
    trial = case.trial(context.networks.of(case))
    context.watch.check()  # Before any run reaches the store.
    if planned.own_code != own_code_hash(case, trial):
        raise ChangedError("What your own code returns (through a file that it reads, or draws other than rng's)")
    return case, trial, Workspace(context.threads, context.progress, context.root / store_folder(planned))
