"""Publish files in `figures/`, and never lose one that the workflow did not write.

`figures/generated.txt` lists the names that are the workflow's. It holds no checksum, so it is the same on every
machine and can be committed. Checksums of all that was ever published here are kept in `results/`.
"""

import fcntl
import hashlib
import re
from collections.abc import Collection
from pathlib import Path

from dsgd_transient.atomic import write_bytes
from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.plan import MADE, RESULTS

REPLACED = RESULTS / "replaced"
LIST = "generated.txt"
HEADING = "# dsgd-transient wrote these files, and replaces or removes them as the config changes."
FIRST_RELEASE = re.compile(
    r"(transient_times|fits|joint_fits|headline|orders|setups|agreement|prediction|sensitivity|topologies|claims)\.csv"
    r"|(networks|errors_\w+|rates|law|scaling_\w+|agreement|prediction|sensitivity|algorithms|topologies|bounds)\.pdf"
)


class Figures:
    """The folder `figures/`, as it is when this object is made."""

    def __init__(self, root: Path) -> None:
        self.root, self.folder, self.history_path = root, root / "figures", root / RESULTS / "published.txt"
        self.present = {path.name for path in self.folder.glob("*")}
        self.history = set(self.history_path.read_text().splitlines()) if self.history_path.exists() else set()
        self.ever_published = {line.partition(" ")[2] for line in self.history}
        self.listed = self.read_list() if LIST in self.present else first_release_files(self.folder, self.present)

    def read_list(self) -> set[str]:
        lines = (self.folder / LIST).read_text(errors="replace").splitlines()
        if lines[:1] != [HEADING]:
            raise in_the_way([LIST])
        return set(lines) & self.present

    def record(self, name: str, path: Path) -> str:
        return f"{hashlib.sha256(path.read_bytes()).hexdigest()} {name}"

    def known(self, name: str) -> bool:
        """Whether this folder's workflow published these very bytes."""
        return name in self.ever_published and self.record(name, self.folder / name) in self.history

    def ours(self, name: str) -> bool:
        """A listed file with unknown bytes may be from another machine or commit. Then it opens as ours does."""
        path, made = self.folder / name, self.root / MADE / name
        if not path.is_file():
            return False
        if self.known(name):
            return True
        comparable = path.suffix in (".csv", ".png", ".pdf") and made.exists()
        return name in self.listed and not (comparable and path.read_bytes()[:4] != made.read_bytes()[:4])

    def require_free(self, names: Collection[str]) -> None:
        if foreign := sorted(name for name in self.present & set(names) if not self.ours(name)):
            raise in_the_way(foreign)

    def stale(self, planned: Collection[str]) -> list[str]:
        return [name for name in self.present - set(planned) if self.ours(name)]

    def current(self, names: Collection[str]) -> bool:
        def same(name: str) -> bool:
            made = self.root / MADE / name
            return made.exists() and made.read_bytes() == (self.folder / name).read_bytes()

        return LIST in self.present and all(name in self.listed and same(name) for name in names)

    def publish(self, names: Collection[str], planned: Collection[str]) -> None:
        """Each step leaves a folder that the next run understands, whenever this one is killed."""
        self.require_free(names)
        stale = self.stale(planned)
        unknown = [name for name in [*names, *stale] if name in self.present and not self.known(name)]
        for name in unknown:
            if not self.current([name]):
                self.keep_copy(name)
        records = {self.record(name, self.root / MADE / name) for name in names}
        write_bytes(self.history_path, lines_of(self.history | records))
        for name in stale:
            (self.folder / name).unlink()
        write_bytes(self.folder / LIST, lines_of({HEADING, *names, *(self.listed & set(planned))}))
        for name in names:
            write_bytes(self.folder / name, (self.root / MADE / name).read_bytes())

    def keep_copy(self, name: str) -> None:
        """It may be an older output, or it may hold somebody's edits."""
        copy = self.root / REPLACED / self.record(name, self.folder / name)[:12] / name
        write_bytes(copy, (self.folder / name).read_bytes())


def lines_of(lines: set[str]) -> bytes:
    return "".join(f"{line}\n" for line in sorted(lines)).encode()


def in_the_way(names: list[str]) -> InputError:
    paths = ", ".join(f"figures/{name}" for name in names)
    return InputError(
        f"the workflow did not write {paths}, and will not overwrite {'it' if len(names) == 1 else 'them'}. "
        "Rename or move what is yours, or run in another folder with --directory"
    )


def first_release_files(folder: Path, present: set[str]) -> set[str]:
    """Release 0.1 kept no list. It wrote each table in three forms, and each figure as a PNG and an undated PDF."""
    times = folder / "transient_times.csv"
    if not (times.is_file() and times.read_bytes().startswith(b"experiment,algorithm,engine,topology,weights,n,gap,")):
        return set()
    found = set()
    for path in map(folder.joinpath, filter(FIRST_RELEASE.fullmatch, present)):
        suffixes = (".csv", ".md", ".tex") if path.suffix == ".csv" else (".pdf", ".png")
        forms = {path.stem + suffix for suffix in suffixes}
        if forms <= present and b"/CreationDate" not in path.read_bytes():
            found |= forms
    return found | ({"report.html", "findings.md"} & present if "law.png" in found else set())


def publish(names: Collection[str], planned: Collection[str], root: Path) -> None:
    """One job at a time, since they all rewrite the list."""
    with (root / RESULTS / "published.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        Figures(root).publish(names, planned)
