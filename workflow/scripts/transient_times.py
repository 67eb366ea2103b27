"""Gather every case's result into the table of cases."""

import json

from snakemake_job import job, snakemake

from dsgd_transient.analysis.tables import TABLES
from dsgd_transient.pipeline.publication import frames_of, gathered

records = gathered(job.study, snakemake.input.curves, snakemake.input.references)
job.write(snakemake.output.cases, json.dumps(records).encode())

cases, references = frames_of(records)
job.write_tables(snakemake.output.tables, lambda name: TABLES[name].of(cases, references))
