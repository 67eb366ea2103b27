"""The compiled kernel against batched NumPy, on one core, with sampling and recording included."""

import runpy
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

import dsgd_transient as dt
from benchmarks import baseline
from benchmarks.timing import Row, apart, peak_megabytes, seconds, steps_per_second
from dsgd_transient.trials.curves import log_grid
from dsgd_transient.trials.metrics import METRICS
from dsgd_transient.trials.trial import Trial

DATA_PROBLEMS = {"logistic": (dt.Logistic, 2), "least_squares": (dt.LeastSquares, 10), "softmax": (dt.Softmax, 10)}
"""Each one's class, and how many different labels it gets."""


@dataclass(frozen=True)
class Workload:
    kind: str = "ridge"
    size: int = 10
    """The dimension; on data, the features, of 360 rows or, past 100 features, of 12,000."""
    topology: str = "ring"
    n: int = 25
    runs: int = 200
    algorithm: str = "dsgd"
    constants: dict[str, Any] = field(default_factory=dict)
    conditions: dict[str, Any] = field(default_factory=dict)
    nonconvex: float = 0.0

    def problem(self) -> Any:
        if self.kind == "ridge":
            return dt.Ridge(dim=self.size)
        if self.kind == "quadratic":
            return dt.Quadratic(curvatures=[1] * self.size, placement="ordered")
        if self.kind == "hessians":
            roots = np.random.default_rng(0).normal(size=(self.n, self.size, self.size)) / self.size**0.5
            return dt.Quadratic(hessians=roots @ roots.mT + np.eye(self.size), placement="ordered")
        (problem, labels), rows = DATA_PROBLEMS[self.kind], 12_000 if self.size > 100 else 360
        pixels = np.random.default_rng(0).integers(256, size=(rows, self.size)) - 128.0
        return problem(data=(pixels, np.arange(rows) % labels), nonconvex=self.nonconvex)

    def network(self) -> Any:
        if self.topology == "dense":
            return dt.network("erdos_renyi", self.n, probability=0.5)
        if self.topology == "digraph":
            graph = nx.cycle_graph(self.n, nx.DiGraph)
            graph.add_edges_from((agent, 0) for agent in range(1, self.n - 1, 3))
            return dt.network(graph, directed=True)
        return dt.network(self.topology, self.n)

    def trial(self) -> Trial:
        own = runpy.run_path(str(Path(__file__).parents[1] / "examples/algorithm.py"))
        chosen = {"name": own["clipped"] if self.algorithm == "clipped" else self.algorithm, **self.constants}
        if not self.nonconvex:
            return Trial.of(self.problem(), self.network(), chosen, **self.conditions)
        # The baseline evaluates no full gradient, so the distance from the start is what is recorded.
        return replace(Trial.of(self.problem(), self.network(), chosen, metric="gradient"), metric=METRICS["agents"])

    def __str__(self) -> str:
        size = f"{self.size} features" if self.kind in DATA_PROBLEMS else f"dim {self.size}"
        compressor = [" ".join(map(str, self.constants["compressor"].values()))] if self.constants else []
        conditions = [
            f"{key} {value.schedule(None) if key == 'step' else value}" for key, value in self.conditions.items()
        ]
        words = [self.kind, size, f"{self.topology} of {self.n:,}", f"{self.runs:,} runs", self.algorithm]
        return ", ".join([*words, *["non-convex"] * bool(self.nonconvex), *compressor, *conditions])


def choco(kind: str, share: float) -> dict[str, Any]:
    return {"algorithm": "choco", "constants": {"gamma": share / 2, "compressor": {"kind": kind, "share": share}}}


