"""The whole default DAG, in wall time."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.interfaces import ROOT, snakemake
from benchmarks.timing import Row


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, cache, config = Path(name), Path(name, "kernels"), ROOT / "config.yaml"
        yield Row("the default DAG from nothing, on 2 cores", f"{snakemake(config, folder, cache):.0f} s")
        took = min(snakemake(config, folder, cache) for _ in range(3))
        yield Row("the default DAG with nothing to do", f"{took:.1f} s")
