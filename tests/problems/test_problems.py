import math
import runpy

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import ROOT

import dsgd_transient as dt
from benchmarks import baseline
from dsgd_transient.model.trial import Trial
from dsgd_transient.problems.custom import gradient_moments

RING = dt.network("ring", 7)


def instance_of(problem, seed=0):
    return Trial.of(problem, RING, seed=seed).instance


@pytest.mark.parametrize("problem", [dt.Quadratic(curvatures=[1, 3]), dt.Ridge(dim=3), dt.Logistic(split="by_label")])
def test_sampled_gradients_have_the_stated_moments_at_the_optimum(problem):
    instance = instance_of(problem)
    means, variances, draws = gradient_moments(instance, RING.n, np.random.default_rng(0))
    stated = instance.at_optimum()
    assert stated.gradients.sum(axis=0) == pytest.approx(0, abs=1e-13)
    assert (abs(means - stated.gradients) <= 5 * np.sqrt((variances + 1e-4) / draws)).all()
    assert variances.sum() / RING.n == pytest.approx(stated.noise.sum(), rel=0.03)


@pytest.mark.parametrize(("model", "placed"), [(dt.Quadratic, "slowest"), (dt.Ridge, "ordered")])
def test_placements(model, placed):
    own, shuffled, same = (instance_of(model(placement=p)).linear.targets for p in (placed, "random", "identical"))
    assert sorted(own) == sorted(shuffled) and list(own) != list(shuffled)
    assert same == pytest.approx(np.full(7, own.mean()))


def test_logistic_optimum_is_scikit_learns():
    instance = instance_of(dt.Logistic(penalty=0.05))
    rows = np.concatenate(instance.rows)
    shares = np.concatenate([np.full(len(shard), 1 / (7 * len(shard))) for shard in instance.rows])
    signs = (-1) ** np.arange(len(rows))
    model = LogisticRegression(C=20, fit_intercept=False, solver="newton-cholesky", tol=1e-14)
    assert instance.optimum == pytest.approx(model.fit(rows * signs[:, None], signs, shares).coef_[0], abs=1e-10)


@pytest.mark.parametrize("split", ["random", "by_label"])
def test_shards_are_disjoint_and_repeatable(split):
    problem = dt.Logistic(split=split, scale=False)
    first, again, other = (np.concatenate(instance_of(problem, seed).rows) for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    signed = problem.dataset.features * problem.dataset.signs[:, None]
    assert sorted(first[:, :-1].tolist()) == sorted(signed.tolist())
    assert (np.count_nonzero(np.diff(first[:, -1])) == 1) == (split == "by_label")


def test_pixels_up_to_255_give_the_result_of_scaled_ones(tmp_path):
    digits = dt.Logistic().dataset
    header = ",".join(["label", *(f"p{c}" for c in range(64))])
    table = np.column_stack([digits.signs, digits.features * 255 / 16])
    np.savetxt(tmp_path / "rows.csv", table, delimiter=",", header=header, comments="")
    raw, scaled = (
        dt.transient_time(problem, RING) for problem in (dt.Logistic(data=tmp_path / "rows.csv"), dt.Logistic())
    )
    assert raw == scaled and raw.status == "ok"


@pytest.mark.parametrize(
    ("problem", "algorithm"),
    [
        (dt.Logistic(split="by_label"), "dsgd"),
        (dt.Ridge(), "dsgt"),
        (dt.Ridge(), "edas"),
        (dt.Quadratic(), "dgd"),
        (dt.Quadratic(), "clipped"),
    ],
)
def test_kernel_agrees_with_the_numpy_baseline(problem, algorithm):
    rule = runpy.run_path(str(ROOT / "examples/algorithm.py")).get(algorithm, algorithm)
    last = dt.simulate(problem, RING, 60, runs=8000, algorithm=rule).iloc[-1]
    expected = baseline.simulate(
        Trial.of(problem, RING, rule), problem.kind, 60, 1000 if problem.kind == "logistic" else 8000
    )
    assert (last.dsgd_error, last.sgd_error) == pytest.approx(expected, rel=0.1)


def own(gradient, optimum=(0.0, 0.0)):
    return lambda network, rng: dt.Instance(
        gradient=gradient, normals=2, optimum=optimum, step=dt.Step(scale=3, offset=6)
    )


def noisy(out, x, agent, sample):
    for c in range(len(x)):
        out[c] = x[c] + sample.normal[c] / 2**0.5


def test_an_own_problem_gives_the_result_of_its_built_in_twin():
    twin = dt.Quadratic(curvatures=[1, 1], placement="identical")
    assert dt.transient_time(own(noisy), RING) == dt.transient_time(twin, RING)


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
