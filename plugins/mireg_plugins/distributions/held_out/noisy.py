"""Held-out tasks with noisy channels, mixtures and counts."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from mireg import Task
from mireg_plugins.distributions.held_out.pieces import (
    gamma_entropy,
    noisy_copy,
    padded,
    shares_information,
)
from mireg_plugins.distributions.parts import Floats, Sample, as_text
from mireg_plugins.distributions.parts.exact import discrete_entropy, table_information


def reflect(rows: Floats) -> Floats:
    """Mix every column into every other. Doing it twice gives the rows back."""
    axis = np.arange(1.0, rows.shape[1] + 1)
    mixed: Floats = rows - 2 * np.outer(rows @ axis, axis) / (axis @ axis)
    return mixed


def _midpoints(low: float, high: float, cells: int = 600) -> Floats:
    return low + (np.arange(cells) + 0.5) * (high - low) / cells


def _from_density(density: Floats) -> float:
    """The MI of a smooth density on a fine grid, given up to a factor."""
    return table_information(density / density.sum())


def energy(d: int, freedom: float) -> Task:
    """The sum of squares of d normal columns, plus chi-squared noise."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.standard_normal((n, d))
        return x, (x**2).sum(axis=1) + rng.chisquare(freedom, n)

    information = gamma_entropy((d + freedom) / 2) - gamma_entropy(freedom / 2)
    return Task(draw=draw, mutual_info=information)


def ratio(noise: float) -> Task:
    """The ratio of two normal columns, which is Cauchy, plus Cauchy noise."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.standard_normal((n, 2))
        return x, x[:, 0] / x[:, 1] + noise * rng.standard_cauchy(n)

    return Task(draw=draw, mutual_info=math.log1p(1 / noise))


def gumbel(links: int, noise: float) -> Task:
    """Gumbel columns, and the same less Gumbel noise of this scale."""
    from scipy import special, stats

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.gumbel(size=(n, links))
        return x, x - noise * rng.gumbel(size=(n, links))

    # The trapezoid rule converges exponentially on such smooth densities.
    grid, step = np.linspace(-80, 80, 1601, retstep=True)
    of_noise = stats.gumbel_l(scale=noise)
    of_y = np.convolve(stats.gumbel_r.pdf(grid), of_noise.pdf(grid)) * step
    link = special.entr(of_y).sum() * step - of_noise.entropy()
    return Task(draw=draw, mutual_info=links * float(link))


def wald(links: int, level: float) -> Task:
    """The times at which drifting random walks first reach a level, and then one more."""
    from scipy import stats

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.wald(level, level**2, (n, links))
        return x, x + rng.wald(1, 1, (n, links))

    whole, last = (float(stats.invgauss(1 / to, scale=to**2).entropy()) for to in (level + 1, 1))
    return Task(draw=draw, mutual_info=links * (whole - last))


def volatility(d: int, shape: float) -> Task:
    """d normal columns y whose precision is the mean of two gamma columns: Student's t."""
    from scipy import special, stats

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.standard_gamma(shape, (n, 2))
        return x, rng.standard_normal((n, d)) / np.sqrt(x.mean(axis=1, keepdims=True))

    given_x = d / 2 * (math.log(4 * math.pi * math.e) - float(special.digamma(2 * shape)))
    scatter, freedom = np.eye(d) / shape, cast(int, 4 * shape)
    alone = float(stats.multivariate_t(np.zeros(d), scatter, df=freedom).entropy())
    return Task(draw=draw, mutual_info=alone - given_x)


def torus(noise: float) -> Task:
    """The sum of two angles, plus Cauchy noise, on the circle."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.uniform(0, 2 * math.pi, (n, 2))
        return x, (x.sum(axis=1) + noise * rng.standard_cauchy(n)) % (2 * math.pi)

    return Task(draw=draw, mutual_info=-math.log1p(-math.exp(-2 * noise)))


def cross(r: float) -> Task:
    """Normal margins, with a correlation of r or -r at random."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x, noise = rng.standard_normal((2, n))
        return x, rng.choice([-r, r], n) * x + math.sqrt(1 - r * r) * noise

    u, v = np.meshgrid(*[_midpoints(-7, 7)] * 2)
    arms = [np.exp(-(u**2) / 2 - (v - slope * u) ** 2 / (2 - 2 * r * r)) for slope in (r, -r)]
    return Task(draw=draw, mutual_info=_from_density(arms[0] + arms[1]))


def clusters(gap: float) -> Task:
    """Three overlapping clusters on a line, which x and y visit in different orders."""
    centres = gap * np.array([[-1, 0], [0, 1], [1, -1]])

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x, y = (rng.choice(centres, n) + rng.standard_normal((n, 2))).T
        return x, y

    bumps = np.exp(-((_midpoints(-gap - 7, gap + 7) - centres[:, :, None]) ** 2) / 2)
    return Task(draw=draw, mutual_info=_from_density(bumps[:, 0].T @ bumps[:, 1]))


