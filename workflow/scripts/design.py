"""Write the designs' table, their frames for the figure, and each one's matrix and new links."""

from snakemake_job import job, snakemake

from dsgd_transient.pipeline.design_files import design_files, design_frames
from dsgd_transient.report.formats import table_files

measurer = job.measurer()

frames = design_frames(measurer)
for path, frame in zip(snakemake.output.frames, frames, strict=True):
    job.write(path, frame.to_parquet())

files = table_files("designs", frames[0])
for row in job.study.designs.values():
    files |= design_files(measurer, row)
job.write_named(snakemake.output.files, files)
