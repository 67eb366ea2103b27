"""Simulate one share of each case's runs into the store, and list which they are."""

from snakemake_job import job, snakemake

measurer = job.measurer()

part, parts = int(snakemake.wildcards.part) - 1, int(snakemake.wildcards.parts)
lines = []
for row in job.study.rows:
    if runs := measurer.head_start(row, part, parts, snakemake.threads, job.progress(row)):
        lines.append(f"{row}: runs {runs[0]} to {runs[-1]}\n")
job.write(snakemake.output[0], "".join(lines).encode())
