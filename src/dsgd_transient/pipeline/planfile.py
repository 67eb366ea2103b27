"""The plan on disk. Jobs read it, and an unchanged config is not planned twice."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from dsgd_transient.atomic import write_bytes
from dsgd_transient.model.seeds import digest
from dsgd_transient.pipeline.configfile import Written
from dsgd_transient.pipeline.plan import PLAN_PATH, Plan
from dsgd_transient.pipeline.receipts import checksum

PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Saved:
    origin: str
    """A hash of the config, the package and the libraries."""
    plan: Plan


ADAPTER = TypeAdapter(Saved)


def read_saved(root: Path) -> Saved:
    return ADAPTER.validate_json((root / PLAN_PATH).read_bytes())


def save(saved: Saved, root: Path) -> None:
    write_bytes(root / PLAN_PATH, ADAPTER.dump_json(saved))


def planned(written: Written, versions: dict[str, str], root: Path) -> Saved:
    """The saved plan if it still holds, or else a new one."""
    files = sorted(path for path in PACKAGE.rglob("*.*") if "__pycache__" not in path.parts)
    code = {str(path): checksum(path) for path in files}
    origin = digest(json.dumps(written.values, default=str), str(written.folder), versions, code)
    try:
        earlier = read_saved(root)
    except (FileNotFoundError, ValidationError):
        earlier = None
    if earlier and earlier.origin == origin:
        users = {path: planned for path, planned in earlier.plan.checksums.items() if path not in code}
        # A user's own code may read anything, so only running it tells whether it still does the same.
        if not earlier.plan.runs_own_code and all(checksum(path) == users[path] for path in users):
            return earlier

    from dsgd_transient.pipeline.contents import as_given
    from dsgd_transient.pipeline.planning.planner import make_plan

    plan = make_plan(written, versions, earlier.plan.costs if earlier else {})
    plan.cases = {name: replace(case, settings=as_given(case.settings)) for name, case in plan.cases.items()}
    return Saved(origin, plan)
