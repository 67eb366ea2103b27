"""The matrices of the two rules that a trial compares, in the stable basis."""

import numpy as np

from dsgd_transient.algorithms.basis import stable_form
from dsgd_transient.algorithms.linear import LinearForm, linear_form
from dsgd_transient.algorithms.rules.basic import dsgd
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.model.trial import Trial


def own_form(trial: Trial) -> LinearForm:
    return stable_form(linear_form(trial.rule))


def central_form(trial: Trial) -> LinearForm:
    """Centralized SGD is DSGD on a network that erases every mode but the consensus."""
    return linear_form(trace(dsgd, Surroundings(trial.network, 1)))


def oscillates(form: LinearForm) -> bool:
    """Whether the rule's slow modes have complex eigenvalues, as those of EDAS do."""
    changes = form.at(np.array([1e-9]), np.array([1e-4]))[0, 0, :, :-1]
    return bool(abs(np.linalg.eigvals(changes).imag).max() > 1e-3)
