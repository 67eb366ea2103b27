"""Curves on disk, and the store of finished work by content: the one thing that Snakemake does not know about.

Snakemake deletes a job's outputs before it starts, and reruns the whole job when anything changes. The store makes
that rerun cheap: after a kill, with more runs or steps, or with one more case in the batch. Curves are Parquet, with
the settings and the result where `pandas.read_parquet(path).attrs` finds them.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dsgd_transient.atomic import write_bytes
from dsgd_transient.errors import InputError

STORE = "results/store"

FORMAT_VERSION = 1
KEY = b"PANDAS_ATTRS"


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


def curves_file(curves: dict[str, np.ndarray], **attributes: Any) -> bytes:
    # pa.array would import pandas, which doubles the cost of a short job.
    columns = {
        name: pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values)])
        for name, values in curves.items()
    }
    metadata = {KEY: json.dumps({"format_version": FORMAT_VERSION, **attributes})}
    file = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_arrays(list(columns.values()), list(columns), metadata=metadata), file)
    return file.getvalue().to_pybytes()


def load_result(path: Path) -> dict[str, Any]:
    with pq.ParquetFile(path) as file:
        attributes = json.loads(file.metadata.metadata[KEY])
    if attributes["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade dsgd-transient")
    return attributes["result"]
