"""One launch of the workflow in one folder: its lock, and what it found when it began."""

import fcntl
import json
import secrets
import sys
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

from dsgd_transient.atomic import write_bytes
from dsgd_transient.pipeline.measuring import Measurer
from dsgd_transient.pipeline.outputs import STATE
from dsgd_transient.pipeline.provenance import Sources, files_in
from dsgd_transient.pipeline.study import Row
from dsgd_transient.seeds import digest

LAUNCH = f"{STATE}/launch.json"


@dataclass(frozen=True)
class Launch:
    """Jobs read this, so that an edit during a run can never mix old and new values in one table."""

    config: dict[str, Any]
    folder: str
    """Where the config's paths start."""
    sources: Sources
    python: str = sys.executable

    def save(self, path: Path) -> None:
        """The token makes the file differ from launch to launch, also by Snakemake's checksum."""
        write_bytes(path, json.dumps(asdict(self) | {"token": secrets.token_hex()}).encode())

    @classmethod
    def load(cls, path: Path) -> "Launch":
        saved = json.loads(path.read_bytes())
        return cls(saved["config"], saved["folder"], Sources(**saved["sources"]), saved["python"])


def fingerprint_of(rows: list[Row], measurer: Measurer) -> dict[str, Any]:
    """All that these cases depend on besides their settings. Code that cannot be hashed counts as new each time."""
    own_code = [measurer.own_code(row) for row in rows]
    return {
        "source and libraries": measurer.sources.computing,
        "files": [measurer.sources.files[str(path)] for path in files_in(row.case for row in rows)],
        "own code": f"unknown {secrets.token_hex()}" if None in own_code else digest(own_code) * any(own_code),
    }


@cache
def lock(root: Path) -> IO[str] | None:
    """Hold the folder until this process ends, however it ends. None if another run holds it."""
    (root / STATE).mkdir(parents=True, exist_ok=True)
    file = (root / STATE / "lock").open("w")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file
