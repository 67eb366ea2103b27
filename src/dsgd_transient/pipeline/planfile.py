"""The plan, kept on disk, so that an unchanged config is not checked again by every call and every cluster job."""

import json
from pathlib import Path
from typing import Any

from dsgd_transient.atomic import write_text
from dsgd_transient.model.seeds import digest

PLANS = Path(".snakemake/plans")


def load_plan(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return the plan of `config`, whose relative paths start from `folder`. Its `path` is where jobs can read it."""
    code = stamps(sorted(Path(__file__).parents[1].rglob("*.py")))
    path = PLANS / f"{digest(json.dumps(config, default=str), str(folder), code)}.json"
    if path.exists():
        plan = read_plan(path)
        if plan["stamps"] == stamps(plan["files"]):
            return plan

    from dsgd_transient.pipeline.plan import make_plan

    plan = make_plan(config, folder)
    write_text(path, json.dumps(plan | {"path": str(path), "stamps": stamps(plan["files"])}))
    return read_plan(path)


def read_plan(path: Path | str) -> dict[str, Any]:
    return json.loads(Path(path).read_bytes())


def stamps(files: list[Any]) -> list[str]:
    statuses = (path.stat() for path in map(Path, files) if path.exists())
    return [f"{status.st_mtime_ns} {status.st_size}" for status in statuses]
