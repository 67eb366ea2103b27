"""Finished work, by content: the one thing that the library keeps and Snakemake does not know about.

Snakemake deletes a job's outputs before it starts, and reruns the whole job when anything changes. The store makes
that rerun cheap: after a kill, with more runs or steps, or with one more case in the batch.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from dsgd_transient.atomic import write_bytes

STORE = "results/store"


@dataclass(frozen=True)
class Store:
    folder: Path

    def runs(self, key: str) -> Path:
        """The folder in which a simulation saves each run's curve and state."""
        return self.folder / "runs" / key

    def __contains__(self, key: str) -> bool:
        return (self.folder / "finished" / key).exists()

    def get(self, key: str) -> bytes | None:
        """None if it is missing, or no longer fits the checksum that stands before it."""
        saved = (self.folder / "finished" / key).read_bytes() if key in self else b""
        return saved[32:] if saved[:32] == hashlib.sha256(saved[32:]).digest() else None

    def put(self, key: str, content: bytes) -> None:
        write_bytes(self.folder / "finished" / key, hashlib.sha256(content).digest() + content)
