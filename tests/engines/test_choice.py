"""The engine that `auto` takes, and the simulations that are refused."""

import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.engines.choice import chosen_engine
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.trial import Trial


@pytest.mark.parametrize(
    ("problem", "n", "conditions", "goal", "engine"),
    [
        (dt.Quadratic(), 100, {}, {}, "exact"),
        (dt.Quadratic(), 8, {}, {"runs": 200}, "simulation"),
        (dt.Quadratic(), 8, {}, {"precision": 0.1}, "simulation"),
        (dt.Quadratic(), 100, {}, {"max_steps": 1000}, "simulation"),
        (dt.Quadratic(), 8, {"metric": "worst"}, {}, "simulation"),
        (dt.Logistic(), 6, {}, {}, "simulation"),
        (dt.Logistic(split="by_label"), 64, {}, {}, "approximate"),
    ],
)
def test_the_choice(problem, n, conditions, goal, engine):
    assert chosen_engine("auto", Trial.of(problem, dt.network("ring", n), **conditions), Goal(**goal)).name == engine


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"engine": "simulation"}, "the exact engine"),
        ({"runs": 64}, "the exact engine"),
        ({"link_failure": 0.1}, "fewer agents"),
    ],
)
def test_a_hopeless_simulation_is_refused_with_what_would_work(settings, remedy):
    with pytest.raises(dt.InputError, match=f"Use {remedy}"):
        dt.transient_time(dt.Quadratic(), dt.network("ring", 100), **settings)


def test_the_simulation_takes_over_where_the_approximate_engine_declines(monkeypatch):
    monkeypatch.setattr("dsgd_transient.engines.choice.SMALL", 0)
    case = dt.Logistic(), dt.network("ring", 4)
    assert chosen_engine("auto", Trial.of(*case), Goal()).name == "approximate"
    assert dt.transient_time(*case, engine="approximate").status == "out_of_range"
    assert dt.transient_time(*case) == dt.transient_time(*case, engine="simulation")


def test_a_config_chooses_for_each_case_and_names_its_choice():
    networks = [{"topology": "ring", "sizes": [6, 64]}]
    experiment = {"name": "a", "problem": {"kind": "logistic", "split": "by_label"}, "networks": networks}
    table = dt.sweep({"experiments": [experiment]}).tables["transient_times"]
    assert list(table.engine) == ["simulation", "approximate"] and set(table.status) == {"ok"}


def test_the_early_steps_of_an_approximate_curve_are_simulated_and_marked():
    problem, ring = dt.Quadratic(start=1, curvatures=[1] * 8), dt.network("ring", 64)
    found = dt.transient_time(problem, ring, engine="approximate")
    early = found.curves.query("simulated == 1")
    exact = dt.simulate(problem, ring, early.index[-1], engine="exact").reindex(early.index).dropna()
    assert early.index[0] == 0 and len(exact) > 10 and found.curves.simulated.iloc[-1] == 0
    np.testing.assert_allclose(early.dsgd_error[exact.index], exact.dsgd_error, rtol=0.15)
    assert {"DSGD, simulated", "DSGD, approximate"} <= set(found.plot().get_legend_handles_labels()[1])
