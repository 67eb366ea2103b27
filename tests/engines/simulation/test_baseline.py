"""The benchmark's NumPy baseline does the same work as the kernel, in every row."""

from dataclasses import replace

import numpy as np
import pytest
from engines.simulation.plain import simulated
from scipy import stats

from benchmarks import baseline
from benchmarks.simulation import WORKLOADS

STEPS, RUNS = 24, 400


@pytest.mark.parametrize("work", [work for work in WORKLOADS if work.size < 100 and work.n <= 100], ids=str)
def test_the_errors_have_the_same_distribution(work):
    small = replace(work, n=min(work.n, 9))
    trial, runs = small.trial(), RUNS // 4 if work.kind == "softmax" else RUNS
    period = trial.network.mixing.period
    curves = simulated(trial, STEPS, range(runs))
    ends = [baseline.simulate(trial, work.kind, STEPS + phase, runs, **work.constants) for phase in range(period)]
    assert curves.steps[-1] == STEPS
    for ours, theirs in zip([curves.decentralized, curves.centralized], np.mean(ends, axis=0), strict=True):
        assert stats.ks_2samp(ours[:, -1], theirs).pvalue > 1e-4
