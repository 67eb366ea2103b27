"""Runs on disk: each one's curve so far, and the state from which it goes on.

A file holds some blocks of runs. Runs are deterministic, so jobs can share a folder without a lock: whoever has taken
a block furthest is right about it.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from dsgd_transient.atomic import atomic

NAME = re.compile(r"runs_(\d+)_(\d+)_step_(\d+)\.npz")


@dataclass(frozen=True)
class SavedBlock:
    done: int
    arrays: dict[str, np.ndarray]
    """The block's fields. `errors` ends at the last step that was recorded."""


Blocks = dict[int, SavedBlock]
"""By the number of the block's first run."""


def save(folder: Path, blocks: Blocks) -> None:
    """Write the blocks, and remove the files that they make redundant."""
    first, last, done = min(blocks), max(blocks), [block.done for block in blocks.values()]
    arrays = {f"{run} {name}": array for run, block in blocks.items() for name, array in block.arrays.items()}
    path = folder / f"runs_{first}_{last}_step_{max(done)}.npz"
    with atomic(path) as file:
        np.savez(file, runs=list(blocks), done=done, **arrays)  # type: ignore[arg-type]
    for other in files(folder, range(first, last + 1)):
        if other != path and is_redundant(other, blocks):
            other.unlink(missing_ok=True)


def load(folder: Path, numbers: range) -> Blocks:
    """The furthest saved state of each of these runs. A damaged file counts as missing."""
    blocks: Blocks = {}
    for path in files(folder, numbers):
        with suppress(FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError), np.load(path) as saved:
            names = {key.split()[1] for key in saved if " " in key}
            for run, done in progress(saved).items():
                if run in numbers and (run not in blocks or done > blocks[run].done):
                    blocks[run] = SavedBlock(done, {name: saved[f"{run} {name}"] for name in names})
    return blocks


def files(folder: Path, numbers: range) -> list[Path]:
    matches = filter(None, (NAME.fullmatch(path.name) for path in folder.glob("runs_*")))
    return [folder / match[0] for match in matches if int(match[1]) < numbers.stop and int(match[2]) >= numbers.start]


def progress(saved: np.lib.npyio.NpzFile) -> dict[int, int]:
    return dict(zip(saved["runs"].tolist(), saved["done"].tolist(), strict=True))


def is_redundant(path: Path, blocks: Blocks) -> bool:
    with suppress(FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError), np.load(path) as saved:
        return all(run in blocks and blocks[run].done >= done for run, done in progress(saved).items())
    return True
