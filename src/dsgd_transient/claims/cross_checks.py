"""Numbers that other people have published, each rebuilt from its description and computed here."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from dsgd_transient.engines.choice import EXACT, SIMULATION
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.networks.building import network
from dsgd_transient.networks.fastest import fastest_mixing
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.rounds import Round
from dsgd_transient.problems.quadratic import Quadratic
from dsgd_transient.trials.trial import Trial
from dsgd_transient.tuning.envelope import tuned_steps_to_target
from dsgd_transient.tuning.search import Method

CVX_LINKS = [(0, 1), (1, 2), (2, 3), (0, 4), (1, 7), (1, 3), (4, 5), (4, 6), (2, 6), (3, 7), (5, 6), (6, 7), (1, 6)]
CVX_RADIUS = 0.6810
RELAYSGD_STEPS = {6: 49, 12: 197, 24: 711.5, 48: 2596}
"""Of gradient tracking, by the size of the ring: medians over ten instances."""
INSTANCES, DIM = 10, 10


class CrossCheck(NamedTuple):
    source: str
    quantity: str
    case: str
    theirs: float
    ours: float


def frames() -> dict[str, pd.DataFrame]:
    table = pd.DataFrame([fastest_chain(), *effective_neighbours(), *tuned_tracking()])
    return {"cross_checks": table.assign(ratio=table.ours / table.theirs)}


def fastest_chain() -> CrossCheck:
    graph = Graph.from_pairs(8, CVX_LINKS)
    radius = 1 - network(Round.symmetric(graph, fastest_mixing(graph)).dense()).gap
    return CrossCheck("CVX, after Boyd, Diaconis and Xiao", "least ρ_w", "8 agents, 13 links", CVX_RADIUS, radius)


def effective_neighbours(step: float = 0.01) -> Iterator[CrossCheck]:
    """With identical agents and a constant step, the ratio of the errors tends to (1 − γ)·Σ λ²/(1 − γλ²)."""
    decay = (1 - step) ** 2
    for topology in ("ring", "star"):
        built = network(topology, 32)
        squares = np.linalg.eigvalsh(built.matrix) ** 2
        trial = Trial.of(Quadratic(placement="identical"), built, step=step)
        curves = EXACT.load().curves(trial, np.array([0, 10**6]), 1, Workspace())
        theirs = (1 - decay) * np.sum(squares / (1 - decay * squares))
        ours = curves.decentralized[0, -1] / curves.centralized[0, -1]
        case = f"{topology} of 32, step {step}"
        yield CrossCheck("Vogels, Hendrikx and Jaggi", "limit of the errors' ratio", case, theirs, ours)


def random_quadratic(n: int, rng: np.random.Generator) -> Quadratic:
    """½‖A_i x − b_i‖², where A_i has singular values from ½ to 1, and the gradients at x* have the mean square 1."""
    rotations = np.linalg.qr(rng.normal(size=(n, DIM, DIM))).Q
    hessians = (rotations * np.linspace(0.5, 1, DIM) ** 2) @ rotations.mT
    targets = rng.normal(size=(n, DIM))
    optimum = np.linalg.solve(hessians.sum(axis=0), np.einsum("icd,id->c", hessians, targets))
    gradients = np.einsum("icd,id->ic", hessians, optimum - targets)
    return Quadratic(
        hessians=hessians, targets=targets * n**0.5 / np.linalg.norm(gradients), noise_variance=0, start=100
    )


def tuned_tracking() -> Iterator[CrossCheck]:
    """Their error, mean‖A_i x̄ − b_i‖² less its least, is twice the objective's. Without noise, one run is exact."""
    for n, theirs in RELAYSGD_STEPS.items():
        ring, steps = network("ring", n, weights="metropolis"), []
        for seed in range(INSTANCES):
            problem = random_quadratic(n, np.random.default_rng([n, seed]))
            trial = Trial.of(problem, ring, "dsgt", step={"constant": "tuned"}, metric="objective")
            method = Method.of(SIMULATION, trial, 1, Workspace())
            steps.append(tuned_steps_to_target(method, 1e-6 / 2, most_steps=100_000).value)
        quantity = "steps of tuned gradient tracking to 10⁻⁶"
        yield CrossCheck("RelaySGD's notebook", quantity, f"ring of {n}", theirs, float(np.median(steps)))
