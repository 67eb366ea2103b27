"""The approximate engine's value must not depend on the processor."""

import os
import subprocess
import sys

import numpy as np
import pytest

import dsgd_transient as dt

DIGITS_ON_A_GRID = "dt.transient_time(dt.Logistic(), dt.network('grid', 16), engine='approximate').value"


def test_any_basis_of_the_eigenspaces_gives_one_result(monkeypatch):
    def curves():
        return dt.transient_time(dt.Logistic(), dt.network("grid", 16), engine="approximate").curves.to_numpy()

    usual, eigh, rng = curves(), np.linalg.eigh, np.random.default_rng(0)

    def rotated_eigh(matrix):
        values, vectors = eigh(matrix)
        for value in np.unique(values.round(11)):
            space = values.round(11) == value
            rotation = np.linalg.qr(rng.normal(size=(space.sum(),) * 2))[0] * rng.choice([-1, 1])
            vectors[:, space] = vectors[:, space] @ rotation
        return values, vectors

    monkeypatch.setattr(np.linalg, "eigh", rotated_eigh)
    assert np.isfinite(usual).any() and curves() == pytest.approx(usual, rel=1e-6, nan_ok=True)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it names kernels for x86")
def test_an_older_processors_kernels_give_the_same_value():
    older = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4"}
    program = [sys.executable, "-c", f"import dsgd_transient as dt; print({DIGITS_ON_A_GRID})"]
    assert float(subprocess.check_output(program, env=os.environ | older)) == eval(DIGITS_ON_A_GRID)
