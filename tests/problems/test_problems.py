import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression, Ridge

import dsgd_transient as dt
from dsgd_transient.problems.catalogue import PROBLEMS
from dsgd_transient.problems.custom import gradient_moments
from dsgd_transient.trials.trial import Trial

N = 7
RING = dt.network("ring", N)
BUILT_IN = [problem() for kind, problem in PROBLEMS.items() if kind != "custom"]
UNUSUAL = [
    dt.Quadratic(curvatures=[1, 3], placement="ordered", curvature_spread=0.5),
    dt.Quadratic(targets=np.arange(21).reshape(N, 3) ** 2, curvature_spread=0.9),
    dt.Ridge(dim=3, penalty=0.1, feature_range=2),
    dt.Logistic(split="by_label", penalty=0.01),
    dt.Softmax(classes=[7, 1, 4], split="dirichlet", concentration=0.1, penalty=0.01),
    dt.LeastSquares(split="in_order", scale=False),
]
every_problem = pytest.mark.parametrize("problem", BUILT_IN + UNUSUAL, ids=lambda problem: problem.kind)


def instance_of(problem, seed=0):
    return Trial.of(problem, RING, seed=seed).instance


@every_problem
def test_sampled_gradients_have_the_stated_moments(problem):
    rng = np.random.default_rng(0)
    instance = instance_of(problem)
    model = instance.model(1)
    assert model.gradients.sum(axis=0) == pytest.approx(0, abs=1e-11)
    assert model.noise.sum(axis=1) == pytest.approx(model.noise_at(np.tile(instance.optimum, (N, 1))))
    assert instance.model(4).noise == pytest.approx(model.noise / 4)

    point = instance.optimum + rng.normal(size=len(instance.optimum))
    means, variances, draws = gradient_moments(dt.Instance(**vars(instance) | {"optimum": point}), N, rng)
    # All the rows are taken, so on data the moments are exact.
    slack = 1e-9 if instance.rows else 5 * np.sqrt(variances / draws)
    assert (abs(means - model.mean_gradients(np.tile(point, (N, 1)))) <= slack).all()
    assert variances.sum(axis=1) == pytest.approx(
        model.noise_at(np.tile(point, (N, 1))), rel=1e-9 if instance.rows else 0.05
    )


@every_problem
def test_hessians_are_derivatives_of_the_gradients(problem):
    instance = instance_of(problem)
    model = instance.model(1)
    directions = np.random.default_rng(0).normal(size=model.gradients.shape)
    ahead, behind = (model.mean_gradients(instance.optimum + shift * directions) for shift in (1e-5, -1e-5))
    assert model.hessian_products(directions) == pytest.approx((ahead - behind) / 2e-5, rel=1e-6, abs=1e-7)

    axes = model.basis.expand(np.eye(len(instance.optimum))).T
    for c in (0, -1):
        product = model.hessian_products(np.tile(axes[:, c], (N, 1))).mean(axis=0)
        assert product == pytest.approx(model.curvatures[c] * axes[:, c], abs=1e-9)
    convexity, smoothness = instance.curvature_range
    assert convexity <= model.curvatures.min() + 1e-9 and model.curvatures.max() <= smoothness


@pytest.mark.parametrize("problem", UNUSUAL[2:5], ids=lambda problem: problem.kind)
def test_drawn_noise_has_the_stated_variance_along_each_axis(problem):
    model, rng = instance_of(problem).model(2), np.random.default_rng(0)
    draws = np.array([model.sampled_noise(rng) for _ in range(3000)])
    along = model.basis.project(draws)
    assert (along**2).mean(axis=(0, 1))[-3:] == pytest.approx(model.noise.mean(axis=0)[-3:], rel=0.2)


def plain_objective(problem, instance, x):
    def mean_loss(rows):
        if problem.kind == "logistic":
            return np.logaddexp(0, -rows @ x).mean()
        features, labels = rows[:, :-1], rows[:, -1]
        if problem.kind == "least_squares":
            return np.mean((features @ x - labels) ** 2) / 2
        scores = features @ x.reshape(-1, features.shape[1]).T
        return np.mean(logsumexp(scores, axis=1) - scores[np.arange(len(rows)), labels.astype(int)])

    return np.mean([mean_loss(rows) for rows in instance.rows]) + problem.penalty * x @ x / 2


@every_problem
def test_excess_is_accurate_near_the_optimum_and_far_from_it(problem):
    instance = instance_of(problem)
    direction = np.random.default_rng(0).normal(size=len(instance.optimum))
    bend = instance.model(1).hessian_products(np.tile(direction, (N, 1))).mean(axis=0) @ direction
    points = instance.optimum + np.outer([1e-8, 1, 1e4], direction)
    near, *far = instance.excess(points)
    assert near == pytest.approx(1e-16 * bend / 2, rel=1e-5, abs=0)
    if instance.rows:
        least = plain_objective(problem, instance, instance.optimum)
        assert far == pytest.approx([plain_objective(problem, instance, x) - least for x in points[1:]])


def rows_and_shares(instance):
    shares = np.concatenate([np.full(len(shard), 1 / (N * len(shard))) for shard in instance.rows])
    return np.concatenate(instance.rows), shares


