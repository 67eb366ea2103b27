"""Check a whole config, and list its jobs with their costs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from dsgd_transient.engines.exact.engine import require_exact
from dsgd_transient.engines.simulation.limits import require_room
from dsgd_transient.errors import InputError
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.network import Network
from dsgd_transient.pipeline.case import Case, Source
from dsgd_transient.pipeline.cases import Variant, case_name, cases, topology_label, variants
from dsgd_transient.pipeline.config import Config
from dsgd_transient.pipeline.cost import cost, split
from dsgd_transient.pipeline.dependencies import dependencies
from dsgd_transient.pipeline.forecast import duration
from dsgd_transient.pipeline.outputs import Row, outputs
from dsgd_transient.pipeline.validation import validated

MAX_CASES = 20_000
MIN_RANKED = 4
"""An experiment with this many topologies at one size is a comparison of topologies."""


def make_plan(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    config = validated(Config, values, folder)
    jobs: dict[str, dict[str, Any]] = {}
    rows: list[Row] = []
    everything = [
        (f"experiments[{index}]", study.name, variant)
        for index, study in enumerate(config.experiments)
        for variant in variants(study, folder, f"experiments[{index}]")
    ]
    check_extent([variant for *_, variant in everything])
    try:
        for where, study, variant in everything:
            rows += [{"study": study} | row for row in plan_variant(variant, config.seed, where, jobs)]
    finally:
        built.cache_clear()
    tables, figures = outputs(rows, config.claims)
    return {
        "config": config.model_dump(mode="json", exclude_none=True),
        "jobs": jobs,
        "rows": rows,
        "tables": tables,
        "figures": figures,
        "files": sorted({file for job in jobs.values() for file in job["files"]}),
    }


def check_extent(everything: list[Variant]) -> None:
    name, count = Counter(variant.name for variant in everything).most_common(1)[0]
    if count > 1:
        raise InputError(f"experiments: {name!r} appears {count} times once vary is expanded. Rename one")
    sizes = [(v.experiment, entry) for v in everything for entry in v.experiment.networks]
    total = sum(max(len(entry.sizes), 1) * len(e.algorithms) * len(entry.engines or e.engines) for e, entry in sizes)
    if total > MAX_CASES:
        raise InputError(f"experiments: there are {total:,} cases, and the limit is {MAX_CASES:,}. Split the config")


def plan_variant(variant: Variant, seed: int, where: str, jobs: dict[str, dict[str, Any]]) -> list[Row]:
    """Add the variant's jobs to `jobs`, and return its rows of the tables."""
    experiment, rows = variant.experiment, {}
    for index, entry in enumerate(experiment.networks):
        topology = topology_label(entry, experiment)
        for case in cases(experiment, entry, seed):
            with located(f"{where}.networks[{index}]"):
                network = built(case.network.model_dump_json(), seed)
                place = case.algorithm_name, case.engine, topology, network.n
                if place in rows:
                    raise InputError(f"{topology} with {network.n} agents appears twice. Remove or rename one")
            name = case_name(case, network.topology, network.n)
            if name not in jobs:
                with located(f"{where} ({variant.name}, {topology}, n = {network.n})"):
                    jobs[name] = plan_job(case, network, experiment.runs_per_job)
            rows[place] = {
                "experiment": variant.name,
                "varied": variant.key,
                "level": variant.level,
                "problem": case.problem.kind,
                **dict(zip(("algorithm", "engine", "topology", "n"), place, strict=True)),
                "from_file": entry.topology is None,
                "case": name,
            }
    networks = {(row["topology"], row["n"]) for row in rows.values()}
    rivals = Counter(n for _, n in networks)
    for row in rows.values():
        row["peers"] = (row.pop("from_file") or len(networks) == 1) and not variant.key
        row["ranked"] = row["peers"] or rivals[row["n"]] >= MIN_RANKED
    return list(rows.values())


def checked_trial(case: Case, network: Network) -> Trial:
    """A trial to estimate the cost from, if the case's engine can run it."""
    if case.engine == "exact":
        if case.problem.kind in ("quadratic", "ridge"):
            # Neither the limits nor the cost depend on the placement, and finding the slowest one takes a spectrum.
            case = case.model_copy(update={"problem": case.problem.model_copy(update={"placement": "identical"})})
        require_exact(trial := case.trial(network))
        return trial
    require_room(trial := case.trial(network), case.runs)
    if case.problem.kind == "custom":
        from dsgd_transient.engines.simulation.runs import require_compiles

        require_compiles(trial)
    return trial


def plan_job(case: Case, network: Network, runs_per_job: int | None) -> dict[str, Any]:
    trial = checked_trial(case, network)
    estimate = cost(case, trial)
    return {
        "settings": case.model_dump(mode="json"),
        "files": list(map(str, case.files)),
        "inputs": list(map(str, dependencies(case))),
        "parts": split(case.runs, estimate.seconds, runs_per_job) if case.runs else [],
        "warning": shortfall(case, trial, estimate.steps),
        **asdict(estimate),
    }


def shortfall(case: Case, trial: Trial, steps: float) -> str:
    if steps <= case.max_steps:
        return ""
    remedy = f"Raise max_steps (about {duration(cost(case.model_copy(update={'max_steps': steps}), trial).seconds)})"
    try:
        require_exact(trial)
        remedy += ", or use engines: [exact]"
    except InputError:
        remedy += ", or use fewer agents"
    return f"needs about {steps:.1e} steps, so it is unlikely to finish within max_steps = {case.max_steps:,}. {remedy}"


@lru_cache(maxsize=4)
def built(source: str, seed: int) -> Network:
    """Consecutive cases share a network, and with it a spectrum."""
    return Source.model_validate_json(source).build(seed)


@contextmanager
def located(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
