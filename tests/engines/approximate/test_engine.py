import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.algorithms.algorithm import algorithm
from dsgd_transient.algorithms.catalogue import ALGORITHMS
from dsgd_transient.algorithms.linear import linear_form_if_any
from dsgd_transient.trials.trial import Trial

RING = dt.network("ring", 16)
LINEAR = [name for name in ALGORITHMS if linear_form_if_any(Trial.of(dt.Quadratic(), RING, name).rule)]
UNEQUAL = dt.Quadratic(curvatures=[1, 2], placement="ordered", curvature_spread=0.5)


def both(problem, network, **options):
    return (dt.transient_time(problem, network, engine=engine, **options) for engine in ("approximate", "exact"))


@pytest.mark.parametrize("name", LINEAR)
@pytest.mark.parametrize(
    ("problem", "n"), [(dt.Ridge(), 20), (dt.Quadratic(placement="identical"), 64)], ids=["ridge", "identical"]
)
def test_every_linear_rule_agrees_with_the_exact_engine(problem, n, name):
    found, exact = both(problem, dt.network("ring", n), algorithm=name, step={"theta": 4}, threshold=1.2)
    assert found.value == pytest.approx(exact.value, rel=0.01)
    assert found.ci_low < exact.value < found.ci_high


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "average"},
        {"metric": "objective", "algorithm": "momentum"},
        {"step": {"power": 0.75}, "batch": 4},
        {"threshold": 1.01, "gossip_rounds": 3},
        {"step": {"theta": 1.5}},
    ],
    ids=str,
)
def test_unequal_hessians_agree_with_the_exact_engine(options):
    found, exact = both(UNEQUAL, RING, **options)
    assert found.value == pytest.approx(exact.value, rel=0.01)


@pytest.mark.parametrize("seed", range(30))
def test_a_number_is_within_five_percent_or_else_withheld(seed):
    rng = np.random.default_rng(seed)

    def any_of(*choices):
        return choices[rng.integers(len(choices))]

    problem = any_of(
        dt.Quadratic(placement="random", heterogeneity=any_of(0, 0.1, 10), curvature_spread=any_of(0, 0.3, 0.9)),
        dt.Ridge(dim=any_of(2, 50), penalty=any_of(0, 1), placement=any_of("ordered", "identical")),
    )
    network = dt.network(any_of("ring", "star", "path", "complete"), any_of(5, 12, 20))
    found, exact = both(problem, network, algorithm=any_of(*LINEAR), threshold=any_of(1.1, 2, 5))
    if found.status == "out_of_range":
        assert "Use the simulation engine" in found.note
        assert not exact.value > 20_000
    else:
        assert found.value == pytest.approx(exact.value, rel=0.05)


@pytest.mark.parametrize(
    ("split", "topology", "n", "low", "high"),
    [
        ("by_label", "ring", 10, 44_288, 47_461),
        ("by_label", "grid", 16, 99_192, 106_675),
        ("random", "ring", 24, 15_126, 15_796),
    ],
)
def test_the_digits_fall_within_simulated_intervals(split, topology, n, low, high):
    assert low < dt.transient_time(dt.Logistic(split=split), dt.network(topology, n), engine="approximate").value < high


def test_errors_too_large_for_a_quadratic_are_noticed():
    """The quadratic model alone gives 34,000 here, and the simulation 5,600."""
    from sklearn.datasets import load_iris

    problem = dt.Softmax(data=load_iris(return_X_y=True), penalty=1e-3)
    found = dt.transient_time(problem, dt.network("grid", 9), engine="approximate")
    assert found.status == "out_of_range"
    assert "too large for a quadratic" in found.note


def test_a_users_rows_give_what_the_built_in_problem_gives():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(96, 3))
    built_in = dt.Logistic(data=(features, features[:, 0] + rng.normal(size=96) > 0), split="by_label")

    def gradient(out, x, agent, sample):
        margin = sum(sample.row[c] * x[c] for c in range(len(x)))
        for c in range(len(x)):
            out[c] = x[c] - sample.row[c] / (1 + np.exp(margin))

    def own(network, rng):
        given = built_in(network, rng)
        return dt.Instance(gradient=gradient, rows=given.rows, start=np.zeros(4), step=given.step)

    mine, theirs = (dt.transient_time(problem, RING, engine="approximate").value for problem in (own, built_in))
    assert mine == pytest.approx(theirs, rel=1e-3)


