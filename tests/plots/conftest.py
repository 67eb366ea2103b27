"""One small sweep that calls for every figure, and holds the awkward cases too."""

import pandas as pd
import pytest

import dsgd_transient as dt
from dsgd_transient.claims.bounds import bound_curves


def networks(*sizes, topology="ring", **more):
    return [{"topology": topology, "sizes": list(sizes), **more}]


def experiment(name, networks, **keys):
    return {"name": name, "problem": {"kind": "quadratic"}, "engines": ["exact"], "networks": networks} | keys


def experiments(own_network):
    both = {"engines": ["simulation", "exact"], "runs": 32}
    digits = {"engines": ["approximate"], "problem": {"kind": "logistic", "split": "dirichlet"}}
    squeezed = {"algorithms": ["dsgd", {"name": "choco", "compressor": {"kind": "random_k"}}], "runs": 32}
    tuned = {"problem": {"kind": "quadratic", "start": 1}, "step": {"constant": "tuned"}}
    return [
        experiment("hard", networks(6, 8, 10) + networks(9, 16, topology="grid"), title="Hard instance", **both),
        experiment("_cost $5 to $6", [{"file": str(own_network)}], algorithms=[{"name": "edas", "label": r"$\nope$"}]),
        experiment(
            "digits",
            networks(16, 24, 32),
            vary={"problem.split": ["by_label"]},
            engines=["approximate"],
            problem={"kind": "logistic"},
        ),
        experiment("designed", networks(8, topology="path", add_links=1), weights="shortest_transient"),
        experiment("dirichlet", networks(24), vary={"problem.concentration": [0.1, 1]}, **digits),
        experiment(
            "seeds", networks(16), problem={"kind": "quadratic", "placement": "random"}, vary={"seed": [0, 1, 2]}
        ),
        experiment("varied", networks(8, 10), vary={"local_steps": [1, 4], "threshold": [2, 4], "metric": ["average"]}),
        experiment("methods", networks(8, 16, 32), algorithms=["dsgd", "edas"], horizon=10_000),
        experiment("fair", networks(8, 16), algorithms=["dsgd", "edas"], budget=100, target=0.1, **tuned),
        experiment("tuned", networks(6, 8), **tuned),
        experiment("constant", networks(8, 16), step={"constant": 0.1}, algorithms=["dsgd", "dsgt"]),
        experiment(
            "squeezed",
            networks(5, 6),
            problem={"kind": "quadratic", "curvatures": [1, 1]},
            engines=["simulation"],
            vary={"algorithm.compressor.share": [0.5, 1]},
            **squeezed,
        ),
    ]


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    own_network = tmp_path_factory.mktemp("plots") / "a$b$.csv"
    own_network.write_text("source,target\n0,1\n1,2\n2,3\n3,4\n4,0\n0,2\n4,5\n")
    swept = dt.sweep({"experiments": experiments(own_network)}, threads=1, progress=False)
    # The real ledger takes a minute, and has tests of its own.
    claims = [("DSGD", "ring", 5, 5, "attained"), ("EDAS", "ring", 3, 2, "slack"), ("EDAS", "star", 2, 2, "attained")]
    literature = pd.DataFrame(claims, columns=["method", "topology", "claimed_order", "measured_order", "verdict"])
    literature = literature.assign(same_setup=["yes", "no", "no"], metric="agents", engine="exact")
    swept.extra |= {"bounds": bound_curves(), "literature": literature}
    return swept
