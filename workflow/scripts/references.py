"""Measure the standard topologies beside one experiment's own networks."""

import json

from snakemake_job import job, snakemake

from dsgd_transient.pipeline.references import measured_references

measurer = job.measurer()

[experiment] = job.study.experiments
references = measured_references(job.study, experiment)
measurer.watch.check()
job.write(snakemake.output[0], json.dumps(references).encode())
