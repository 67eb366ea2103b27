"""Print the benchmark's table. Name sections to run only those."""

import os
import sys
from importlib import import_module

SECTIONS = (
    "simulation",
    "exact",
    "approximate",
    "wide",
    "tuning",
    "design",
    "estimator",
    "readers",
    "data",
    "tables",
    "interfaces",
    "default",
)
"""Each is a module here with a function `rows`."""

if __name__ == "__main__":
    # Before NumPy loads: every comparison is on one core, unless its row says otherwise.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"There is no section {unknown.pop()}. Use {', '.join(SECTIONS)}")
    print("| Work | Ours | Against | Ratio | Peak MB |\n| --- | --- | --- | --- | --- |")
    for section in sys.argv[1:] or SECTIONS:
        print(f"| **{section}** | | | | |")
        for row in import_module(f"benchmarks.{section}").rows():
            print(row, flush=True)
