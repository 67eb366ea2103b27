"""The source files that a case's result depends on. They are its rule's inputs, and part of its checkpoint's key."""

import hashlib
from functools import cache
from pathlib import Path

from dsgd_transient.pipeline.case import Case

PACKAGE = Path(__file__).parents[1]

EVERY_CASE = (
    "algorithms/* model/* engines/measure settings analysis/crossing analysis/prediction problems/instance "
    "networks/families networks/graphs networks/network networks/sources networks/spectra "
    "pipeline/case pipeline/run pipeline/storage"
)
ENGINES = {"simulation": "engines/simulation/* pipeline/checkpoint", "exact": "engines/exact/*"}
PROBLEMS = {"logistic": "readers/delimited readers/labels readers/datasets", "custom": "plugins"}
NETWORK_FILES = "readers/delimited readers/labels readers/edge_lists readers/files networks/matrices networks/rounding"


def dependencies(case: Case) -> list[Path]:
    groups = [EVERY_CASE, ENGINES[case.engine], f"problems/{case.problem.kind}", PROBLEMS.get(case.problem.kind, "")]
    if case.network.topology is None:
        groups.append(NETWORK_FILES)
    if not isinstance(case.algorithm, str):
        groups.append("plugins")
    return sorted({path for group in groups for path in modules(group)})


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def modules(names: str) -> list[Path]:
    return [path for name in names.split() for path in PACKAGE.glob(f"{name}.py")]
