"""A trial in the eigenvectors of W and of H̄, where a shared Hessian would let every entry evolve alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dsgd_transient.algorithms.basis import invariant_memory, stable_form
from dsgd_transient.algorithms.linear import LinearForm, linear_form
from dsgd_transient.algorithms.rules.basic import dsgd
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.spectra import Spectrum
from dsgd_transient.problems.instance import QuadraticModel


@dataclass(frozen=True, eq=False)
class Modes:
    """One method's recursion. Arrays run over (mode of W, axis of H̄), and mode 0 is √n times the agents' average."""

    form: LinearForm
    decays: np.ndarray
    model: QuadraticModel
    spectrum: Spectrum
    start: np.ndarray
    """X(0), one row an agent."""

    @classmethod
    def of_rule(cls, trial: Trial) -> "Modes":
        assert trial.oracle.model is not None
        return cls(
            stable_form(linear_form(trial.rule)),
            trial.network.decays,
            trial.oracle.model,
            trial.network.spectrum,
            trial.start,
        )

    @classmethod
    def of_centralized(cls, trial: Trial) -> "Modes":
        """Centralized SGD is DSGD with the consensus as its only mode."""
        assert trial.oracle.model is not None
        form = linear_form(trace(dsgd, Surroundings(trial.network, 1)))
        return cls(form, np.zeros(1), trial.oracle.model, trial.network.spectrum, trial.start)

    @property
    def shared_hessian(self) -> bool:
        return self.model.shared_hessian or len(self.decays) == 1

    def project(self, rows: np.ndarray) -> np.ndarray:
        """From one row an agent, in the problem's coordinates."""
        alone = len(self.decays) == 1
        components = rows.sum(axis=0, keepdims=True) / self.model.n**0.5 if alone else self.spectrum.project(rows)
        return components if self.model.axes is None else components @ self.model.axes

    def expand(self, components: np.ndarray) -> np.ndarray:
        """Undo `project`."""
        rows = components if self.model.axes is None else components @ self.model.axes.T
        alone = len(self.decays) == 1
        return np.repeat(rows / self.model.n**0.5, self.model.n, axis=0) if alone else self.spectrum.expand(rows)

    @cached_property
    def start_errors(self) -> np.ndarray:
        return self.project(self.start - self.model.optimum)

    @cached_property
    def pulls(self) -> np.ndarray:
        """The gradients at x*."""
        pulls = self.project(self.model.gradients)
        pulls[0] = 0
        return pulls

    @cached_property
    def noise(self) -> np.ndarray:
        """The gradients' variances at x*, averaged over each eigenspace, in which LAPACK may return any basis."""
        by_agent = self.model.noise
        if self.model.axes is not None:
            by_agent = eigenspace_means(by_agent.T, self.model.curvatures).T
        if len(self.decays) == 1:
            return by_agent.mean(axis=0, keepdims=True)
        return eigenspace_means(self.spectrum.variances(by_agent), self.decays)

    @cached_property
    def distinct_decays(self) -> tuple[np.ndarray, np.ndarray]:
        """The values, and the position of each mode's among them."""
        return eigenspaces(self.decays)

    def matrices(self, step_size: float, decays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A and B at each decay, where a step adds A·state + B·gradient to the state."""
        both = self.form.at(np.array([step_size]), decays)[0]
        # Memory that never changes in the consensus is 0 there. It is made to forget, or rounding would pile up in it.
        invariant, consensus = np.flatnonzero(invariant_memory(self.form)), np.flatnonzero(decays == 0)[:, None]
        both[consensus, :, invariant] = -np.eye(self.form.size)[invariant]
        return both[..., :-1], both[..., -1:]

    def leak(self, errors: np.ndarray) -> np.ndarray:
        """(H_i − H̄) times each agent's error: all that ties one entry to another."""
        return self.project(self.model.hessian_products(self.expand(errors))) - self.model.curvatures * errors

    def totals(self, squares: np.ndarray) -> np.ndarray:
        """Sum squared errors into the part of U on each axis, and then V."""
        return np.append(squares[0] / self.model.n, squares[1:].sum())


def eigenspaces(eigenvalues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct eigenvalues, and the position of each given one among them. Rounding errors distinguish none.

    >>> eigenspaces(np.array([2, 1, 2 + 1e-15]))
    (array([1., 2.]), array([1, 0, 1]))
    """
    ordered = np.sort(eigenvalues)
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 1e-8 * abs(ordered)]
    return distinct, distinct.searchsorted(eigenvalues, side="right") - 1


def eigenspace_means(rows: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
    """Replace each eigenvector's row by the mean over its eigenspace."""
    distinct, position = eigenspaces(eigenvalues)
    sums = np.zeros((len(distinct), rows.shape[1]))
    np.add.at(sums, position, rows)
    return (sums / np.bincount(position)[:, None])[position]
