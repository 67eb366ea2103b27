"""Wide and sparse data, against the dense path and against plain sums."""

import numpy as np
import pytest
from scipy.sparse import csr_array, hstack, issparse
from sklearn.datasets import dump_svmlight_file, load_digits

import dsgd_transient as dt
from dsgd_transient.problems import models
from dsgd_transient.problems.eigenbasis import block_lanczos
from dsgd_transient.theory.closed_form import predicted
from dsgd_transient.trials.trial import Trial

RING = dt.network("ring", 40)
PIXELS, DIGITS = load_digits(return_X_y=True)


def answers(problem):
    closed_form = predicted(Trial.of(problem, RING), threshold=2).total
    return closed_form, dt.transient_time(problem, RING, engine="approximate").value


def test_lanczos_gives_the_quadratic_forms_of_the_inverse():
    rng = np.random.default_rng(0)
    eigenvalues, starts = 0.01 + 10 * rng.random(600) ** 8, rng.normal(size=(4, 600))
    values, _, weights, _ = block_lanczos(lambda rows: rows * eigenvalues, starts)
    assert np.sum(weights / values) == pytest.approx(np.mean(starts**2 @ (1 / eigenvalues)), rel=0.01)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (dt.Softmax, {"split": "by_label"}),
        (dt.Softmax, {"penalty": 0.01, "split": "by_label"}),
        (dt.Logistic, {"classes": [3, 8], "split": "by_label", "penalty": 0.1}),
        (dt.LeastSquares, {"penalty": 0.5, "split": "by_label"}),
    ],
)
def test_products_alone_give_what_the_eigenvectors_give(monkeypatch, kind, settings):
    dense = answers(kind(PIXELS, DIGITS, **settings))
    monkeypatch.setattr(models, "MAX_DIAGONALISED", 0)
    assert answers(kind(PIXELS, DIGITS, **settings)) == pytest.approx(dense, rel=0.015)


def test_empty_columns_change_nothing():
    padded = hstack([csr_array(PIXELS), csr_array((len(PIXELS), 3000))], format="csr")
    narrow, wide = (dt.Logistic(rows, DIGITS, classes=[3, 8], split="by_label") for rows in (PIXELS, padded))
    assert answers(wide) == pytest.approx(answers(narrow), rel=0.015)


def test_a_sparse_file_stays_sparse_and_gives_the_dense_answers(tmp_path):
    dump_svmlight_file(PIXELS, DIGITS, str(tmp_path / "rows.svm"), zero_based=False)
    sparse, dense = (
        dt.Softmax(data=tmp_path / "rows.svm", split="by_label"),
        dt.Softmax(PIXELS, DIGITS, split="by_label"),
    )
    assert issparse(Trial.of(sparse, RING).oracle.model.objective.features)
    assert answers(sparse) == pytest.approx(answers(dense), rel=1e-4)
    curves = [dt.simulate(problem, RING, 20, runs=8).to_numpy() for problem in (sparse, dense)]
    np.testing.assert_allclose(*curves, rtol=1e-6)
