"""Invertible maps for `mireg.Task.mapped`. They make a task harder and leave its MI alone."""

from collections.abc import Callable, Sequence

import numpy as np

from mireg_plugins.distributions.parts import Floats

Map = Callable[[Floats], Floats]


def normal_cdf(values: Floats) -> Floats:
    from scipy.special import ndtr

    return ndtr(values)


def half_cube(values: Floats) -> Floats:
    return values * np.sqrt(np.abs(values))


def swiss_roll(uniform: Floats) -> Floats:
    """Wind one column on (0, 1) into a curve in the plane."""
    angle = 1.5 * np.pi * (1 + 2 * uniform)
    return np.column_stack([angle * np.cos(angle), angle * np.sin(angle)]) / 21


def wiggle(*waves: tuple[float, float, float]) -> Map:
    """Add sine waves, each (amplitude, frequency, phase), too gentle to turn the slope negative."""
    return lambda t: t + sum(size * np.sin(rate * t + phase) for size, rate, phase in waves)


def spiral(first: int, second: int) -> Map:
    """Turn two columns by an angle that grows with the row's length, which the turn keeps."""

    def turn(rows: Floats) -> Floats:
        plane = (rows[:, first] + 1j * rows[:, second]) * np.exp(1j * (rows**2).mean(axis=1))
        turned = rows.copy()
        turned[:, first], turned[:, second] = plane.real, plane.imag
        return turned

    return turn


def to_mixture(weights: Sequence[float], means: Sequence[float]) -> Map:
    """Give a standard normal column the margin of a mixture of unit normals."""

    def quantile(scores: Floats) -> Floats:
        # Bisection. The answer lies between what the lowest and the highest component would give.
        levels, low, gap = normal_cdf(scores), scores + min(means), max(means) - min(means)
        for _ in range(50):
            gap /= 2
            below = normal_cdf((low + gap)[:, None] - means) @ weights < levels
            low = low + gap * below
        return low

    return quantile
