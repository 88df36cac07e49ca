"""Held-out tasks whose densities mostly have hard edges."""

import math
from collections.abc import Callable

import numpy as np

from mireg import Task
from mireg_plugins.distributions.held_out.pieces import (
    dirichlet_entropy,
    gamma_entropy,
    noisy_copy,
    padded,
    shares_information,
)
from mireg_plugins.distributions.parts import Floats, Sample, as_text


def _lomax_entropy(width: int, shape: float) -> float:
    """Of ``width`` exponential columns that share one Gamma(shape) rate."""
    return sum((shape + width) / (shape + i) - math.log(shape + i) for i in range(width))


def ball(d: int, unseen: float) -> Task:
    """One point in the unit ball of 2d dimensions, uniform if ``unseen`` is 1 (Pearson type II)."""
    from scipy.special import gammaincinv

    def draw(n: int, rng: np.random.Generator) -> Sample:
        seen, rest = np.hsplit(rng.standard_normal((n, 2 * d + 2)), [2 * d])
        # Half the squared length of the rest is Gamma(1), and becomes Gamma(unseen).
        half_square = gammaincinv(unseen, -np.expm1(-(rest**2).sum(axis=1) / 2))
        on_sphere = _directions(np.column_stack([seen, np.sqrt(2 * half_square)]))
        return on_sphere[:, :d], on_sphere[:, d:-1]

    # Only the squared lengths of x and y are linked, as shares of one whole.
    return Task(draw=draw, mutual_info=shares_information(d / 2, unseen))


def simplex(d: int, unseen: float) -> Task:
    """Shares of one whole: d for x, d for y and one unseen, of this mean size beside theirs."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        shares = rng.dirichlet([*np.ones(2 * d), unseen], n)
        return shares[:, :d], shares[:, d:-1]

    return Task(draw=draw, mutual_info=shares_information(d, unseen))


def frailty(d: int, shape: float) -> Task:
    """Exponential lifetimes that share one unseen rate."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        lifetimes = rng.standard_exponential((n, 2 * d)) / rng.standard_gamma(shape, (n, 1))
        return lifetimes[:, :d], lifetimes[:, d:]

    return Task(draw=draw, mutual_info=2 * _lomax_entropy(d, shape) - _lomax_entropy(2 * d, shape))


def hazards(causes: int, lives: int, shape: float) -> Task:
    """Exponential lifetimes y, whose rate is the sum of the gamma columns of x."""
    from scipy.special import digamma

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.standard_gamma(shape, (n, causes))
        return x, rng.standard_exponential((n, lives)) / x.sum(axis=1, keepdims=True)

    total = causes * shape
    information = _lomax_entropy(lives, total) - lives * (1 - float(digamma(total)))
    return Task(draw=draw, mutual_info=information)


def arrivals(d: int, shape: float) -> Task:
    """d arrival times with gamma gaps, and the next d of a Poisson process."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        times = rng.standard_gamma([shape] * d + [1] * d, (n, 2 * d)).cumsum(axis=1)
        return times[:, :d], times[:, d:]

    return Task(draw=draw, mutual_info=gamma_entropy(d * shape + 1) - gamma_entropy(1))


def delays(links: int, signal: float, delay: float) -> Task:
    """Gamma columns, and the same after a gamma delay."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.standard_gamma(signal, (n, links))
        return x, x + rng.standard_gamma(delay, (n, links))

    information = links * (gamma_entropy(signal + delay) - gamma_entropy(delay))
    return Task(draw=draw, mutual_info=information)


def cauchy(d: int, noise: float) -> Task:
    """The mean of d Cauchy columns, plus Cauchy noise."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.standard_cauchy((n, d))
        return x, x.mean(axis=1) + noise * rng.standard_cauchy(n)

    return Task(draw=draw, mutual_info=math.log1p(1 / noise))


def levy(scale: float) -> Task:
    """A Lévy column, and its sum with another at this scale. The roots of their scales add up."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x, noise = rng.standard_normal((2, n)) ** -2
        return x, x + scale * noise

    return Task(draw=draw, mutual_info=2 * math.log(1 + scale**-0.5))


def maximum(d: int, b: float) -> Task:
    """The largest of d uniform columns, times a Beta(d - b, b) factor: Beta(d - b, b + 1)."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.random((n, d))
        return x, x.max(axis=1) * rng.beta(d - b, b, n)

    information = dirichlet_entropy(d - b, b + 1) - dirichlet_entropy(d - b, b) + 1 / d
    return Task(draw=draw, mutual_info=information)


def phase(harmonic: int, concentration: float) -> Task:
    """Two points in the plane. y's angle is a multiple of x's, plus von Mises noise."""
    from scipy import stats

    def draw(n: int, rng: np.random.Generator) -> Sample:
        angle = rng.uniform(0, 2 * math.pi, n)
        angles = angle, harmonic * angle + rng.vonmises(0, concentration, n)
        return tuple(
            rng.standard_gamma(4, (n, 1)) * np.column_stack([np.cos(turn), np.sin(turn)])
            for turn in angles
        )

    information = math.log(2 * math.pi) - float(stats.vonmises(concentration).entropy())
    return Task(draw=draw, mutual_info=information)


def _directions(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit


def sphere(concentration: float) -> Task:
    """Two points on the unit sphere, the second von Mises-Fisher about the first."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = _directions(rng.standard_normal((n, 3)))
        cosine = 1 + np.log(rng.uniform(math.exp(-2 * concentration), 1, (n, 1))) / concentration
        aside = _directions(np.cross(x, rng.standard_normal((n, 3))))
        return x, cosine * x + np.sqrt(1 - cosine**2) * aside

    alignment = concentration / math.tanh(concentration) - 1
    return Task(
        draw=draw, mutual_info=math.log(concentration / math.sinh(concentration)) + alignment
    )


