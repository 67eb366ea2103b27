"""What a task's result depends on: settings, files, code and libraries, each by its content.

Paths and times play no part. docs/architecture.md has the table.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from pathlib import Path

from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.engines.catalogue import ENGINES
from dsgd_transient.model.seeds import digest
from dsgd_transient.model.trial import Conditions, Trial
from dsgd_transient.networks.catalogue import FAMILIES
from dsgd_transient.networks.sources import network
from dsgd_transient.pipeline.case import Case, is_builtin, keys_of
from dsgd_transient.pipeline.contents import content, files_in, own_code_hash, plain
from dsgd_transient.pipeline.environment import LIBRARIES
from dsgd_transient.pipeline.planning.imports import PACKAGE, PREFIX, RULES, ImportGraph
from dsgd_transient.pipeline.receipts import checksum
from dsgd_transient.problems.catalogue import PROBLEMS


@dataclass(frozen=True)
class Identity:
    hash: str
    files: frozenset[str] = frozenset()
    """The paths whose bytes went into it. A job stops if it finds others there."""


@dataclass(frozen=True)
class CaseIdentity:
    name: str
    """For its file: from its settings and the user's files alone, so that it is the same on every machine."""
    trial: str
    """From its problem, network, rule and conditions."""
    runs: str
    """From what changes a run's curve, and so not from the goal or the estimator."""
    own_code: str
    result: Identity


class Identities:
    def __init__(self, versions: dict[str, str], package: Path = PACKAGE) -> None:
        self.versions, self.package, self.graph = versions, package, ImportGraph(package)
        self.checksums: dict[str, str] = {}
        self.known_code: dict[tuple[str, ...], Identity] = {}

    def file(self, path: Path) -> str:
        if str(path) not in self.checksums:
            self.checksums[str(path)] = checksum(path) or "missing"
        return self.checksums[str(path)]

    def code(self, *roots: str) -> Identity:
        """Of some modules, all that they import, and the libraries that those import."""
        if roots not in self.known_code:
            modules = {name: self.graph[name] for name in self.graph.reached(map(qualified, roots))}
            imported = frozenset().union(*(module.imports for module in modules.values()))
            libraries = {LIBRARIES.get(name.partition(".")[0], "python") for name in imported}
            rules = self.rules({name.rpartition(".")[2] for name in imported if name.startswith(RULES)})
            checksums = {str(self.graph.paths[name]): module.checksum for name, module in modules.items()}
            self.checksums |= checksums
            sources = {name: module.checksum for name, module in modules.items()}
            versions = {name: self.versions[name] for name in libraries}
            self.known_code[roots] = Identity(digest(sources, versions, rules.hash), rules.files.union(checksums))
        return self.known_code[roots]

    def rules(self, names: Set[str]) -> Identity:
        """Of the built-in algorithms among `names`, by what they compute, not by the files that they share."""
        algorithms = {name: ALGORITHMS[name] for name in names & ALGORITHMS.keys()}
        sample = Surroundings(network("ring", 8), dim=10)
        paths = [self.graph.paths[each.function.__module__] for each in algorithms.values()]
        fingerprints = {name: trace(each, sample).fingerprint for name, each in algorithms.items()}
        return Identity(digest(fingerprints), self.watched(paths))

    def watched(self, paths: Iterable[Path]) -> frozenset[str]:
        return frozenset(str(path) for path in paths if self.file(path))

    def resources(self, folder: str) -> list[str]:
        """Of the templates and styles in one of the package's folders."""
        paths = sorted((self.package / folder).glob("[!.]*"))
        return [self.file(path) for path in paths if path.is_file() and path.suffix != ".py"]

    def case(self, case: Case, trial: Trial) -> CaseIdentity:
        records = [type(case.problem).__module__, *family_modules([case.network.topology])]
        family = FAMILIES.get(case.network.topology or "")
        own_code = own_code_hash(case, trial)
        # A file's name is no part of a run, but its ending says how it is read.
        settings = content(
            [case.problem, case.network, keys_of(Conditions, case)], lambda path: [path.suffixes, self.file(path)]
        )
        traced = [settings, trial.rule.fingerprint, own_code, family and [family.build.__name__, family.matched]]

        engine = case.kind.module.removesuffix(".engine")
        runner = [f"{engine}.{part}" for part in ("runs", "store", "ensemble")] if case.kind.sampled else []
        runs = digest(traced, self.code("pipeline.case", *records, *runner).hash)

        file_names = [path.name for path in [*files_in(case.problem), *files_in(case.network)]]
        constants = content(dict(case.algorithm.load().constants), str)
        rule = constants if is_builtin(case.algorithm) else trial.rule.fingerprint
        own = digest(settings, file_names, case.algorithm.name, rule, case.engine, case.goal.model_dump())
        words = case.problem.kind, case.algorithm.name, case.engine, trial.network.topology, str(trial.network.n)
        name = "-".join([*map(plain, words), own[:10]])

        code = self.code("pipeline.measuring", case.kind.module, *records)
        read = list(files_in(case))
        if is_builtin(case.algorithm):
            read.append(self.graph.paths[ALGORITHMS[case.algorithm.name].function.__module__])
        files = code.files | self.watched(read)
        return CaseIdentity(
            name, digest(traced, file_names), runs, own_code, Identity(digest(own, runs, code.hash), files)
        )

    def with_records(self, *roots: str) -> Identity:
        """Of code that chooses its own algorithms, engines, problems and families: it names them in its text."""
        texts = {text for name in self.graph.reached(map(qualified, roots)) for text in self.graph[name].texts}
        engines = [kind.module for name, kind in ENGINES.items() if name in texts]
        problems = [problem.__module__ for name, problem in PROBLEMS.items() if name in texts]
        code = self.code(*roots, *engines, *problems, *family_modules(texts))
        rules = self.rules(texts)
        return Identity(digest(code.hash, rules.hash), code.files | rules.files)


def qualified(module: str) -> str:
    return module if module.startswith(PREFIX) else f"{PREFIX}.{module}"


def family_modules(names: Iterable[str | None]) -> list[str]:
    return sorted({FAMILIES[name].build.__module__ for name in FAMILIES.keys() & set(names)})
