"""What a run says before it starts."""

from collections import defaultdict
from typing import Any


def forecast(plan: dict[str, Any]) -> str:
    """Each experiment's cost from scratch, and the cases that `max_steps` is likely to cut short."""
    studies: dict[str, dict[str, float]] = defaultdict(dict)
    warnings = []
    for row in plan["rows"]:
        job = plan["jobs"][row["case"]]
        studies[row["study"]][row["case"]] = job["seconds"]
        if job["warning"]:
            warnings.append(
                f"  {row['experiment']}: {row['algorithm']} on {row['topology']}, n = {row['n']} {job['warning']}"
            )
    width = max(map(len, studies))
    lines = [
        f"  {study:{width}}  {len(seconds):4} cases  about {duration(sum(seconds.values()))}"
        for study, seconds in studies.items()
    ]
    return "\n".join(
        ["Estimated cost from scratch, on one core:", *lines, *(["Warning:"] if warnings else []), *warnings]
    )


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"
