"""A linear rule's matrices, in a basis in which rounding errors cannot build up."""

import numpy as np

from dsgd_transient.algorithms.linear import LinearForm, NotLinearError, linear_form
from dsgd_transient.algorithms.rule import Rule
from dsgd_transient.engines.exact.basis import stable_basis
from dsgd_transient.errors import InputError


class ModeMap(LinearForm):
    @property
    def invariant(self) -> np.ndarray:
        """The memory components that never change in the consensus mode."""
        return ~self.coefficients[:, 0].any(axis=(0, 2)) & (np.arange(self.size) > 0)


def mode_map(rule: Rule) -> ModeMap:
    try:
        form = linear_form(rule)
    except NotLinearError as cause:
        raise InputError(
            f"the exact engine needs a linear algorithm, and {rule.name} {cause}. Use the simulation engine"
        ) from None
    basis, coefficients = stable_basis(form.powers, form.coefficients)
    return ModeMap(form.powers, coefficients, basis @ form.start, basis @ form.constant_start)
