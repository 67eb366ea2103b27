"""The colour and the marker of each topology and algorithm."""

from itertools import count
from typing import Any

import pandas as pd

from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.networks.families import FAMILIES
from dsgd_transient.plots.view import View

# Paul Tol's muted scheme, which colour-blind readers can tell apart, and two darker colours after it.
COLOURS = ["#332288", "#CC6677", "#44AA99", "#DDAA33", "#882255", "#66AADD", "#117733", "#AA4499", "#999933"]
COLOURS += ["#663300", "#555555"]
BUILT_IN = list(dict.fromkeys(["dsgd", "dgd", "edas", "dsgt", *ALGORITHMS]))
"""Those most often compared come first, where the colours differ most."""
MARKERS = "osD^vPX<>ph*"


def look_of(view: View, case: pd.Series, apart: list[str]) -> tuple[Any, str]:
    """A topology has its own marker everywhere, and its own colour unless something else needs the colours."""
    colour, marker = topology_look(view, case)
    one_size_each = "topology" in apart and view.cases.groupby("topology").n.nunique().max() == 1
    told_by_topology = ("topology", "n") if one_size_each else ("topology",)
    if others := [f"{trait}_words" for trait in apart if trait not in told_by_topology]:
        combinations = list(dict.fromkeys(zip(*(view.whole[column] for column in others), strict=True)))
        place = combinations.index(tuple(case[others]))
        if others == ["algorithm_words"]:
            place = algorithm_places(view.whole)[case.algorithm_words]
        colour = COLOURS[place % len(COLOURS)]
        marker = marker if "topology" in apart else MARKERS[place % len(MARKERS)]
    return colour, marker


def algorithm_places(cases: pd.DataFrame) -> dict[str, int]:
    """A built-in algorithm keeps its colour from figure to figure. The others take those that are left."""
    places: dict[str, int] = {}
    algorithms = cases.drop_duplicates("algorithm_words")
    for case in algorithms[algorithms.builtin].drop_duplicates("algorithm_name").itertuples():
        places[case.algorithm_words] = BUILT_IN.index(case.algorithm_name)
    free = (place for place in count() if place not in places.values())
    for words in algorithms.algorithm_words:
        if words not in places:
            places[words] = next(free)
    return places


def topology_look(view: View, case: Any) -> tuple[Any, str]:
    """A user's own networks take colours in turn, from black. They, and a family's second form, take markers too."""
    forms = list(dict.fromkeys([*view.whole.topology[view.whole.family == case.family], case.topology]))
    place = forms.index(case.topology)
    if not case.family:
        colours = ["black", *COLOURS]
        return colours[place % len(colours)], MARKERS[::-1][place % len(MARKERS)]
    family = FAMILIES[case.family]
    markers = [family.marker, *MARKERS[::-1].replace(family.marker, "")]
    return family.colour, markers[place % len(markers)]
