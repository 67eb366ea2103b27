import inspect
import math
import pydoc
import re
import runpy

import networkx as nx
import numpy as np
import pytest
from support import ALGORITHMS, ROOT

import dsgd_transient as dt
from dsgd_transient import progress
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.trial import Conditions

RING = dt.network("ring", 8)
MOMENTUM = runpy.run_path(str(ROOT / "examples/algorithm.py"))["momentum"]


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, MOMENTUM])
def test_both_engines_measure_every_algorithm_alike(algorithm):
    exact = dt.transient_time(dt.Quadratic(), RING, algorithm=algorithm, engine="exact")
    found = dt.transient_time(dt.Quadratic(), RING, algorithm=algorithm, runs=2000)
    assert abs(found.value - exact.value) <= found.ci_high - found.ci_low + 1 < max(0.2 * exact.value, 12)
    assert list(found.curves) == list(exact.curves)


def test_gossip_rounds_are_a_power_of_the_matrix():
    cubed = np.linalg.matrix_power(RING.matrix, 3)
    rounds = dt.transient_time(dt.Ridge(), RING, gossip_rounds=3, threshold=1.2, engine="exact")
    assert rounds.value > 0 and rounds == dt.transient_time(dt.Ridge(), cubed, threshold=1.2, engine="exact")


def test_every_form_of_a_network_gives_one_result(tmp_path):
    nx.write_edgelist(nx.cycle_graph(8), tmp_path / "ring.edges")
    np.save(tmp_path / "ring.npy", RING.matrix)
    forms = [RING, nx.cycle_graph(8), RING.matrix, tmp_path / "ring.edges", str(tmp_path / "ring.npy")]
    assert len({dt.transient_time(dt.Quadratic(), form) for form in forms}) == 1


@pytest.mark.parametrize("engine", ["simulation", "exact"])
@pytest.mark.parametrize("scale", [100, 1e6])
def test_divergence_is_never_a_number(engine, scale):
    found = dt.transient_time(dt.Quadratic(), RING, step={"scale": scale, "offset": 1}, engine=engine)
    assert found.status == "diverged" and math.isnan(found.value)
    offset = float(re.search(r"early steps .* offset of ([\d,]+) cures", found.note)[1].replace(",", ""))
    assert (
        dt.transient_time(dt.Quadratic(), RING, step={"scale": scale, "offset": offset}, engine="exact").status == "ok"
    )


def test_max_steps_ends_a_run():
    found = dt.transient_time(dt.Quadratic(), RING, max_steps=1000)
    assert (found.status, found.curves.index[-1]) == ("not_reached", 1000) and math.isnan(found.value)


