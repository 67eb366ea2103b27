import math
from dataclasses import replace

import numpy as np
import pytest

import dsgd_transient as dt
from dsgd_transient.trials.trial import Trial

RING = dt.network("ring", 7)


def own(gradient, optimum=(0.0, 0.0)):
    return lambda network, rng: dt.Instance(
        gradient=gradient, normals=2, optimum=optimum, step=dt.Step(scale=3, offset=6)
    )


def noisy(out, x, agent, sample):
    for c in range(len(x)):
        out[c] = x[c] + sample.normal[c] / 2**0.5


def test_an_own_problem_gives_the_result_of_its_built_in_twin():
    twin = dt.Quadratic(curvatures=[1, 1], placement="identical")
    assert dt.transient_time(own(noisy), RING) == dt.transient_time(twin, RING, engine="simulation")


def forgetful(out, x, agent, sample):
    out[0] = x[0]


def overreaching(out, x, agent, sample):
    out[2] = x[0]


def branching(out, x, agent, sample):
    out[0] = 1 if x[0] > 0 else -1


def scalar(out, x, agent, sample):
    out[0] = math.exp(x[0])


def sliced(out, x, agent, sample):
    out[:] = x + sample.normal


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (own(noisy, [0, 0.1]), "optimum is wrong: coordinate 1"),
        (own(forgetful), "unwritten"),
        (own(overreaching), "IndexError"),
        (own(branching), "np.where"),
        (own(scalar), "NumPy for math"),
        (own(sliced), "Loop over the coordinates"),
        (lambda network, rng: None, "return an Instance"),
    ],
)
def test_mistakes_in_an_own_problem_are_named(problem, words):
    with pytest.raises(dt.InputError, match=words):
        dt.simulate(problem, RING, 10)


def from_rows(built_in, **changes):
    """A user's problem with the gradient and rows of a built-in one, and no optimum."""
    kept = {name: getattr(built_in, name) for name in ("gradient", "parameters", "rows", "step")}
    instance = dt.Instance(**kept, start=np.zeros(len(built_in.optimum)))
    return Trial.of(lambda network, rng: replace(instance, **changes), RING, batch=2)


@pytest.mark.parametrize(
    "problem",
    [dt.Logistic(penalty=1e-3, split="by_label"), dt.Softmax(classes=[1, 2, 3]), dt.LeastSquares(split="dirichlet")],
)
def test_rows_give_the_optimum_and_model_of_the_built_in_twin(problem):
    twin = Trial.of(problem, RING, batch=2)
    found, expected = from_rows(twin.instance).oracle.model, twin.oracle.model
    points = expected.optimum + np.random.default_rng(0).normal(size=expected.gradients.shape)
    assert found.optimum == pytest.approx(expected.optimum, abs=1e-10)
    assert found.curvatures == pytest.approx(expected.curvatures, rel=1e-5)
    assert found.noise.sum(axis=1) == pytest.approx(expected.noise.sum(axis=1))
    for method in ("hessian_products", "mean_gradients", "noise_at"):
        assert getattr(found, method)(points) == pytest.approx(getattr(expected, method)(points), abs=1e-7)


def test_an_exact_optimum_passes_with_rare_features_and_a_slightly_wrong_one_does_not():
    rng = np.random.default_rng(0)
    features = rng.random((7000, 150)) * (rng.random((7000, 150)) < np.geomspace(1, 1e-4, 150))
    exact = Trial.of(dt.LeastSquares(data=(features, rng.normal(size=7000)), penalty=0.01), RING).instance
    assert from_rows(exact, optimum=exact.optimum).instance.optimum == pytest.approx(exact.optimum, abs=1e-12)
    with pytest.raises(dt.InputError, match=r"optimum is wrong.*np.zeros\(151\)"):
        from_rows(exact, optimum=exact.optimum * 1.001)


TABLES = [np.array([[agent], [agent + 2.0]]) for agent in range(7)]
WEIGHTS = np.arange(1.0, 15).reshape(7, 2)


def on_tables(gradient, **more):
    given = {"rows": TABLES, "start": np.zeros(1), "step": dt.Step(scale=3, offset=30)} | more
    return Trial.of(lambda network, rng: dt.Instance(gradient=gradient, **given), RING)


def weighted(out, x, agent, sample, weights):
    # Given all the agents at once, this indexing would pick the wrong weights without an error.
    out[0] = weights[agent][0] * (x[0] - sample.row[0]) + weights[agent][1] * 0


def test_a_gradient_that_needs_one_agent_at_a_time():
    tables = [table[:1] for table in TABLES]
    model = on_tables(weighted, rows=tables, parameters=(np.tile(WEIGHTS[:, :1], 7),)).oracle.model
    assert model.optimum == pytest.approx([np.average(range(7), weights=WEIGHTS[:, 0])])


def with_added_noise(out, x, agent, sample):
    out[0] = x[0] - sample.row[0] + 2 * sample.normal[0]


def test_rows_with_added_noise():
    model = on_tables(with_added_noise, normals=1).oracle.model
    assert model.optimum == pytest.approx([4], abs=1e-10)
    assert model.noise == pytest.approx(np.full((7, 1), 1 + 4), rel=0.05)


def robust(out, x, agent, sample):
    out[0] = np.tanh(x[0] - sample.row[0] + sample.normal[0])


def kinked(out, x, agent, sample):
    out[0] = x[0] - 4 + np.where(x[0] < 4, -1.0, 0.001) + sample.row[0] - agent - 1


@pytest.mark.parametrize(("gradient", "normals"), [(robust, 1), (kinked, 0)])
def test_an_optimum_that_cannot_be_solved_for_must_be_given(gradient, normals):
    with pytest.raises(dt.InputError, match="cannot be found"):
        on_tables(gradient, normals=normals)
    assert on_tables(gradient, normals=normals, optimum=[4]).oracle.model is None


def test_the_objective_gives_the_excess_and_is_checked():
    instance = on_tables(with_added_noise, normals=1, objective=lambda x: (x[0] - 4) ** 2 / 2 + 9).instance
    assert instance.excess(np.array([[4.0], [6.0]])) == pytest.approx([0, 2])
    assert on_tables(with_added_noise, normals=1).instance.excess is None
    with pytest.raises(dt.InputError, match="not least at its optimum"):
        on_tables(with_added_noise, normals=1, objective=lambda x: x[0] ** 2)


def test_without_an_optimum_the_start_must_show_the_coordinates():
    with pytest.raises(dt.InputError, match=r"np.zeros\(dim\)"):
        on_tables(with_added_noise, normals=1, start=0.0)
