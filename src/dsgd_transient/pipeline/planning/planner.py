"""Check a whole config, and list its jobs."""

from collections.abc import Mapping
from pathlib import Path

from threadpoolctl import threadpool_limits

from dsgd_transient.pipeline.config import Config
from dsgd_transient.pipeline.configfile import Written
from dsgd_transient.pipeline.contents import content
from dsgd_transient.pipeline.context import RecentNetworks
from dsgd_transient.pipeline.plan import Plan
from dsgd_transient.pipeline.planning.batches import jobs_of
from dsgd_transient.pipeline.planning.cases import placed_cases
from dsgd_transient.pipeline.planning.documents import DocumentPlanner, ledger_work
from dsgd_transient.pipeline.planning.identity import Identities
from dsgd_transient.pipeline.planning.imports import PACKAGE
from dsgd_transient.pipeline.planning.measurements import MeasurementPlanner
from dsgd_transient.validation import validated


def make_plan(
    written: Written, versions: dict[str, str], known_costs: Mapping[str, dict] = {}, package: Path = PACKAGE
) -> Plan:
    config = validated(Config, written.values, written.folder)
    plan = Plan(as_shown(config, written.folder), versions)
    identities, networks = Identities(versions, package), RecentNetworks()
    measurements = MeasurementPlanner(plan, identities, networks, known_costs)
    # As in the jobs: a rule may hold the gap, whose last digits depend on the number of threads.
    with threadpool_limits(1):
        for placed in placed_cases(config, written.folder, networks):
            measurements.add(placed)
        work = [*measurements.work(), *ledger_work(plan, identities)]
    work += DocumentPlanner(plan, identities, work).work()
    plan.jobs, plan.checksums = list(jobs_of(work)), identities.checksums
    plan.read = list(dict.fromkeys(plan.read))
    return plan


def as_shown(config: Config, folder: Path) -> dict:
    """For the report: a valid config with the defaults filled in, which stays the same when the study is moved."""

    def relative(path: Path) -> str:
        return str(path.relative_to(folder.absolute()) if path.is_relative_to(folder.absolute()) else path)

    shown = without_none(content(config, relative))
    for experiment, settings in zip(config.experiments, shown["experiments"], strict=True):
        settings.pop("runs_per_job", None)
        if "seed" not in experiment.model_fields_set:
            del settings["seed"]
    return shown


def without_none(value: object) -> dict:
    if isinstance(value, dict):
        return {key: without_none(each) for key, each in value.items() if each is not None}
    return list(map(without_none, value)) if isinstance(value, list) else value  # type: ignore[return-value]
