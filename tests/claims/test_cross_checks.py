import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.claims import cross_checks
from dsgd_transient.trials.trial import Trial


def test_the_published_numbers_come_out(monkeypatch):
    monkeypatch.setattr(cross_checks, "RELAYSGD_STEPS", {6: 49})
    monkeypatch.setattr(cross_checks, "INSTANCES", 3)
    chain, ring, star, tracking = cross_checks.frames()["cross_checks"].ratio
    assert chain == pytest.approx(1, abs=1e-4) and (ring, star) == pytest.approx((1, 1), abs=1e-9)
    assert tracking == pytest.approx(1, abs=0.15)


def test_the_random_quadratic_is_as_described():
    problem = cross_checks.random_quadratic(6, np.random.default_rng(0))
    trial = Trial.of(problem, dt.network("ring", 6))
    assert np.linalg.eigvalsh(problem.hessians) == pytest.approx(np.tile(np.linspace(0.5, 1, 10) ** 2, (6, 1)))
    assert trial.oracle.model.heterogeneity == pytest.approx(1)
    assert np.linalg.norm(trial.start[0] - trial.instance.optimum) == pytest.approx(100)
