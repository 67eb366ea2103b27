"""The code and the libraries that some modules use, read off their import statements."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

PACKAGE = Path(__file__).parents[2]
PREFIX = "dsgd_transient"
RULES = f"{PREFIX}.algorithms.rules."


@dataclass(frozen=True)
class Module:
    content: bytes
    checksum: str
    imports: frozenset[str]
    """Those inside functions too."""

    @cached_property
    def texts(self) -> set[str]:
        """Its string constants, by which it may ask a catalogue for a record."""
        constants = (node.value for node in ast.walk(ast.parse(self.content)) if isinstance(node, ast.Constant))
        return {value for value in constants if isinstance(value, str)}


class ImportGraph:
    def __init__(self, package: Path = PACKAGE) -> None:
        self.paths = {module_name(path.relative_to(package)): path for path in package.rglob("*.py")}
        self.parsed: dict[str, Module] = {}

    def __getitem__(self, name: str) -> Module:
        if name not in self.parsed:
            self.parsed[name] = parse(self.paths[name].read_bytes())
        return self.parsed[name]

    def reached(self, roots: Iterable[str]) -> list[str]:
        """The package's modules that the roots import, at any remove.

        The walk enters neither a catalogue, which imports every record, nor a file of update rules.
        The caller adds the records and the rules that are used.
        """
        found: set[str] = set()
        waiting = list(roots)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                own = self[name].imports & self.paths.keys()
                waiting += [each for each in own if not (each.endswith(".catalogue") or each.startswith(RULES))]
        return sorted(found)


def module_name(path: Path) -> str:
    return ".".join([PREFIX, *path.with_suffix("").parts]).removesuffix(".__init__")


@cache
def parse(content: bytes) -> Module:
    imports: set[str] = set()
    for statement in executed(ast.parse(content)):
        match statement:
            case ast.Import(names=names):
                imports |= {alias.name for alias in names}
            case ast.ImportFrom(module=str(module), names=names):
                imports |= {module, *(f"{module}.{alias.name}" for alias in names)}
    return Module(content, hashlib.sha256(content).hexdigest(), frozenset(imports))


def executed(node: ast.AST) -> Iterator[ast.AST]:
    """Every statement, at any depth, but those under `if TYPE_CHECKING`."""
    yield node
    if not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from executed(child)
