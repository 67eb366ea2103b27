"""Write the report, and remove the files that the config no longer calls for."""

from importlib.metadata import version
from pathlib import Path

from snakemake_job import job, snakemake

from dsgd_transient.pipeline.provenance import commit
from dsgd_transient.pipeline.publication import FINDINGS, PAGE, VERDICT, Publication, load_results
from dsgd_transient.report.extensions import extensions_of
from dsgd_transient.report.page import Provenance, Report

study, folder = job.study, Path(snakemake.output[0]).parent
publication = Publication(study, str(folder), list(study.experiments), study.ledgers)

results = load_results(study, snakemake.input.curves, snakemake.input.references, snakemake.input.ledgers)
figures = [(figure, (folder / f"{name}.png").read_bytes()) for name, figure in publication.figures.items()]
versions = {name: version(name) for name in ("dsgd-transient", "snakemake")} | job.launch.sources.versions
provenance = Provenance(study.config.seed, publication.config_text, versions, commit())
report = Report(results, figures, provenance, extensions_of(publication.digests))

texts = {PAGE: report.html(), VERDICT: report.verdict_markdown(), FINDINGS: report.findings_markdown()}
job.write_named(snakemake.output, {name: text.encode() for name, text in texts.items()})
job.outputs.remove_stale(folder, [Path(path).name for path in publication.files])
