"""Tables of cases with made-up transient times, for testing what is derived from them."""

import numpy as np
import pandas as pd

from dsgd_transient.engines.catalogue import ENGINES

GAPS = {"ring": lambda n: n**-2.0, "grid": lambda n: 1 / n, "expander": lambda n: 0.1}
SIZES = (9, 16, 36, 64, 100, 400)
COLUMNS = {
    **dict.fromkeys(["title", "varied", "setting", "note", "data", "scaling", "read", "curves"], ""),
    **dict.fromkeys(["batch", "local_steps", "gossip_rounds"], 1),
    **dict.fromkeys(["heterogeneity", "noise", "step_power", "from_heterogeneity"], 1.0),
    **dict.fromkeys(["link_failure", "from_hessians", "from_noise"], 0.0),
    **{"entry": "e", "level": np.nan, "problem": "quadratic", "problem_words": "a quadratic", "placement": "slowest"},
    **{
        "algorithm": "dsgd",
        "algorithm_name": "dsgd",
        "algorithm_label": "DSGD",
        "algorithm_series": "DSGD",
        "builtin": True,
    },
    **{"weights": "lazy_metropolis", "modal": True, "messages": 2.0, "bits": 64.0, "ranked": False, "baseline": False},
    **{"metric": "agents", "threshold": 2.0, "seed": 0, "runs": 200, "status": "ok"},
    **{"budget": np.nan, "target": np.nan, "tuned": False, "designed": False},
    **{"step": "3/(k + 6)", "step_scale": 3.0, "step_offset": 6.0},
}


def the_law(n, gap):
    return 3 * n / gap**2


def cases(time=the_law, engine="exact", width=1.1, topologies=tuple(GAPS), sizes=SIZES, **columns):
    """`time(n, gap)` on each network. Simulated values get an interval of a factor `width` each way."""
    networks = [(name, n, GAPS.get(name, GAPS["grid"])(n)) for name in topologies for n in sizes]
    table = pd.DataFrame(networks, columns=["topology", "n", "gap"])
    value = pd.Series(time(table.n, table.gap), table.index, float)
    width = width if ENGINES[engine].sampled else 1
    given = {
        **COLUMNS,
        **{"engine": engine, "transient_time": value, "ci_low": value / width, "ci_high": value * width},
        **{"predicted": the_law(table.n, table.gap), "topology_label": table.topology, "family": table.topology},
        "experiment": columns.get("entry", "e"),
    }
    return table.assign(**given | columns)


def one(time, engine="exact", topology="ring", **columns):
    return cases(lambda n, gap: time, engine, topologies=[topology], sizes=[16], **columns)


def together(*tables):
    return pd.concat(tables, ignore_index=True)