def chessboard(d: int, squares: int, share: float) -> Task:
    """This share of the rows is uniform on the black squares of 2d axes, and the rest on all."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        cells = rng.integers(squares, size=(n, 2 * d))
        offsets, is_black = rng.random((n, 2 * d)), rng.random(n) < share
        cells[:, 0] ^= cells.sum(axis=1) % 2 * is_black
        points = cells + offsets
        return points[:, :d], points[:, d:]

    return Task(draw=draw, mutual_info=noisy_copy(2, share))


def echo(share: float, width: float) -> Task:
    """On a circle, y follows x closely in a share of the rows and ignores it in the rest."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.random(n)
        return x, (x + np.where(rng.random(n) < share, width, 1) * rng.random(n)) % 1

    near, far = share / width + 1 - share, 1 - share
    information = width * near * math.log(near) + (1 - width) * far * math.log(far)
    return Task(draw=draw, mutual_info=information)


def boxes(d: int, kept: float) -> Task:
    """Each side is uniform in one of d disjoint boxes, mostly the same one."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        box = rng.integers(d, size=n)
        copy = np.where(rng.random(n) < kept, box, rng.integers(d, size=n))
        return tuple(np.eye(d)[side] + rng.random((n, d)) for side in (box, copy))

    return Task(draw=draw, mutual_info=noisy_copy(d, kept))


def winner(d: int, kept: float) -> Task:
    """A label that mostly names the largest of d Laplace columns."""

    def draw(n: int, rng: np.random.Generator) -> Sample:
        x = rng.laplace(size=(n, d))
        label = np.where(rng.random(n) < kept, x.argmax(axis=1), rng.integers(d, size=n))
        return x, as_text(label, d)

    return Task(draw=draw, mutual_info=noisy_copy(d, kept))


def counts(counters: int, exposure: float) -> Task:
    """Poisson counts y at the Gamma(2) rate x. Their negative binomial total suffices."""
    from scipy import special, stats

    def draw(n: int, rng: np.random.Generator) -> Sample:
        rate = rng.standard_gamma(2, (n, 1))
        return rate, rng.poisson(exposure * rate, (n, counters))

    gain = counters * exposure
    totals = np.arange(int(100 * gain))
    chances = stats.nbinom(2, 1 / (1 + gain)).pmf(totals)
    # E log p(total | rate), where E[rate log(gain rate)] has a closed form.
    log_likelihood = 2 * gain * (float(special.digamma(3)) + math.log(gain) - 1)
    log_likelihood -= float(chances @ special.gammaln(totals + 1))
    return Task(draw=draw, mutual_info=float(special.entr(chances).sum() + log_likelihood))


# Each takes the strength of its link.
TASKS: dict[str, Callable[[float], Task]] = {
    "arrivals-3x3": lambda s: arrivals(3, s),
    "ball-4x4": lambda s: ball(4, 1 / s),
    "boxes-5x5": lambda s: boxes(5, 0.8 ** (1 / s)),
    "cauchy-1x1": lambda s: cauchy(1, 0.02 / s),
    "cauchy-3x1": lambda s: cauchy(3, 1 / s),
    "chessboard-1x1": lambda s: chessboard(1, 4, min(s, 1)),
    "chessboard-2x2": lambda s: chessboard(2, 2, min(s, 1)),
    "counts-4x3": lambda s: padded(counts(3, s), 3, 0),
    "delays-2x2": lambda s: delays(2, 4 * s, 2),
    "delays-20x20": lambda s: padded(delays(1, 3 * s, 1), 19, 19),
    "echo-1x1": lambda s: echo(0.5 ** (1 / s), 0.05),
    "frailty-6x6": lambda s: frailty(6, 2 / s),
    "hazards-4x3": lambda s: hazards(4, 3, 1 / s),
    "levy-1x1": lambda s: levy(1 / s),
    "maximum-5x1": lambda s: maximum(5, 1 / s),
    "phase-2x2": lambda s: phase(2, 3 * s),
    "phase-8x8": lambda s: padded(phase(1, 3 * s), 6, 6),
    "simplex-3x3": lambda s: simplex(3, 1 / s),
    "sphere-3x3": lambda s: sphere(4 * s),
    "winner-10x1": lambda s: padded(winner(4, 0.7 ** (1 / s)), 6, 0),
}
