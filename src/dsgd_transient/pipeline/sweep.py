"""Run a config in this process, by the functions that the workflow's jobs call."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from dsgd_transient.analysis.results import Results
from dsgd_transient.atomic import write_bytes
from dsgd_transient.pipeline.config import Written, as_given, read_configs
from dsgd_transient.pipeline.design_files import design_frames
from dsgd_transient.pipeline.measuring import Measurer, ledger_files
from dsgd_transient.pipeline.preview import Preview
from dsgd_transient.pipeline.provenance import Sources, installed_versions
from dsgd_transient.pipeline.publication import load_results
from dsgd_transient.pipeline.references import measured_references
from dsgd_transient.pipeline.store import STORE, Store
from dsgd_transient.pipeline.study import DESIGN_FRAMES, Study, ledger_frames
from dsgd_transient.progress import QUIET_SECONDS, Execution
from dsgd_transient.settings import validated


def sweep(
    config: dict[str, Any] | str | os.PathLike,
    threads: int | None = None,
    folder: str | os.PathLike | None = None,
    progress: bool = True,
) -> Results:
    """Measure every case of a config in this process, and return the tables. Nothing is drawn.

    Parameters
    ----------
    config : dict or path
        The keys of config.yaml. In a dictionary, a problem, a network or an algorithm may be any object that
        `transient_time` takes.
    threads : int, optional
        All cores by default.
    folder : path, optional
        Keep finished cases in its `results/`, where a later sweep or the workflow finds them.
    progress : bool
        Whether a long sweep shows its cost and a bar.

    Returns
    -------
    Results

    Examples
    --------
    >>> rings = {"topology": "ring", "sizes": [8, 16]}
    >>> experiment = {"name": "hard", "problem": {"kind": "quadratic"}, "engines": ["exact"], "networks": [rings]}
    >>> sweep({"experiments": [experiment]}).tables["transient_times"].transient_time.tolist()
    [1360.0, 51161.0]
    """
    execution = validated(Execution, {"threads": threads, "progress": progress})
    # An object is taken apart, since it may remember what a file held earlier.
    is_path = isinstance(config, str | os.PathLike)
    written = read_configs([Path(config)]) if is_path else Written(as_given(config), Path.cwd())  # type: ignore[arg-type]
    return results_of(Study(written.values, written.folder), execution, folder)


def results_of(study: Study, execution: Execution, folder: str | os.PathLike | None = None) -> Results:
    with threadpool_limits(1, user_api="blas"):  # The last digits depend on how many threads there are.
        if folder is not None:
            return measured(study, Path(folder).absolute(), execution)
        with TemporaryDirectory() as scratch:
            results = measured(study, Path(scratch), execution)
            curves = {row.curves: results.curves(row) for row in results.cases.itertuples()}
    return replace(results, curves_of=lambda row: curves[row.curves].copy())


def measured(study: Study, root: Path, execution: Execution) -> Results:
    measurer = Measurer(study, Sources.now(installed_versions(), study.files), Store(root / STORE))
    preview = Preview(measurer)
    unfinished = preview.unfinished()
    shown = execution.progress and sum(preview.cost(row).seconds for row in unfinished) > QUIET_SECONDS
    if shown:
        print(preview.text(unfinished), file=sys.stderr)
    for row in tqdm(study.rows, unit=" cases", disable=not shown, leave=False):
        write_bytes(root / row.curves, measurer.curves(row, execution.cores))
    references = {
        study.references_path(name): json.dumps(measured_references(study, name)).encode()
        for name in study.with_references
    }
    ledgers: dict[str, bytes] = {}
    for name in study.ledgers:
        ledgers |= dict(
            zip(ledger_frames(name), ledger_files(name, measurer.sources, measurer.store).values(), strict=True)
        )
    if study.designs:
        ledgers |= {
            path: frame.to_parquet() for path, frame in zip(DESIGN_FRAMES, design_frames(measurer), strict=True)
        }
    for path, content in (references | ledgers).items():
        write_bytes(root / path, content)
    return load_results(study, [row.curves for row in study.rows], list(references), ledgers, root)
