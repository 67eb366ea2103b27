"""Read config files, with every value as it was written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml

from dsgd_transient.errors import InputError

TAG = "tag:yaml.org,2002:"


@dataclass(frozen=True)
class Written:
    """A config before validation."""

    values: dict[str, Any]
    folder: Path
    """Where its relative paths start."""


class Loader(yaml.SafeLoader):
    """YAML guesses that `no` is False and `1.10` is 1.1. Here both stay text, for validation to read by their key.

    >>> yaml.load("[no, 1.10, 1E7, 2024-01-01, 1.5, 3, null]", Loader)
    ['no', '1.10', '1E7', '2024-01-01', 1.5, 3, None]
    """

    yaml_constructors: ClassVar = yaml.SafeLoader.yaml_constructors | {
        TAG + kind: lambda loader, node: number_or_text(node.value)
        for kind in ("bool", "int", "float", "timestamp", "value")
    }

    def compose_mapping_node(self, anchor: Any) -> Any:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise InputError(
                    f"line {key.start_mark.line + 1}: the key {key.value} is repeated. "
                    "Remove one, or put a dash before it if it starts a new entry"
                )
            seen.add(str(key.value))
        return node


def number_or_text(text: str) -> int | float | str:
    """A number only if it would be written the same way again."""
    for kind in (int, float):
        try:
            return kind(text) if str(kind(text)) == text else text
        except ValueError:
            continue
    return text


def read_configs(paths: Sequence[Path]) -> Written:
    """As in Snakemake, a later file replaces an earlier one's keys, and its keys within `figures`."""
    values: dict[str, Any] = {}
    folder = Path.cwd()
    for path in paths:
        later = read_config(path)
        values = merged(values, later)
        if "experiments" in later:  # Only they hold paths.
            folder = path.absolute().parent
    return Written(values, folder)


def read_config(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(path.read_bytes(), Loader)
    except (OSError, yaml.YAMLError, InputError) as error:
        raise InputError(f"{path.name}, {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path.name} must hold keys and values. Start it with experiments:")
    return values


def merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: merged(earlier.get(key), value) for key, value in later.items()}