def test_memory_of_the_last_iterate_survives_a_huge_ring():
    @algorithm(starts={"last_x": "x"})
    def as_published(x, gradient, step, mix, last_x, last_move):
        sent = 2 * x - last_x - step * gradient + last_move
        return mix(sent), x, step * gradient

    options = {"problem": dt.Quadratic(placement="identical"), "network": dt.network("ring", 2000)}
    mine, theirs = (
        dt.transient_time(**options, algorithm=rule, engine="approximate") for rule in (as_published, "edas")
    )
    assert mine.value == pytest.approx(theirs.value, rel=1e-4)


def test_memory_that_never_changes_gathers_no_rounding():
    options = {"problem": dt.Ridge(), "network": RING, "steps": 1e14, "algorithm": "dsmt"}
    last = dt.simulate(**options, engine="approximate").iloc[-1]
    assert last.dsgd_error == pytest.approx(last.sgd_error, rel=1e-3, abs=0)


@pytest.mark.parametrize("metric", ["agents", "objective"])
def test_curves_are_blank_at_first_and_then_near_the_exact_ones(metric):
    options = {"problem": UNEQUAL, "network": RING, "steps": 10**6, "metric": metric}
    found, exact = (dt.simulate(**options, engine=engine) for engine in ("approximate", "exact"))
    known = found.dropna()
    assert 1 < known.index[0] < 1000
    assert known.index.equals(found.loc[known.index[0] :].index)
    np.testing.assert_allclose(known, exact.loc[known.index], rtol=0.05)


def test_curves_reach_the_horizon():
    found = dt.transient_time(dt.Quadratic(), RING, engine="approximate", horizon=10**9)
    assert found.curves.dropna().index[-1] >= 10**9


def test_a_constant_step_gives_the_limit_of_the_ratio():
    options = {"problem": UNEQUAL, "network": RING, "step": {"constant": 0.001}}
    found = dt.transient_time(**options, engine="approximate")
    last = dt.simulate(**options, steps=10**6, engine="exact").iloc[-1]
    assert found.status == "never"
    assert float(found.note.rstrip(".").split()[-1]) == pytest.approx(last.dsgd_error / last.sgd_error, rel=0.02)


@pytest.mark.parametrize(
    ("problem", "options", "cause"),
    [
        (dt.Quadratic(), {"step": {"scale": 1000, "offset": 1}}, "unstable"),
        (dt.Ridge(dim=2000), {"step": {"scale": 20, "offset": 20}}, "unstable"),
        (dt.Quadratic(), {"step": {"theta": 0.4}}, "not above ½"),
        (dt.Quadratic(), {"metric": "average"}, "start is not yet forgotten"),
        (dt.Ridge(), {"algorithm": lambda x, g, step, mix: mix(x - step * g - step**2 * x)}, "towards the origin"),
        (dt.LeastSquares(data=(np.vander(np.arange(16.0), 3), np.arange(16.0))), {}, "no noise"),
    ],
)
def test_what_it_cannot_vouch_for_is_out_of_range(problem, options, cause):
    found = dt.transient_time(problem, RING, engine="approximate", **options)
    assert found.status == "out_of_range"
    assert cause in found.note


def test_a_biased_rule_never_catches_up():
    def decaying(x, gradient, step, mix):
        return mix(x - step * (gradient + 0.001 * x))

    assert dt.transient_time(dt.Ridge(), RING, algorithm=decaying, engine="approximate").status == "never"


@pytest.mark.parametrize(
    ("problem", "options", "need"),
    [
        (dt.Quadratic(), {"algorithm": "choco"}, "linear algorithm"),
        (dt.Quadratic(), {"link_failure": 0.1}, "fixed symmetric network"),
        (dt.Quadratic(), {"metric": "worst"}, "a metric"),
        (dt.Quadratic(), {"step": {"stages": [[0, 0.1], [10, 0.01]]}}, "without stages"),
    ],
)
def test_it_refuses_with_the_cause(problem, options, need):
    with pytest.raises(dt.InputError, match=need):
        dt.transient_time(problem, RING, engine="approximate", **options)
