"""The code and the libraries that some modules use, read off their import statements."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[2]
PREFIX = "dsgd_transient"
RULES = f"{PREFIX}.algorithms.rules."


@dataclass(frozen=True)
class Module:
    checksum: str
    imports: frozenset[str]
    """Those inside functions too."""
    texts: frozenset[str]
    """Its string constants, by which it may ask a catalogue for a record."""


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
    imports, texts = set(), set()
    for node in executed(ast.parse(content)):
        match node:
            case ast.Import(names=names):
                imports |= {alias.name for alias in names}
            case ast.ImportFrom(module=str(module), names=names):
                imports |= {module, *(f"{module}.{alias.name}" for alias in names)}
            case ast.Constant(value=str(text)):
                texts.add(text)
    return Module(hashlib.sha256(content).hexdigest(), frozenset(imports), frozenset(texts))


def executed(tree: ast.AST) -> Iterator[ast.AST]:
    """Every node but those under `if TYPE_CHECKING`."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        if not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
            waiting.extend(ast.iter_child_nodes(node))
