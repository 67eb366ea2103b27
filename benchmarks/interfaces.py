"""Wall time through the Python API and through Snakemake, with and without compiled kernels on disk."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row, seconds

ROOT = Path(__file__).parents[1]


def call(*arguments: object, cache: Path) -> float:
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}

    def run() -> None:
        subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True)

    return seconds(run, clock=time.perf_counter)


def snakemake(config: Path, out: Path, cache: Path, *options: object, cores: int = 2) -> float:
    return call("-m", "snakemake", *options, "--configfile", config, "--directory", out, "--cores", cores, cache=cache)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, cache = Path(name), Path(name, "kernels")
        program = "import dsgd_transient as dt; dt.transient_time(dt.Ridge(), dt.network('ring', 10), runs=200)"
        for state in ("cold", "warm"):
            took = call("-c", program, cache=folder / "python")
            yield Row(f"Python, from import to the simulated K_T of ridge on a ring of 10, {state}", f"{took:.1f} s")

        starter = ROOT / "src/dsgd_transient/starter.yaml"
        for state in ("cold", "warm"):
            yield Row(f"the starter config, {state}", f"{snakemake(starter, folder / state, cache):.1f} s")

        def tables_of(name: str, cores: int = 2, **experiment: object) -> float:
            (config := folder / "config.yaml").write_text(json.dumps({"experiments": [{"name": name, **experiment}]}))
            return snakemake(config, folder / name, cache, "figures/transient_times.csv", cores=cores)

        rings = [{"topology": "ring", "sizes": list(range(3, 203))}]
        took = tables_of("many", problem={"kind": "quadratic"}, engines=["exact"], networks=rings)
        yield Row("the tables of 200 small exact cases", f"{took:.1f} s")

        large = {"problem": {"kind": "quadratic"}, "runs": 200, "networks": [{"topology": "ring", "sizes": [4, 26]}]}
        one, two = (tables_of(f"large{cores}", cores, **large) for cores in (1, 2))
        yield Row("a simulated ring of 26, 2 cores against 1", f"{two:.0f} s", f"{one:.0f} s", one / two)
        again = tables_of("large2", threshold=3, **large)
        yield Row("the same with a new threshold, against from nothing", f"{again:.1f} s", f"{two:.0f} s", two / again)
