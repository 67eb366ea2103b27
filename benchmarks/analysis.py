"""The exact engine, the estimator and the file readers."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import dsgd_transient as dt
from benchmarks.simulation import write_data
from benchmarks.timing import Row, apart, peak_megabytes, seconds
from dsgd_transient.analysis import crossing
from dsgd_transient.engines.exact.engine import exact_curves
from dsgd_transient.model.curves import Curves, recorded_steps
from dsgd_transient.model.trial import Trial


def exact(kind: str, topology: str, n: int, algorithm: str, target: str) -> Row:
    problem, transient_time = dt.Ridge() if kind == "ridge" else dt.Quadratic(), dt.transient_time
    took = seconds(lambda: transient_time(problem, dt.network(topology, n), algorithm=algorithm, engine="exact"))
    return Row(f"{kind}, {topology} of {n:,}, {algorithm}", f"{took:.2f} s", target=target, megabytes=peak_megabytes())


def exact_rows() -> Iterator[Row]:
    for problem, n in ((dt.Quadratic(), 16), (dt.Ridge(), 25)):
        trial = Trial.of(problem, dt.network("ring", n))
        steps = recorded_steps(dt.transient_time(problem, trial.network, engine="exact").value)
        skipping, stepping = (seconds(lambda t=trial, k=steps, s=skip: exact_curves(t, k, s)) for skip in (True, False))
        work = f"{problem.kind}, ring of {n}, to K_T, against plain stepping"
        yield Row(work, f"{skipping:.3f} s", f"{stepping:.2f} s", stepping / skipping)
    yield apart(exact, "quadratic", "ring", 10_000, "dsgd", "10 s")
    yield apart(exact, "quadratic", "path", 4096, "dsgd", "60 s")
    yield apart(exact, "quadratic", "erdos_renyi", 4096, "dsgd", "60 s")
    yield apart(exact, "ridge", "ring", 1000, "dsgd", "10 s")
    yield apart(exact, "ridge", "path", 256, "dsgd", "60 s")
    yield apart(exact, "quadratic", "ring", 10_000, "dsgt", "")
    yield apart(exact, "quadratic", "ring", 512, "edas", "")


def looped_bootstrap(curves: Curves) -> None:
    """One resample at a time, in one window."""
    rng, smooth = np.random.default_rng(0), crossing.smoother(curves.steps, crossing.BANDWIDTHS[0])
    decentralized, centralized = curves.decentralized, curves.centralized
    for _ in range(crossing.RESAMPLES):
        picks = rng.integers(len(centralized), size=len(centralized))
        ratio = crossing.log_ratio(decentralized[picks].mean(axis=0), centralized[picks].mean(axis=0))
        crossing.last_crossings(curves.steps, (smooth @ ratio - np.log(2))[None])


def estimator(runs: int) -> Row:
    steps = recorded_steps(10**6)
    noise = np.random.default_rng(0).chisquare(10, (runs, len(steps), 1))
    curves = Curves(1, steps, noise * np.column_stack([1 + 0 * steps, 5e5 / (steps + 1), 1 + 0 * steps]))
    took, memory = seconds(lambda: crossing.estimate(curves, 2), 3), peak_megabytes()
    other = seconds(lambda: looped_bootstrap(curves))
    return Row(f"estimate, {runs:,} runs, against a loop", f"{took:.3f} s", f"{other:.3f} s", other / took, "", memory)


def estimator_rows() -> Iterator[Row]:
    for runs in (20, 200, 2000):
        yield apart(estimator, runs)


def reader_rows() -> Iterator[Row]:
    import networkx as nx
    import pandas as pd
    from sklearn.datasets import dump_svmlight_file, load_svmlight_file

    from dsgd_transient.readers.datasets import load_dataset

    with tempfile.TemporaryDirectory() as name:
        data, sparse, edges, graphml, matrix = (Path(name, f) for f in ("d.csv", "d", "g.txt", "g.graphml", "w.csv"))
        write_data(data, 784, 12_000)
        table = pd.read_csv(data).to_numpy()
        dump_svmlight_file(table[:, 1:] * (table[:, 1:] > 200), table[:, 0], str(sparse))
        graph = nx.random_regular_graph(20, 8000, seed=0)
        nx.write_edgelist(graph, edges, data=False)
        nx.write_graphml(graph, graphml)
        np.savetxt(matrix, dt.network("geometric", 1000).matrix, "%.6f", ",")
        for work, ours, theirs in (
            ("CSV, 12,000 × 785, against pandas", lambda: load_dataset(data, None, None), lambda: pd.read_csv(data)),
            (
                "LIBSVM, against scikit-learn",
                lambda: load_dataset(sparse, None, None),
                lambda: load_svmlight_file(sparse),
            ),
            ("80,000 edges, against networkx", lambda: dt.network(edges), lambda: nx.read_edgelist(edges)),
            ("the same as GraphML", lambda: dt.network(graphml), lambda: nx.read_graphml(graphml)),
            ("rounded matrix of 1,000, against pandas", lambda: dt.network(matrix=matrix), lambda: pd.read_csv(matrix)),
        ):
            took, other = seconds(ours, 2), seconds(theirs, 2)
            yield Row(work, f"{took:.2f} s", f"{other:.2f} s", other / took)
