"""A study's designs as tables, and as files for `matrix:` and for a spreadsheet."""

import numpy as np
import pandas as pd

from dsgd_transient.analysis.fits import CASE
from dsgd_transient.errors import located
from dsgd_transient.pipeline.measuring import Measurer
from dsgd_transient.pipeline.study import Row
from dsgd_transient.report.formats import csv

COLUMNS = [*CASE, "weights", "added_links", "gap", "engine", "transient_time", "ci_low", "ci_high", "status", "gain"]
COLUMNS += ["shuffled_gain", "shuffled_gain_low", "shuffled_gain_high", "chosen", "new_links", "note", "metric"]


def design_frames(measurer: Measurer) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table `designs`, with a row a choice; and each chosen network's links, for the figure."""
    choices, links = [], []
    for row in measurer.study.designs.values():
        label = row.label
        case = dict(zip(CASE, (label.variant, label.algorithm, label.topology, row.n), strict=True))
        with located(str(row)):
            choices += [case | choice | {"metric": row.case.metric} for choice in measurer.design(row).choices]
        links.append(links_of(measurer, row).assign(**case))
    return pd.DataFrame(choices, columns=COLUMNS), pd.concat(links, ignore_index=True)


def links_of(measurer: Measurer, row: Row) -> pd.DataFrame:
    design = measurer.design(row)
    added = [link in design.added_links for link in design.links]
    return pd.DataFrame(design.links, columns=["source", "target"]).assign(weight=design.weights, added=added)


def design_files(measurer: Measurer, row: Row) -> dict[str, bytes]:
    """W, with no header; and the new links, by their agents' names."""
    network = measurer.design(row).network(measurer.study.networks.of(row.case))
    matrix = "".join(",".join(f"{entry:z.12g}" for entry in line) + "\n" for line in network.matrix.round(12))
    new, names = links_of(measurer, row).query("added"), np.array(network.names or range(network.n))
    new = pd.DataFrame({"source": names[new.source], "target": names[new.target], "weight": new.weight})
    return {f"{row.design_name}.matrix.csv": matrix.encode(), f"{row.design_name}.links.csv": csv(new).encode()}