def test_a_simulation_waits_for_a_transient_that_starts_late():
    options = {"step": {"scale": 2, "offset": 3000}, "threshold": 1.01}
    exact = dt.transient_time(dt.Ridge(dim=1), RING, engine="exact", **options)
    assert dt.transient_time(dt.Ridge(dim=1), RING, **options).value == pytest.approx(exact.value, rel=0.3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"threshold": 1}, "threshold: must be greater than 1"),
        ({"engine": "exakt"}, "simulation, exact"),
        ({"algorithm": "adam"}, "Use dsgd, dgd"),
        ({"runs": 1}, "runs: must be greater than or equal to 2"),
        ({"runs": 10**6}, "20000"),
        ({"max_steps": 0.5}, "max_steps: must be a valid integer"),
        ({"gossip_rounds": 0}, "gossip_rounds: must be greater"),
        ({"algorithm": lambda x, gradient: x}, "must take x, gradient, step and mix"),
        ({"algorithm": lambda x, gradient, step, mix: x}, "never uses mix"),
        ({"step": [0.01]}, "as in {constant: 0.01}"),
        ({"metric": "best"}, "'agents', 'average'"),
        ({"link_failure": 1}, "less than 1"),
        ({"algorithm": lambda x, gradient, step, mix, memory: mix(x)}, "memory values"),
        ({"algorithm": lambda x, gradient, step, mix: mix(max(x, gradient))}, "np.where"),
        ({"algorithm": lambda x, gradient, step, mix: mix(math.tanh(x))}, "not math's"),
        ({"algorithm": lambda x, gradient, step, mix: mix(np.arctan(x))}, "np.arctan"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(dt.InputError, match=words):
        dt.transient_time(dt.Quadratic(), RING, **options)


def test_a_long_call_shows_its_cost_and_progress(monkeypatch, capsys):
    dt.transient_time(dt.Quadratic(), RING, engine="exact")
    assert not capsys.readouterr().err
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    dt.transient_time(dt.Quadratic(), dt.network("ring", 40), max_steps=1000)
    assert re.search(r'roughly .*max_steps.* Use engine="exact".* steps/s', capsys.readouterr().err, re.DOTALL)
    dt.transient_time(dt.Quadratic(), RING, progress=False)
    assert not capsys.readouterr().err


def test_every_public_name_exists():
    assert all(getattr(dt, name) for name in dt.__all__)


@pytest.mark.parametrize(
    ("kind", "keywords", "words"),
    [
        (dt.Ridge, {"dims": 3}, "Ridge.dims: unknown key. Did you mean dim"),
        (dt.Logistic, {"split": "sorted"}, "split: must be 'random'"),
        (dt.Step, {"constant": 1, "offset": 2}, "Step: give constant alone"),
        (dt.TopK, {"share": 10}, "less than or equal to 1"),
    ],
)
def test_a_bad_keyword_of_any_class_gets_a_remedy(kind, keywords, words):
    with pytest.raises(dt.InputError, match=words):
        kind(**keywords)


@pytest.mark.parametrize("engine", ["simulation", "exact"])
def test_no_transient_time_is_read_off_rounding_errors(engine):
    noiseless = dt.Ridge(noise_variance=0, penalty=0, placement="identical")
    found = dt.transient_time(noiseless, dt.network("ring", 6), engine=engine, step={"constant": 0.5}, runs=32)
    assert found.status == "not_reached" and "floating point" in found.note


def test_no_offset_is_offered_for_a_rule_that_is_slowly_unstable():
    def overreaching(x, gradient, step, mix):
        return 1.0005 * mix(x) - 0.0005 * x - step * gradient

    # W has an eigenvalue just short of −1, which the rule tips over.
    swing = dt.network(matrix=[[1e-4, 1 - 1e-4], [1 - 1e-4, 1e-4]])
    options = {"algorithm": overreaching, "engine": "exact", "local_steps": 2}
    found = dt.transient_time(dt.Quadratic(), swing, **options)
    assert found.status == "diverged" and "cures" not in found.note


def test_a_ratio_that_is_still_before_the_errors_underflow_is_read():
    noiseless = dt.Ridge(noise_variance=0, penalty=0, placement="identical")
    assert dt.transient_time(noiseless, dt.network("ring", 6), engine="exact").status == "no_transient"


def test_a_ratio_that_creeps_up_under_a_slowly_shrinking_step_is_not_called_settled():
    def heavy_ball(x, gradient, step, mix, m):
        m = 0.5 * m + gradient
        return mix(x - step * m), m

    case = dt.Quadratic(curvatures=[1, 1]), dt.network("star", 5)
    options = {"algorithm": heavy_ball, "step": {"power": 0.3}, "threshold": 50, "runs": 64, "max_steps": 30_000}
    assert dt.transient_time(*case, engine="exact", **options).value > 10**7
    assert dt.transient_time(*case, **options).status == "not_reached"


def test_a_simulation_says_that_it_can_miss_a_brief_rise_among_many_stages():
    step = {"stages": [[0, 0.1], *([2000 + 10 * stage, 0.2] for stage in range(17))]}
    found = dt.transient_time(dt.Quadratic(), dt.network("ring", 4), step=step, threshold=50, runs=32)
    assert found.value < 2000 and "step 2,000" in found.note


PUBLIC = [getattr(dt, name) for name in dt.__all__ if name not in ("SNAKEFILE", "plots", "InputError")]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_help_is_short_and_describes_every_parameter(public):
    text = inspect.getdoc(public)
    assert "\nExamples\n" in text and len(pydoc.render_doc(public).splitlines()) < 160
    if "\nParameters\n" in text:
        section = re.search(r"Parameters\n-+\n(.*?)\n\n", text, re.DOTALL)[1]
        described = {name for line in re.findall(r"^\w[\w, ]*\w|^\w", section, re.M) for name in line.split(", ")}
        assert described == set(inspect.signature(public).parameters)
    else:
        assert "\nAttributes\n" in text
    assert inspect.isclass(public) or "\nReturns\n" in text


@pytest.mark.parametrize(
    ("function", "models"),
    [(dt.transient_time, [Conditions, Goal]), (dt.simulate, [Conditions]), (dt.predict, [Conditions])],
)
def test_the_keywords_are_the_configs_keys_with_their_defaults(function, models):
    parameters = inspect.signature(function).parameters
    for name, key in (item for model in models for item in model.model_fields.items()):
        assert parameters[name].default in (key.default, None)


def test_what_a_new_user_types_first():
    exact = {"engine": "exact", "threshold": 30}
    constant = dt.transient_time(dt.Quadratic(), RING, step={"constant": 0.01}, **exact)
    assert dt.transient_time({"kind": "quadratic"}, {"topology": "ring", "n": 8}, step=0.01, **exact) == constant
    found = dt.transient_time(dt.Quadratic(), {"topology": "ring", "sizes": [8]}, algorithm="DSGD", engine="exact")
    assert found.value == 1360 and found.plot().get_xscale() == "log"
    features, labels = np.random.default_rng(0).normal(size=(1000, 3)), np.arange(1000) % 2
    assert repr(dt.Logistic(features, labels, penalty=2)) == "Logistic(data=(<1,000 × 3>, <1,000>), penalty=2.0)"
    with pytest.raises(dt.InputError, match="takes keywords"):
        dt.Ridge(3)
    with pytest.raises(TypeError, match="runs"):
        dt.predict(dt.Quadratic(), RING, runs=10)


def test_a_sweep_takes_the_objects_that_transient_time_takes():
    own = runpy.run_path(str(ROOT / "examples/problem.py"))
    problem = next(value for name, value in own.items() if inspect.isfunction(value) and name != "gradient")
    networks = [
        dt.network("ring", 6, weights="metropolis"),
        nx.path_graph(5),
        nx.star_graph(4),
        {"matrix": RING.matrix},
    ]
    swept = dt.sweep({"experiments": [{"name": "a", "problem": problem, "networks": networks, "runs": 32}]})
    assert swept.cases.topology.tolist() == ["ring", "graph 2", "graph 3", "matrix 4"]
    alone = [dt.transient_time(problem, each, runs=32).value for each in networks]
    assert swept.cases.transient_time.tolist() == alone
