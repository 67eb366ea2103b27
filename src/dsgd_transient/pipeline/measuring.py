"""Measure a study's cases and ledgers, building on whatever the store holds."""

import json
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from dsgd_transient.claims.catalogue import LEDGERS
from dsgd_transient.engines.catalogue import AUTO
from dsgd_transient.engines.choice import chosen_engine
from dsgd_transient.engines.measure import gather
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.sizes import expected_runs
from dsgd_transient.errors import located
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.columns import comparison_columns, result_columns
from dsgd_transient.pipeline.designs import StoredDesign, design_of
from dsgd_transient.pipeline.provenance import OWN_CODE, ChangedError, Keys, Sources, Watch, as_json, own_code
from dsgd_transient.pipeline.store import Store, curves_file
from dsgd_transient.pipeline.study import Row, Study
from dsgd_transient.seeds import digest
from dsgd_transient.theory.closed_form import predicted
from dsgd_transient.trials.trial import Trial
from dsgd_transient.tuning.answer import answer
from dsgd_transient.tuning.outcome import Outcome, outcome, side_by_side
from dsgd_transient.tuning.search import Method

Progress = Callable[[int], None]


class Measurer:
    """It files its work under the `sources`, and stops if one of them is written to."""

    def __init__(self, study: Study, sources: Sources, store: Store) -> None:
        self.study, self.sources, self.store, self.watch = study, sources, store, Watch(study.files)
        self.own_code, self.keys = cache(self.own_code_of), cache(self.keys_of)
        self.design = cache(self.design_for)
        self.centralized: dict[tuple[str, str, int, str], Outcome] = {}

    def own_code_of(self, row: Row) -> str | None:
        with located(str(row)):
            case = row.case
            return own_code(case, case.outline(self.study.networks.of(case))) if case.runs_own_code else ""

    def keys_of(self, row: Row) -> Keys | None:
        return self.sources.keys(row.case, self.own_code(row))

    def finished(self, row: Row) -> bool:
        keys = self.keys(row)
        return keys is not None and keys.case in self.store

    def curves(self, row: Row, threads: int = 1, progress: Progress = lambda step: None) -> bytes:
        """The case's Parquet file: its curves, with its K_T."""
        case, keys = row.case, self.keys(row)
        if keys and (stored := self.store.get(keys.case)):
            return stored
        with located(str(row)):
            trial = self.trial(row)
            workspace = Workspace(threads, progress, keys and self.store.runs(keys.runs))
            curves, result = (self.compared if case.compares else self.timed)(row, trial, workspace)
            self.watch.check()
        file = curves_file(curves, settings=settings_of(case), result=result, versions=self.sources.versions)
        if keys:
            self.store.put(keys.case, file)
        return file

    def timed(self, row: Row, trial: Trial, workspace: Workspace) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """The curves and the columns of a case whose answer is K_T."""
        case = row.case
        result = answer(chosen_engine(case.engine, trial, case.goal), trial, case.goal, workspace, case.engine == AUTO)
        answered, prediction = case.but(engine=result.kind.name), predicted(trial, case.threshold)
        columns = result_columns(answered, result.trial, result.found.estimate, prediction)
        if case.network.design:
            columns["note"] = f"{columns['note']} {self.design(row).note}".strip()
        return result.columns, columns | {"runs": result.found.curves.runs * result.kind.sampled}

    def compared(self, row: Row, trial: Trial, workspace: Workspace) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """The same for a case with a budget or a target. The algorithms of one setting share centralized SGD."""
        case = row.case.but(engine=chosen_engine(row.case.engine, trial, row.case.goal, row.case).name)
        method = Method.of(case.kind, trial, case.runs, workspace)
        setting = row.label.variant, row.label.topology, row.n, case.engine
        if setting not in self.centralized:
            self.centralized[setting] = outcome(method.sgd().with_step(case.step), case, case.goal)
        own, sgd = outcome(method, case, case.goal), self.centralized[setting]
        return side_by_side(own, sgd), comparison_columns(case, own, sgd) | {"runs": method.runs * case.kind.sampled}

    def head_start(self, row: Row, part: int, parts: int, threads: int, progress: Progress) -> range:
        """Simulate one share of a case's runs into the store, and return their numbers.

        They go on until they establish a crossing of their own. The whole case later extends any that fall short.
        """
        case, keys = row.case, self.keys(row)
        if keys is None or self.finished(row) or case.compares or case.tuned:
            return range(0)
        with located(str(row)):
            trial = self.trial(row)
            runs = expected_runs(trial, case.goal) * chosen_engine(case.engine, trial, case.goal).sampled
            size = LANES * math.ceil(runs / parts / LANES)
            if numbers := range(runs)[part * size : (part + 1) * size]:
                workspace = Workspace(threads, progress, self.store.runs(keys.runs))
                gather(case.kind.load(), trial, case.goal, workspace, numbers)
        return numbers

    def trial(self, row: Row) -> Trial:
        """It is checked against its key before any of its runs reaches the store."""
        try:
            trial = row.case.trial(self.study.networks.of(row.case))
        finally:
            self.watch.check()  # A file that was changed also explains any error.
        if own_code(row.case, trial) != self.own_code(row):
            raise ChangedError(OWN_CODE)
        if row.case.network.design:
            return row.case.trial(self.design(row).network(self.study.networks.of(row.case)))
        return trial

    def design_for(self, row: Row) -> StoredDesign:
        """The rows that differ only in their engine share it."""
        case, keys = row.case, self.keys(row)
        key = keys and digest(keys.runs, "design", case.threshold, case.compares)
        if key and (stored := self.store.get(key)):
            return StoredDesign(**json.loads(stored))
        design = design_of(case, self.study.networks.of(case))
        self.watch.check()
        if key:
            self.store.put(key, design.encoded())
        return design


def ledger_keys(ledger: str, sources: Sources) -> dict[str, str]:
    return {frame: f"{frame}-{sources.computing}" for frame in LEDGERS[ledger].frames}


def ledger_files(ledger: str, sources: Sources, store: Store) -> dict[str, bytes]:
    """Each of a ledger's frames, as a Parquet file."""
    keys, watch = ledger_keys(ledger, sources), Watch([])
    files = {frame: stored for frame, key in keys.items() if (stored := store.get(key))}
    if len(files) < len(keys):
        files = {frame: table.to_parquet() for frame, table in LEDGERS[ledger].compute().items()}
        watch.check()
        for frame, key in keys.items():
            store.put(key, files[frame])
    return {frame: files[frame] for frame in keys}


def settings_of(case: Case) -> dict:
    """As format 1 has them: an algorithm without constants is its name."""
    plain = case.algorithm.model_fields_set == {"name"}
    return as_json(case, str) | ({"algorithm": case.algorithm.name} if plain else {})