def test_optima_are_scikit_learns():
    classifier = LogisticRegression(C=20, fit_intercept=False, solver="newton-cholesky", tol=1e-14)
    instance = instance_of(dt.Logistic(penalty=0.05))
    rows, shares = rows_and_shares(instance)
    signs = (-1) ** np.arange(len(rows))
    assert instance.optimum == pytest.approx(classifier.fit(rows * signs[:, None], signs, shares).coef_[0], abs=1e-10)

    for problem, reference in [
        (dt.Softmax(classes=[0, 1, 2], penalty=0.05, split="dirichlet"), classifier),
        (dt.LeastSquares(penalty=0.05, scale=False), Ridge(alpha=0.05, fit_intercept=False)),
    ]:
        instance = instance_of(problem)
        rows, shares = rows_and_shares(instance)
        expected = reference.fit(rows[:, :-1], rows[:, -1], shares).coef_.ravel()
        assert instance.optimum == pytest.approx(expected, abs=1e-8)


def test_pixels_up_to_255_give_the_instance_of_scaled_ones():
    digits = dt.Logistic().dataset
    raw, scaled = instance_of(dt.Logistic(data=(digits.features * 255 / 16, digits.labels))), instance_of(dt.Logistic())
    assert np.concatenate(raw.rows) == pytest.approx(np.concatenate(scaled.rows)) and raw.step == scaled.step


def test_the_simulation_refuses_too_many_coordinates():
    problem = dt.Softmax(data=(np.zeros((40, 2000)), np.arange(40) % 10))
    with pytest.raises(dt.InputError, match=r"not 20,010.* Use the approximate engine"):
        dt.simulate(problem, dt.network("ring", 4), 10)


@pytest.mark.parametrize(("model", "placed"), [(dt.Quadratic, "slowest"), (dt.Ridge, "ordered")])
def test_placements(model, placed):
    own, shuffled, same = (instance_of(model(placement=p)).linear.targets for p in (placed, "random", "identical"))
    assert sorted(own) == sorted(shuffled) and list(own) != list(shuffled)
    assert same == pytest.approx(np.full(N, own.mean()))


def test_ordered_targets_and_unequal_curvatures():
    instance = instance_of(dt.Quadratic(placement="ordered", heterogeneity=2, curvature_spread=0.6))
    assert instance.linear.targets == pytest.approx([-3, -2, -1, 0, 1, 2, 3])
    assert instance.linear.hessians[:, 0] / instance.linear.curvatures[0] == pytest.approx(
        [0.4, 0.6, 0.8, 1, 1.2, 1.4, 1.6]
    )
    assert instance.optimum == pytest.approx([0.8])


def test_targets_stay_fixed_on_another_network():
    problem = dt.Quadratic(heterogeneity=3, noise_variance=2)
    targets = instance_of(problem).linear.targets
    fixed = problem.with_targets(targets)
    assert problem.follows_network and not fixed.follows_network and fixed.noise_variance == 2
    assert Trial.of(fixed, dt.network("star", N)).instance.linear.targets.tolist() == targets.tolist()
    assert dt.Quadratic.model_validate_json(fixed.model_dump_json()).targets == fixed.targets


@pytest.mark.parametrize("columns", [1, 2])
def test_targets_from_files(tmp_path, columns):
    targets = np.random.default_rng(0).normal(size=(N, columns))
    np.save(tmp_path / "t.npy", targets)
    np.savetxt(tmp_path / "t.txt", targets)
    np.savetxt(tmp_path / "t.csv.gz", targets, delimiter=",", header=",".join("ab"[:columns]), comments="")
    for path in tmp_path.iterdir():
        instance = instance_of(dt.Quadratic(targets=str(path)))
        assert instance.start.tolist() == targets.tolist() and instance.optimum == pytest.approx(targets.mean(axis=0))


def test_a_header_without_targets_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n")
    with pytest.raises(dt.InputError, match="one for each agent"):
        instance_of(dt.Quadratic(targets=tmp_path / "t.csv"))


def test_node_numbers_are_not_taken_for_targets(tmp_path):
    (tmp_path / "t.csv").write_text("node,target\n" + "".join(f"{node},0.5\n" for node in range(N)))
    with pytest.raises(dt.InputError, match="seems to number the agents"):
        instance_of(dt.Quadratic(targets=tmp_path / "t.csv"))


@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        (dt.Quadratic, {"targets": [1, 2]}, "targets for 2 agents, but the network has 7"),
        (dt.Quadratic, {"targets": [1, np.nan]}, "finite numbers"),
        (dt.Quadratic, {"targets": [[1, 2], [3]]}, "equal length"),
        (dt.Quadratic, {"targets": np.ones((N, 3)), "curvatures": [1, 2]}, "curvatures has 2 and targets has 3"),
        (dt.Quadratic, {"targets": np.ones(N), "placement": "ordered"}, "Remove placement"),
        (dt.Logistic, {"concentration": 0.1}, "Set split: dirichlet"),
        (dt.Logistic, {"data": np.ones((5, 3))}, "a pair"),
        (dt.Logistic, {"data": (np.ones((4, 3)), [0, 1, 0, 1])}, "4 rows cannot be shared among 7"),
    ],
)
def test_refusals(model, settings, cause):
    with pytest.raises(ValueError, match=cause):
        instance_of(model(**settings))
