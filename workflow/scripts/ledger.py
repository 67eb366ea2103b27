"""Compute a ledger's frames, and write its tables."""

import io

import pandas as pd
from snakemake_job import job, snakemake

from dsgd_transient.pipeline.measuring import ledger_files

job.require_sources([])

frames = ledger_files(snakemake.params.ledger, job.launch.sources, job.store)
for path, content in zip(snakemake.output.frames, frames.values(), strict=True):
    job.write(path, content)
job.write_tables(snakemake.output.tables, lambda name: pd.read_parquet(io.BytesIO(frames[name])))
