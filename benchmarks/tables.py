"""Deriving and writing every table and the report, on made-up cases."""

from collections.abc import Iterator

from benchmarks.timing import Row, seconds
from dsgd_transient.analysis.results import Results
from dsgd_transient.report.formats import table_files
from dsgd_transient.report.page import Provenance, Report
from tests.made_up import cases, together


def rows() -> Iterator[Row]:
    variant = together(cases(), cases(engine="simulation")).assign(varied="seed", ranked=True)
    for seeds in (10, 200):
        table = together(
            *(variant.assign(experiment=f"e {seed}", setting=str(seed), level=seed) for seed in range(seeds))
        )
        yield Row(
            f"Every table and the report, for {len(table):,} cases", f"{seconds(lambda t=table: publish(t)):.1f} s"
        )


def publish(table) -> None:
    results = Results(table)
    for name, derived in results.tables.items():
        table_files(name, derived)
    Report(results, [], Provenance(0, "", {}, "")).html()
