"""The state of unfinished runs, on disk."""

import time
from dataclasses import fields
from pathlib import Path
from zipfile import BadZipFile

import numba
import numpy as np

from dsgd_transient.atomic import atomic
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.runs import Block, Runs
from dsgd_transient.model.seeds import digest
from dsgd_transient.pipeline.case import Case
from dsgd_transient.pipeline.dependencies import checksum, dependencies

MIN_SECONDS = 2.0
MAX_SHARE = 0.02
"""Saving takes at most this share of the time."""
ARRAYS = [field.name for field in fields(Block) if field.name != "done"]


class Checkpoints:
    def __init__(self, case: Case, runs: Runs) -> None:
        self.runs = runs
        files = [checksum(path) for path in (*dependencies(case), *case.files)]
        versions = np.__version__, numba.__version__
        self.key = digest(case.model_dump(mode="json"), files, runs.kernel.fingerprint, versions)
        self.due = time.monotonic() + MIN_SECONDS

    def save(self, path: Path) -> None:
        began, blocks = time.monotonic(), self.runs.blocks
        arrays = {f"{name}{index}": getattr(block, name) for index, block in enumerate(blocks) for name in ARRAYS}
        with atomic(path) as file:
            np.savez(file, key=self.key, first=self.runs.numbers.start, done=[block.done for block in blocks], **arrays)
        self.due = time.monotonic() + max(MIN_SECONDS, (time.monotonic() - began) / MAX_SHARE)

    def save_if_due(self, path: Path) -> None:
        if time.monotonic() >= self.due:
            self.save(path)

    def restore(self, path: Path) -> None:
        """Take over the saved blocks that are further on, unless the file is damaged or has another key."""
        try:
            with np.load(path, allow_pickle=False) as saved:
                if saved["key"] != self.key:
                    return
                first = (int(saved["first"]) - self.runs.numbers.start) // LANES
                found = [
                    (block, int(done), [saved[f"{name}{index}"] for name in ARRAYS])
                    for index, (block, done) in enumerate(zip(self.runs.blocks[first:], saved["done"], strict=False))
                    if done > block.done
                ]
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
            return
        for block, done, arrays in found:
            block.done = done
            for name, array in zip(ARRAYS, arrays, strict=True):
                getattr(block, name)[:] = array
