"""What a result depends on besides its settings: the package's source, the libraries, and the user's files and code.

Each counts by its content. Paths and modification times play no part.
"""

import hashlib
import json
import platform
import re
import secrets
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import BaseModel

from dsgd_transient.errors import InputError
from dsgd_transient.fingerprint import fingerprint
from dsgd_transient.networks.network import Network
from dsgd_transient.pipeline.case import Case, is_builtin
from dsgd_transient.seeds import digest
from dsgd_transient.trials.trial import Trial

PACKAGE = Path(__file__).parents[1]
DRAWING_FOLDERS = ("plots", "report")
"""All the package's other source can change a number."""
OWN_CODE = "What your own code returns (through a file that it reads, or draws other than rng's)"

DRAWING_LIBRARIES = ("matplotlib", "seaborn")
LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "networkx", "igraph", "pandas", "scikit-learn", *DRAWING_LIBRARIES)
NOT_FOR_JOBS = ("-e", "snake", "pytest", "ruff", "mypy", "import-linter")


class ChangedError(InputError):
    def __init__(self, what: object) -> None:
        super().__init__(f"{what} has changed since this run began, so nothing was computed from it. Run again")


class Keys(NamedTuple):
    """The names under which the store keeps a case's work."""

    runs: str
    """From all that changes a run's curve, and so not from the goal."""
    case: str


@dataclass
class Sources:
    """Their hashes, as they were when a run began."""

    versions: dict[str, str]
    computing: str
    """Of the source and the libraries that can change a number."""
    drawing: str
    """Of all the source and all the libraries."""
    files: dict[str, str] = field(default_factory=dict)
    """Of the user's files, by path."""

    @classmethod
    def now(cls, versions: dict[str, str], files: Iterable[Path] = (), package: Path = PACKAGE) -> "Sources":
        source = {path.relative_to(package).as_posix(): checksum(path) for path in source_files(package)}
        computing = {name: hashed for name, hashed in source.items() if name.split("/")[0] not in DRAWING_FOLDERS}
        numeric = {name: version for name, version in versions.items() if name not in DRAWING_LIBRARIES}
        checksums = {str(path): checksum(path) for path in set(files)}
        return cls(versions, digest(computing, numeric), digest(source, versions), checksums)

    def keys(self, case: Case, own_code: str | None) -> Keys | None:
        """None if the user's code has no fingerprint, since nothing may then be reused."""
        if own_code is None:
            return None

        def by_content(path: Path) -> list[Any]:
            """A file's name is no part of a run, but its ending says how it is read."""
            return [path.suffixes, self.files[str(path)]]

        rule = [case.algorithm.name, case.algorithm.model_extra] if is_builtin(case.algorithm) else None
        trial = as_json([case.problem, case.network, rule, case.conditions], by_content)
        runs = digest(self.computing, trial, own_code)
        return Keys(runs, digest(runs, as_json(case, lambda path: path.name)))


def own_code(case: Case, trial: Trial) -> str | None:
    """A hash of what the user's problem and algorithm returned, which shows whatever they read or imported.

    It is empty if the case has neither, and None if they hold something that cannot be hashed.
    """
    parts: list[Any] = [] if is_builtin(case.algorithm) else [trial.rule.fingerprint]
    if case.has_own_problem:
        instance = trial.instance
        # Unlike the gradient, the objective is not compiled, and may read a file each time it is called.
        parts += [instance, instance.objective and instance.objective(instance.optimum + 1)]
    return fingerprint(parts) if parts else ""


class Watch:
    """Makes sure that the package's source and the user's files stay as they are while a job reads them."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.stamps = {path: stamp(path) for path in [*source_files(PACKAGE, DRAWING_FOLDERS), *files]}

    def check(self) -> None:
        for path, first in self.stamps.items():
            if stamp(path) != first:
                raise ChangedError(path)


def stamp(path: Path) -> tuple[int, ...] | None:
    """It changes with every write, even one that is undone again."""
    status = path.stat() if path.exists() else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def source_files(package: Path, without: tuple[str, ...] = ()) -> list[Path]:
    paths = (path for pattern in ("*.py", "*.jinja") for path in package.rglob(pattern))
    return [path for path in paths if path.relative_to(package).parts[0] not in ("_workflow", *without)]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(cases: Iterable[Case]) -> list[Path]:
    """The user's files that these cases name."""

    def paths(settings: BaseModel) -> Iterator[Path]:
        return (value for value in keys_and_values(settings).values() if isinstance(value, Path))

    named = (path for case in cases for part in (case.problem, case.network, case.algorithm) for path in paths(part))
    return list(dict.fromkeys(named))


def as_json(value: Any, of_file: Callable[[Path], Any]) -> Any:
    """Settings with their defaults, each file replaced by `of_file`, and data that were given in Python by a hash."""
    if isinstance(value, BaseModel | dict):
        return {key: as_json(each, of_file) for key, each in keys_and_values(value).items()}
    if isinstance(value, list | tuple):
        return [as_json(each, of_file) for each in value]
    if isinstance(value, Path):
        return of_file(value)
    if isinstance(value, Network):
        rounds = [(each.graph.links, each.pull_weights, each.push_weights) for each in value.mixing.rounds]
        return fingerprint([rounds, value.names, as_json(value.origin, of_file)])
    if hasattr(value, "toarray") or hasattr(value, "__array__"):
        return fingerprint(value) or secrets.token_hex()
    return getattr(value, "__name__", "function") if callable(value) else value


def keys_and_values(settings: BaseModel | dict) -> dict[str, Any]:
    """`dict(settings)` would also hold what the model has cached, such as its data."""
    if isinstance(settings, dict):
        return settings
    return {key: getattr(settings, key) for key in type(settings).model_fields} | (settings.model_extra or {})


def installed_versions() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python} | {name: version(name) for name in LIBRARIES}


def pinned_versions(environment: Path) -> dict[str, str]:
    """What `installed_versions` will be in a conda environment, which does not exist yet when the plan is made."""
    pins = dict(re.findall(r"- (?:python-)?([\w-]+?)(?:-base)?==?([\d.]+)", environment.read_text()))
    return {name: pins[name] for name in ("python", *LIBRARIES)}


def for_jobs(environment: Path) -> bytes:
    """The environment without the tools, and without `-e .`, which cannot build where Snakemake copies the file to."""

    def kept(entries: list) -> list:
        wanted = (entry for entry in entries if not str(entry).startswith(NOT_FOR_JOBS))
        return [{"pip": kept(entry["pip"])} if isinstance(entry, dict) else entry for entry in wanted]

    settings = yaml.safe_load(environment.read_bytes())
    return yaml.safe_dump(settings | {"dependencies": kept(settings["dependencies"])}, encoding="utf-8")


def commit() -> str:
    """The commit of the checkout that the code runs from, or of the git URL that it was installed from."""
    checkout = Path(__file__).parents[3]
    if (checkout / ".git").exists() and shutil.which("git"):
        described = ["git", "-C", str(checkout), "describe", "--always", "--abbrev=40", "--dirty= with local changes"]
        return subprocess.run(described, capture_output=True, text=True, check=False).stdout.strip() or "unknown"
    origin = json.loads(distribution("dsgd-transient").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id", "not recorded: installed without git")