CEDAS = {"gamma": 0.4, "rate": 0.4, "compressor": {"kind": "quantize", "levels": 16}}
WORKLOADS = [
    Workload(),
    Workload(algorithm="edas"),
    Workload(algorithm="clipped"),
    Workload(algorithm="dsmt"),
    Workload("quadratic", 1),
    Workload("quadratic", 1, "expander", 1000, 100, "dsgt"),
    Workload(size=785, n=11, runs=100),
    Workload(topology="dense", n=100),
    Workload(algorithm="momentum", conditions={"step": dt.Step(stages=[[0, 0.05], [100, 0.01]])}),
    Workload(conditions={"batch": 16}),
    Workload("logistic", 64, "grid", 16),
    Workload("logistic", 64, "grid", 16, nonconvex=0.01),
    Workload("hessians"),
    Workload("logistic", 784),
    Workload("least_squares", 64, algorithm="dsgt"),
    Workload("least_squares", 784),
    Workload("softmax", 64, "grid", 16),
    Workload("softmax", 784, runs=32),
    Workload(topology="digraph", algorithm="sgp", conditions={"step": dt.Step(constant=0.001)}),
    Workload(topology="digraph", algorithm="push_pull"),
    Workload(topology="one_peer_exponential", n=64),
    Workload("quadratic", 1, conditions={"local_steps": 4}),
    Workload("quadratic", 1, "grid", conditions={"link_failure": 0.2}),
    Workload(topology="random_matching", n=32),
    Workload(**choco("top_k", 0.3)),
    Workload("logistic", 64, "grid", 16, **choco("random_k", 0.1)),
    Workload(algorithm="cedas", constants=CEDAS),
]


def ours(trial: Trial, steps: int, runs: int) -> None:
    from dsgd_transient.engines.simulation.runs import Runs

    simulation = Runs(trial, range(runs), log_grid(steps, trial.network.mixing.period))
    list(simulation.advance(steps))
    simulation.curves(steps).columns()


def compare(work: Workload) -> Row:
    trial, agents = work.trial(), work.n * work.runs
    rate = steps_per_second(lambda steps: ours(trial, steps, work.runs), budget=0.8)
    memory = peak_megabytes()
    other = steps_per_second(lambda steps: baseline.simulate(trial, work.kind, steps, work.runs, **work.constants))
    return Row(str(work), f"{rate * agents / 1e6:.3g} M/s", f"{other * agents / 1e6:.3g} M/s", rate / other, memory)


def metric_rows(work: Workload, steps: int) -> Iterator[Row]:
    """The recorded steps thin out, so a metric's share of the time falls as a run goes on."""

    def timed(metric: str) -> float:
        trial = replace(work, conditions={"metric": metric}).trial()
        return seconds(lambda: ours(trial, steps, work.runs), repeats=3)

    plain = timed("agents")
    for metric in ("worst", "objective"):
        took = timed(metric)
        text = f"{work}, {steps:,} steps: `{metric}` against `agents`"
        yield Row(text, f"{took:.2f} s ({took / plain - 1:+.0%})", f"{plain:.2f} s")


def rows() -> Iterator[Row]:
    for work in WORKLOADS:
        yield apart(compare, work)
    yield from metric_rows(Workload(runs=32), 50_000)
    yield from metric_rows(Workload("logistic", 64, "grid", 16, 32), 50_000)
    yield from scaling_rows()


def timed(n: int, steps: int, runs: int, threads: int = 1) -> tuple[float, float]:
    network = dt.network("ring", n)
    took = seconds(lambda: dt.simulate(dt.Ridge(), network, steps, runs, threads=threads), 3, time.perf_counter)
    return took, peak_megabytes()


def scaling_rows() -> Iterator[Row]:
    base, memory = apart(timed, 25, 2000, 200)
    yield Row("`simulate`: ridge, ring of 25, 2,000 steps, 200 runs", f"{base:.2f} s", megabytes=memory)
    for what, case in (("steps", (25, 20_000, 200)), ("runs", (25, 2000, 2000)), ("links", (250, 2000, 200))):
        took, memory = apart(timed, *case)
        yield Row(f"ten times the {what}", f"{took:.2f} s", f"{base:.2f} s", took / base, memory)
    one, two = (apart(timed, 25, 20_000, 200, threads)[0] for threads in (1, 2))
    yield Row("two threads against one", f"{two:.2f} s", f"{one:.2f} s", one / two)
