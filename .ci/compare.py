"""Fail unless two folders of figures hold the same files and numbers, and simulation agrees with exact.

Images differ in their bytes between machines, so only their presence is checked.
"""

import csv
import math
import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

TOLERANCE = 1e-4
"""Relative. Other processors fuse other multiply-adds, which may also flip a last printed decimal or step."""
APPROXIMATE_TOLERANCE = 2e-3
"""For a line that is marked as approximate. Its value is the root of an equation that is solved iteratively."""
APPROXIMATE = re.compile("approx|≈", re.IGNORECASE)
THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?(?:e[+-]\d+)?)(?![\w-])")


def close(old: str, new: str, tolerance: float) -> bool:
    # A small whole number is a count, and must be equal.
    exact = old.isdigit() and int(old) < 1000
    last_place = 0 if exact else 1.01 * 10.0 ** min(Decimal(text).as_tuple().exponent for text in (old, new))
    return math.isclose(float(old), float(new), rel_tol=tolerance, abs_tol=max(last_place, 1e-9))


def same(old: str, new: str) -> bool:
    before, after = NUMBER.split(old), NUMBER.split(new)
    tolerance = APPROXIMATE_TOLERANCE if APPROXIMATE.search(old) else TOLERANCE
    numbers = zip(before[1::2], after[1::2], strict=True)
    return before[::2] == after[::2] and all(close(a, b, tolerance) for a, b in numbers)


def lines(path: Path) -> list[str]:
    """A CSV file is split into cells first, since a comma in a note groups thousands, and one outside it does not."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file) if path.suffix == ".csv" else ([line.rstrip()] for line in file)
        return [" | ".join(THOUSANDS.sub("", cell) for cell in row) for row in rows]


def differences(committed: Path, fresh: Path) -> Iterator[str]:
    old_names, new_names = (
        {path.name for path in folder.glob("[!.]*")} - {"report.html", "replication"} for folder in (committed, fresh)
    )
    for name in sorted(old_names ^ new_names):
        yield f"{name} is {'no longer made' if name in old_names else 'not committed'}"
    for name in sorted(name for name in old_names & new_names if name.endswith((".csv", ".md", ".tex"))):
        old, new = lines(committed / name), lines(fresh / name)
        if len(old) != len(new):
            yield f"{name} has {len(new)} lines, not {len(old)}"
        yield from (f"{name}:\n  - {a}\n  + {b}" for a, b in zip(old, new, strict=False) if not same(a, b))


def disagreements(fresh: Path) -> Iterator[str]:
    with (fresh / "agreement.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["engine"], row["against"]) == ("simulation", "exact")]
    if not any(row["agrees"] for row in rows):
        yield "no simulation was compared with the exact engine"
    yield from (f"simulation and exact disagree: {row}" for row in rows if row["agrees"] == "False")


if __name__ == "__main__":
    committed, fresh = map(Path, sys.argv[1:])
    if found := [*disagreements(fresh), *differences(committed, fresh)]:
        sys.exit("\n".join([*found[:40], "If the change is intended, run `make docs` and commit the result."]))
    print("The regenerated tables match the committed ones.")
