"""The minimiser of a smooth, strongly convex function, from its gradient and products with its Hessian."""

from collections.abc import Callable

import numpy as np

VectorMap = Callable[[np.ndarray], np.ndarray]
MAX_STEPS = 200


def minimiser(
    gradient: VectorMap, hessian_at: Callable[[np.ndarray], VectorMap], start: np.ndarray, typical: float
) -> np.ndarray:
    """Newton's method, until rounding stops it. The caller checks that the gradient has become small enough.

    `typical` is the size of the terms that the gradient averages, which sets the size of its rounding errors.
    """
    x, slope = start, gradient(start)
    for _ in range(MAX_STEPS):
        norm = np.linalg.norm(slope)
        if not norm > 1e-15 * typical:
            break
        x_next, slope_next = along(gradient, x, newton_direction(hessian_at(x), slope), slope)
        only_rounding_left = norm < 1e-12 * typical and not np.linalg.norm(slope_next) < norm / 2
        if only_rounding_left or np.linalg.norm(x_next - x) <= 1e-15 * np.linalg.norm(x):
            break
        x, slope = x_next, slope_next
    return x


def newton_direction(hessian: VectorMap, slope: np.ndarray) -> np.ndarray:
    """−H⁻¹·slope, or −slope where the function is flat, as a robust loss is far from its minimum."""
    from scipy.sparse.linalg import LinearOperator, cg

    with np.errstate(all="ignore"):
        direction = cg(LinearOperator((len(slope),) * 2, hessian, dtype=float), -slope, rtol=1e-3)[0]
    return direction if np.isfinite(direction).all() and direction @ slope < 0 else -slope


def along(gradient: VectorMap, x: np.ndarray, direction: np.ndarray, slope: np.ndarray) -> tuple[np.ndarray, ...]:
    """Halve a step until the function falls. Returns the point reached and its gradient.

    A convex function falls for as long as its derivative along the step is negative. Unlike its values, that
    derivative stays informative down to rounding.
    """
    for length in 0.5 ** np.arange(60):
        reached = x + length * direction
        slope_there = gradient(reached)
        if slope_there @ direction <= 0 or np.linalg.norm(slope_there) < np.linalg.norm(slope) / 2:
            return reached, slope_there
    return x, slope
