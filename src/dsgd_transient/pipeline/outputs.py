"""Which tables and figures a sweep calls for. A *study* is one entry of `experiments`, with all its variants."""

from collections import defaultdict
from typing import Any

from dsgd_transient.model.seeds import digest
from dsgd_transient.pipeline.cases import plain

Row = dict[str, Any]


def outputs(rows: list[Row], claims: bool) -> tuple[list[str], dict[str, dict[str, Any]]]:
    """Return the tables' names, and each figure's kind and studies, in the order of the report."""
    studies: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        studies[row["study"]].append(row)

    def those(test: Any) -> list[str]:
        return [study for study, members in studies.items() if test(members)]

    def count(members: list[Row], *keys: str) -> int:
        return len({tuple(row[key] for key in keys) for row in members})

    sensitive = those(lambda members: any(row["level"] is not None for row in members))
    compared = those(lambda members: count(members, "algorithm") > 1)
    ranked = those(lambda members: any(row["ranked"] for row in members))
    scaled = those(lambda members: count(members, "topology", "n") > count(members, "topology"))
    scaled = [study for study in scaled if study not in sensitive + compared + ranked]
    single = those(lambda members: any(row["peers"] for row in members))
    leading = [study for study in studies if study in single or (study in scaled and not studies[study][0]["varied"])]
    shown = those(lambda members: any(row["engine"] == "simulation" or row["peers"] for row in members)) or [*studies]
    checked = those(lambda members: count(members, "experiment", "algorithm", "topology", "n") < len(members))
    predicted = those(lambda members: any(row["algorithm"] == "dsgd" and row["problem"] != "custom" for row in members))

    figures: dict[str, dict[str, Any]] = {}

    def figure(kind: str, members: list[str], name: str = "") -> None:
        if members:
            figures[f"{kind}_{name}" if name else kind] = {"kind": kind, "studies": members}

    figure("networks", leading or [*studies])
    for study in shown:
        figure("errors", [study], slug(study))
    figure("rates", leading or shown)
    figure("law", leading or scaled or [*studies])
    for study in scaled:
        figure("scaling", [study], slug(study))
    figure("agreement", checked)
    figure("prediction", [study for study in predicted if study in scaled] or predicted)
    figure("sensitivity", sensitive)
    figure("algorithms", compared)
    figure("topologies", ranked)
    figure("bounds", [*studies] if claims else [])
    optional = [name for name in ("agreement", "prediction", "sensitivity", "topologies") if name in figures]
    return ["transient_times", "fits", "joint_fits", "headline", "orders", "setups", *optional], figures


def slug(name: str) -> str:
    """The name if it is safe in a path on any file system, or else a safe form that no other name shares."""
    return name if plain(name) == name else f"{plain(name)}_{digest(name)[:6]}"
