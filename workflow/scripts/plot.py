"""Draw one figure, as PNG and PDF."""

from snakemake_job import job, snakemake

from dsgd_transient.pipeline.publication import load_results
from dsgd_transient.plots.catalogue import PlannedFigure
from dsgd_transient.plots.render import figure_files

results = load_results(job.study, snakemake.input.curves, snakemake.input.references, snakemake.input.ledgers)
figure = PlannedFigure(**snakemake.params.figure)
job.write_named(snakemake.output, figure_files(figure, results, job.study.config.figures))
