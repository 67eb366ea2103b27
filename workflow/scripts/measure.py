"""Measure a batch of cases. One that fails does not hold up the others, whose results wait in the store."""

import sys
import time

from snakemake_job import job, snakemake

from dsgd_transient.pipeline.provenance import ChangedError

measurer = job.measurer()

failed = False
for row, path in zip(job.study.rows, snakemake.output, strict=True):
    began = time.monotonic()
    try:
        job.write(path, measurer.curves(row, snakemake.threads, job.progress(row)))
        job.log(f"{row}: took {time.monotonic() - began:.2f} s")
    except Exception as error:
        job.complain(error, row)
        failed = True
        if isinstance(error, OSError | ChangedError):
            break
sys.exit(failed)
