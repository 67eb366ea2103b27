"""What a task is done with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dsgd_transient.errors import InputError
from dsgd_transient.pipeline.plan import Plan
from dsgd_transient.pipeline.receipts import checksum

if TYPE_CHECKING:
    from dsgd_transient.networks.network import Network
    from dsgd_transient.pipeline.case import Case


class ChangedError(InputError):
    """What a job read is no longer what the plan was made from."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} has changed since this run began, so nothing was computed from it. Run again")


class Watch:
    """Makes sure that files hold the planned bytes for as long as a job may read them."""

    def __init__(self, checksums: dict[str, str]) -> None:
        self.stamps = {path: stamp(path) for path in checksums}
        for path, planned in checksums.items():
            if checksum(path) != planned:
                raise ChangedError(path)

    def check(self) -> None:
        for path, first in self.stamps.items():
            if stamp(path) != first:
                raise ChangedError(path)


def stamp(path: str) -> tuple[int, ...] | None:
    """It changes with every write, even one that is undone again."""
    status = Path(path).stat() if Path(path).exists() else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class RecentNetworks:
    """Consecutive cases often share a network, and with it a spectrum."""

    KEPT = 64
    MAX_ENTRIES = 3e7
    """Of their dense matrices, together."""

    def __init__(self) -> None:
        self.kept: dict[tuple[str, int], Network] = {}

    def of(self, case: "Case") -> "Network":
        key = case.network.model_dump_json(), case.seed
        found = self.kept.pop(key) if key in self.kept else case.network.build(case.seed)
        self.kept[key] = found
        while len(self.kept) > self.KEPT or (len(self.kept) > 1 and self.entries() > self.MAX_ENTRIES):
            del self.kept[next(iter(self.kept))]
        return found

    def entries(self) -> int:
        return sum(network.n**2 for network in self.kept.values() if not network.mixing.circulant)


@dataclass(frozen=True)
class Context:
    plan: Plan
    root: Path
    """The folder that holds `results/`."""
    watch: Watch = field(default_factory=lambda: Watch({}))
    threads: int = 1
    progress: Callable[[int], None] = lambda step: None
    networks: RecentNetworks = field(default_factory=RecentNetworks)
    problems: dict[str, Any] = field(default_factory=dict)
    """The last one, which holds its data once it has read them."""

    def case(self, name: str) -> "Case":
        from dsgd_transient.pipeline.case import Case

        case = Case(**self.plan.cases[name].settings)
        key = self.plan.cases[name].problem
        if key not in self.problems:
            self.problems.clear()
        return case.but(problem=self.problems.setdefault(key, case.problem))
