"""Write the workflow's outputs, and never lose a file in `figures/` that it did not write.

`generated.txt` lists the names in its folder that are the workflow's. It holds no checksum, so it is the same on every
machine and can be committed. The checksum of what each job last wrote is kept beside Snakemake's own records.
"""

import fcntl
import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dsgd_transient.atomic import write_bytes
from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.provenance import checksum

STATE = ".snakemake/dsgd"
REPLACED = "results/replaced"
DONE = "All outputs are written."
LIST = "generated.txt"
HEADING = "# dsgd-transient wrote these files, and replaces or removes them as the config changes."


@dataclass(frozen=True)
class Outputs:
    root: Path
    """The folder that holds `results/` and `figures/`."""

    def record(self, path: Path) -> Path:
        return self.root / STATE / "checksums" / path.relative_to(self.root)

    def altered(self, path: Path) -> bool:
        """Whether the file holds other bytes than a job here last wrote: damaged, edited, or from elsewhere."""
        record = self.record(path)
        return path.is_file() and not (record.exists() and record.read_bytes() == checksum(path).encode())

    def write(self, path: Path, content: bytes) -> None:
        if path.is_relative_to(self.root / "figures"):
            with self.listing(path.parent) as names:
                self.require_free([path])
                self.keep_edits(path, content)
                names.add(path.name)
        write_bytes(path, content)
        write_bytes(self.record(path), hashlib.sha256(content).hexdigest().encode())

    def require_free(self, paths: Collection[Path]) -> None:
        """Refuse to go on if a user's own file has one of these names."""
        lists = {folder: listed(folder) for folder in {path.parent for path in paths}}
        unlisted = (path for path in paths if path.name not in lists[path.parent])
        if foreign := sorted(path for path in unlisted if path.is_dir() or self.altered(path)):
            raise in_the_way(foreign)

    def keep_edits(self, path: Path, replacement: bytes = b"") -> None:
        """An altered file may be an older output, or it may hold somebody's edits."""
        if self.altered(path) and path.read_bytes() != replacement:
            write_bytes(self.root / REPLACED / checksum(path)[:12] / path.name, path.read_bytes())

    def stale(self, folder: Path, wanted: Collection[str]) -> list[Path]:
        """The workflow's files that the config no longer calls for."""
        return [folder / name for name in listed(folder) - set(wanted)]

    def remove_stale(self, folder: Path, wanted: Collection[str]) -> None:
        with self.listing(folder) as names:
            for path in self.stale(folder, wanted):
                self.keep_edits(path)
                path.unlink()
            names.intersection_update(wanted)
            names.update(name for name in wanted if (folder / name).is_file() and not self.altered(folder / name))

    @contextmanager
    def listing(self, folder: Path) -> Iterator[set[str]]:
        """The names in `generated.txt`, to be changed by one job at a time."""
        (self.root / STATE).mkdir(parents=True, exist_ok=True)
        with (self.root / STATE / "list.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            names = listed(folder, absent_too=True)
            yield names
            write_bytes(folder / LIST, "".join(f"{line}\n" for line in [HEADING, *sorted(names)]).encode())


def succeeded(log: Path) -> bool:
    """Snakemake deletes a job's log before it starts the job, so this is true of the last attempt."""
    return log.is_file() and log.read_bytes().endswith(f"{DONE}\n".encode())


def listed(folder: Path, absent_too: bool = False) -> set[str]:
    if not (folder / LIST).exists():
        return set()
    heading, *names = (folder / LIST).read_text(errors="replace").splitlines() or [""]
    if heading != HEADING:
        raise in_the_way([folder / LIST])
    return set(names) if absent_too else set(names) & {path.name for path in folder.iterdir() if path.is_file()}


def in_the_way(paths: Iterable[Path]) -> InputError:
    names = list(map(str, paths))
    return InputError(
        f"the workflow did not write {', '.join(names)}, and will not overwrite {'them' if names[1:] else 'it'}. "
        "Rename or move what is yours, or run in another folder with --directory"
    )
