"""Derive the tables that the outputs name from the table of cases."""

import json
from pathlib import Path

from snakemake_job import job, snakemake

from dsgd_transient.analysis.tables import TABLES
from dsgd_transient.pipeline.publication import frames_of

cases, references = frames_of(json.loads(Path(snakemake.input.cases).read_bytes()))
job.write_tables(snakemake.output, lambda name: TABLES[name].of(cases, references))
