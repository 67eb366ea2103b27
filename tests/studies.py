"""Small experiments, and the workflow's steps in this process, without the seconds that Snakemake takes to start."""

from pathlib import Path

import dsgd_transient as dt
from dsgd_transient.pipeline.measuring import Measurer
from dsgd_transient.pipeline.preview import Preview
from dsgd_transient.pipeline.provenance import Sources, installed_versions
from dsgd_transient.pipeline.store import STORE, Store
from dsgd_transient.pipeline.study import Study
from dsgd_transient.report.formats import csv

VERSIONS = installed_versions()
EXACT = {
    "name": "a",
    "problem": {"kind": "quadratic"},
    "engines": ["exact"],
    "networks": [{"topology": "ring", "sizes": [6, 8]}],
}
SIMULATED = EXACT | {"engines": ["simulation"], "runs": 40}
RING_OF_10 = "".join(f"{agent},{(agent + 1) % 10}\n" for agent in range(10))


def study_of(*experiments, folder=Path(), **top):
    return Study({"experiments": list(experiments), **top}, folder)


def measurer_of(*experiments, folder=Path("nowhere"), **top):
    study = study_of(*experiments, folder=folder, **top)
    return Measurer(study, Sources.now(VERSIONS, study.files), Store(folder / STORE))


def preview_of(*experiments, **options):
    return Preview(measurer_of(*experiments, **options))


def run(folder, *experiments):
    """The tables of a sweep in this folder, as the workflow would write them."""
    tables = dt.sweep({"experiments": list(experiments)}, threads=1, folder=folder).tables
    return {f"{name}.csv": csv(table) for name, table in tables.items()}


def times(folder, *experiments):
    return dt.sweep({"experiments": list(experiments)}, threads=1, folder=folder).cases.transient_time.tolist()
