import numpy as np
import pandas as pd
import pytest
from made_up import cases, one, the_law, together

from dsgd_transient.analysis.comparisons import agreement, topologies


@pytest.mark.parametrize(("factor", "agrees"), [(1.05, True), (1.3, False)])
def test_disagreement_is_noticed(factor, agrees):
    simulated = cases(lambda n, gap: factor * the_law(n, gap), "simulation")
    assert set(agreement(together(cases(), simulated)).agrees) == {agrees}


def case_of(outcome, engine):
    if isinstance(outcome, str):
        return one(np.nan, engine, status=outcome)
    return one(outcome, engine, status="ok" if outcome else "no_transient")


@pytest.mark.parametrize(
    ("simulated", "exact", "agrees"),
    [
        (1818, "never", False),
        ("diverged", 1000, False),
        (0, 6455, False),
        ("never", "diverged", False),
        ("never", "never", True),
        (0, 0, True),
        ("not_reached", 1e9, pd.NA),
    ],
)
def test_a_pair_is_kept_whatever_its_statuses(simulated, exact, agrees):
    table = agreement(together(case_of(simulated, "simulation"), case_of(exact, "exact")))
    assert table.agrees.tolist()[0] is agrees


@pytest.mark.parametrize(
    ("approximate", "verdicts"),
    [(10_400, [True, True]), (11_000, [True, False]), (14_000, [False, False]), ("out_of_range", [pd.NA, pd.NA])],
)
def test_an_approximate_value_is_held_to_five_percent(approximate, verdicts):
    table = agreement(together(one(10_000, "simulation"), one(10_000), case_of(approximate, "approximate")))
    table = table.set_index(["engine", "against"])
    assert len(table) == 3
    pairs = table.loc[[("simulation", "approximate"), ("approximate", "exact")]]
    assert pairs.agrees.tolist() == verdicts
    assert pairs.exact.isna().tolist() == [True, False]


def ranks(engine, **times):
    table = together(*(one(time, engine, name, ranked=True) for name, time in times.items()))
    return topologies(table, pd.DataFrame()).set_index("topology")["rank"].to_dict()


def test_ties_are_ties():
    assert ranks("exact", a=7, b=5, c=5, d=np.nan, e=0) == {"e": 1, "b": 2, "c": 2, "a": 4, "d": None}
    assert ranks("simulation", a=100, b=115, c=130, d=200) == {"a": 1, "b": 1, "c": 1, "d": 4}
    assert ranks("approximate", a=100, b=108, c=130) == {"a": 1, "b": 1, "c": 3}


def test_the_worst_case_and_the_users_data_are_ranked_apart():
    own = one(500, "simulation", "campus", ranked=True)
    references = together(
        *(own.assign(targets=targets) for targets in ("worst case", "own data")),
        one(900, targets="worst case"),
        one(100, targets="own data"),
    )
    assert topologies(own, references)[["targets", "topology", "role", "rank"]].to_numpy().tolist() == [
        ["own data", "ring", "peer", 1],
        ["own data", "campus", "measured", 2],
        ["worst case", "campus", "measured", 1],
        ["worst case", "ring", "peer", 2],
    ]


def test_a_network_is_ranked_by_its_most_trusted_value():
    table = together(one(90, "approximate"), one(110, "simulation"), one(np.nan, status="not_reached"))
    assert topologies(table.assign(ranked=True), pd.DataFrame()).transient_time.tolist() == [110]
