"""Curves on disk: Parquet, with the settings and the result where `pandas.read_parquet(path).attrs` finds them."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dsgd_transient.errors import InputError
from dsgd_transient.model.curves import Curves

FORMAT_VERSION = 1
KEY = b"PANDAS_ATTRS"


def curves_file(curves: Curves, **attributes: Any) -> bytes:
    # pa.array would import pandas, which doubles the cost of a short job.
    columns = {
        name: pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values)])
        for name, values in curves.columns().items()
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
