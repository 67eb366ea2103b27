"""The direction of the agents' gradients b on which DSGD disagrees most.

Under a small step α, the agents' distance from their average settles on a cycle −α·e. A step takes e to W(e + b),
less its mean. So e is linear in b, and the mean of ‖e‖² over a period is a quadratic form in b. With H local steps,
e grows by b a step between exchanges, and its mean square is ‖e + (H − 1)b/2‖² plus a constant. Random matrices
are replaced by their mean.
"""

import numpy as np

from dsgd_transient.networks.gaps import Exchanges
from dsgd_transient.networks.spectra import top_direction


def largest(exchanges: Exchanges, local_steps: int) -> np.ndarray:
    if exchanges.laplacian_eigenvalues is None:
        return top_direction(_dense_form(exchanges, local_steps))[1]
    form = _form_by_mode(exchanges, local_steps)
    top = np.isclose(form, form.max(), rtol=1e-7, atol=1e-20)
    return exchanges.spectrum.direction(np.append(False, top))


def _form_by_mode(exchanges: Exchanges, local_steps: int) -> np.ndarray:
    """The form's eigenvalues, from mode 1 on."""
    assert exchanges.laplacian_eigenvalues is not None
    eigenvalues = [1 - deltas[1:] for deltas in exchanges.laplacian_eigenvalues]
    from_rest = np.zeros(exchanges.n - 1)
    for factor in eigenvalues:
        from_rest = factor * (from_rest + local_steps)
    lag, form = from_rest / exchanges.period_eigenvalues()[1:], np.zeros(exchanges.n - 1)
    for factor in eigenvalues:
        form += abs(lag + (local_steps - 1) / 2) ** 2
        lag = factor * (lag + local_steps)
    return form


def _dense_form(exchanges: Exchanges, local_steps: int) -> np.ndarray:
    n = exchanges.n
    centring = np.eye(n) - 1 / n

    def centred(matrix: np.ndarray) -> np.ndarray:
        return matrix - matrix.mean(axis=0)

    from_rest = np.zeros((n, n))
    for matrix in exchanges.matrices("rows"):
        from_rest = centred(matrix @ (from_rest + local_steps * centring))
    lag, form = np.linalg.solve(np.eye(n) - centred(exchanges.product("rows")), from_rest), np.zeros((n, n))
    for matrix in exchanges.matrices("rows"):
        midway = lag + (local_steps - 1) / 2 * centring
        form += midway.T @ midway
        lag = centred(matrix @ (lag + local_steps * centring))
    return form
