"""A linear rule's matrices, in a basis in which rounding errors cannot build up."""

import numpy as np

from dsgd_transient.algorithms.basis import invariant_memory, stable_form
from dsgd_transient.algorithms.linear import LinearForm, NotLinearError, linear_form
from dsgd_transient.algorithms.rule import Rule
from dsgd_transient.errors import InputError


class ModeMap(LinearForm):
    @property
    def invariant(self) -> np.ndarray:
        return invariant_memory(self)


def mode_map(rule: Rule) -> ModeMap:
    try:
        form = linear_form(rule)
    except NotLinearError as cause:
        raise InputError(
            f"the exact engine needs a linear algorithm, and {rule.name} {cause}. Use the simulation engine"
        ) from None
    return ModeMap(**vars(stable_form(form)))