def frank(theta: float) -> Task:
    """Frank's copula."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x, chance = rng.random((2, n))
        below = chance + (1 - chance) * np.exp(-theta * x)
        return x, -np.log1p(chance * math.expm1(-theta) / below) / theta

    bends = np.expm1(-theta * _midpoints(0, 1))
    density = np.outer(bends + 1, bends + 1) / (math.expm1(-theta) + np.outer(bends, bends)) ** 2
    return Task(draw=draw, mutual_info=_from_density(density))


def wave(noise: float) -> Task:
    """The sine of the sum of two angles, plus logistic noise."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.uniform(0, 2 * math.pi, (n, 2))
        return x, np.sin(x.sum(axis=1)) + rng.logistic(0, noise, n)

    gaps = _midpoints(-1 - 20 * noise, 1 + 20 * noise) - np.sin(_midpoints(0, 2 * math.pi))[:, None]
    return Task(draw=draw, mutual_info=_from_density(np.cosh(gaps / (2 * noise)) ** -2))


def rings(count: int, kept: float) -> Task:
    """Each side lies on one of some concentric rings, mostly the same one."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        ring = rng.integers(count, size=n)
        copy = np.where(rng.random(n) < kept, ring, rng.integers(count, size=n))
        radii = np.stack([ring, copy]) + rng.beta(3, 3, (2, n))
        points = radii * np.exp(2j * math.pi * rng.random((2, n)))
        return tuple(np.column_stack([side.real, side.imag]) for side in points)

    return Task(draw=draw, mutual_info=noisy_copy(count, kept))


def claims(d: int, exposure: float) -> Task:
    """Poisson counts that share one unseen Gamma(2) rate. Each side's total suffices."""
    from scipy import stats

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x, y = rng.poisson(exposure * rng.standard_gamma(2, (n, 1)), (2, n, d))
        return x, y

    first, second = np.meshgrid(*[np.arange(int(50 * d * exposure))] * 2)
    of_both = stats.nbinom(2, 1 / (1 + 2 * d * exposure)).pmf(first + second)
    table = of_both * stats.binom(first + second, 0.5).pmf(first)
    return Task(draw=draw, mutual_info=_from_density(table))


def logit(d: int, slope: float) -> Task:
    """A label whose log odds rise with the sum of d exponential columns."""
    from scipy import special, stats

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.standard_exponential((n, d))
        log_odds = slope * (x.sum(axis=1) - d)
        return x, as_text((log_odds > rng.logistic(size=n)).astype(int), 2)

    totals = _midpoints(0, 10 * d, 4000)
    table = stats.gamma(d).pdf(totals) * special.expit(np.outer([-slope, slope], totals - d))
    return Task(draw=draw, mutual_info=_from_density(table))


def votes(voters: int) -> Task:
    """A binomial count, whose chance is the first of two exponential columns over their sum."""
    from scipy import stats

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.standard_exponential((n, 2))
        return x, rng.binomial(voters, x[:, 0] / x.sum(axis=1))

    tables = stats.binom(voters, _midpoints(0, 1, 4000)[:, None]).pmf(np.arange(voters + 1))
    return Task(draw=draw, mutual_info=math.log(voters + 1) - discrete_entropy(tables) / 4000)


def ranks(d: int, gap: float) -> Task:
    """The lower d and the upper d of 2d sorted uniform values, ``gap`` mean spacings apart."""
    from scipy.special import betainc, betaincinv

    def draw(n: int, rng: np.random.Generator) -> Sample:
        lower, upper = np.hsplit(np.sort(rng.random((n, 2 * d)), axis=1), 2)
        # The middle spacing is Beta(1, 2d), and becomes Beta(gap, 2d). The others share the rest.
        middle = upper[:, :1] - lower[:, -1:]
        stretch = (1 - betaincinv(gap, 2 * d, betainc(1, 2 * d, middle))) / (1 - middle)
        return lower * stretch, 1 - (1 - upper) * stretch

    return Task(draw=draw, mutual_info=shares_information(d, gap))


# Each takes the strength of its link.
TASKS: dict[str, Callable[[float], Task]] = {
    "claims-3x3": lambda s: claims(3, s),
    "clusters-4x4": lambda s: padded(clusters(3 * s), 3, 3).mapped(reflect, reflect),
    "cross-1x1": lambda s: cross(0.95 ** (1 / s)),
    "cross-10x10": lambda s: padded(cross(0.9 ** (1 / s)), 9, 9).mapped(reflect, reflect),
    "energy-6x1": lambda s: padded(energy(4, 4 / s), 2, 0),
    "frank-1x1": lambda s: frank(10 * s),
    "gumbel-3x3": lambda s: padded(gumbel(2, 1 / s), 1, 1).mapped(reflect, reflect),
    "logit-12x1": lambda s: padded(logit(8, s), 4, 0),
    "ranks-2x2": lambda s: ranks(2, 1 / s),
    "ratio-2x1": lambda s: ratio(1 / s),
    "rings-2x2": lambda s: rings(3, 0.8 ** (1 / s)),
    "torus-2x1": lambda s: torus(0.3 / s),
    "volatility-2x4": lambda s: volatility(4, 1 / s),
    "votes-4x1": lambda s: padded(votes(round(20 * s)), 2, 0),
    "wald-15x15": lambda s: padded(wald(2, 2 * s), 13, 13),
    "wave-5x1": lambda s: padded(wave(0.2 / s), 3, 0),
}
