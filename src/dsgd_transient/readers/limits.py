"""The sizes that a user's network may have. They are checked before a file is loaded whole."""

from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.opening import parsing

MAX_AGENTS = 8192
"""Graphs without a known symmetry need a dense eigendecomposition, which takes 2 GB at this size."""

MAX_GENERAL_AGENTS = 2048
"""The limit for users' directed graphs and stacks, whose gap needs dense products and unsymmetric eigenvalues."""
MAX_STACK_ENTRIES = 2**25


def require_agents(n: int) -> None:
    if n < 2:
        raise InputError(f"the network has {n} {'agent' if n else 'agents'}. Give at least 2")
    if n > MAX_AGENTS:
        raise InputError(f"the network has more than {MAX_AGENTS} agents, which is the limit. Give a smaller one")


def require_affordable(n: int, matrices: int) -> None:
    """Refuse a user's directed or changing network that is too large."""
    if n > MAX_GENERAL_AGENTS:
        raise InputError(
            f"a directed or changing network of your own may have {MAX_GENERAL_AGENTS:,} agents, and this has {n:,}. "
            "Give a smaller one, or use a family"
        )
    most = min(1024, MAX_STACK_ENTRIES // n**2)
    if matrices > most:
        raise InputError(f"a period of {n} agents may have {most:,} matrices, not {matrices:,}. Give a shorter one")


def require_square(shape: tuple[int, ...]) -> None:
    """Refuse all but a square matrix or a stack of them, before it is loaded."""
    if len(shape) == 3 and shape[0] == shape[1] != shape[2]:
        raise InputError(f"the stack's shape is {shape}. Put its steps first, as np.moveaxis(stack, 2, 0) does")
    if len(shape) not in (2, 3) or shape[-1] != shape[-2] or not shape[0]:
        raise InputError(f"the matrix is not square: its shape is {shape}. Give an n × n matrix, or a stack of them")
    require_agents(shape[-1])
    if len(shape) == 3 and shape[0] > 1:
        require_affordable(shape[-1], shape[0])


def real_stack(values: Any) -> np.ndarray:
    """Finite real numbers, of shape (matrices, n, n)."""
    if hasattr(values, "toarray"):
        require_square(values.shape)
        values = values.toarray()
    elif isinstance(values, list | tuple):
        values = [real_stack(item)[0] if hasattr(item, "toarray") else item for item in values]
    with parsing("a square of real numbers", "Give n rows of n weights"):
        numbers = np.asarray(values)
        require_square(numbers.shape)
        numbers = numbers.astype(complex if np.iscomplexobj(numbers) else float, copy=False)
    for *_, row, column in np.argwhere(~np.isfinite(numbers) | (numbers.imag != 0))[:1]:
        raise InputError(f"row {row + 1}, column {column + 1} is not a finite real number. Fill in a weight")
    return numbers.real.reshape(-1, *numbers.shape[-2:])
