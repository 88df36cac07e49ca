"""The smooth functions of a column's bins whose products are the model's terms."""

import math

import numpy as np
from numpy.typing import NDArray

from mireg import kernels
from mireg.kernels import lanes
from mireg.stats import Floats
from mireg_plugins.estimators.models.loglinear.algebra import WIDTH, blank

MOST_TERMS = 48
MOST_ATOMS = 4
"""Each comes before the curved terms, so more of them would crowd those out."""
_NOTHING = 1e-10


@kernels.helper
def smooth_terms(shares: Floats, atom_bins: NDArray[np.int64], most_bins: int) -> Floats:
    """The normal score z, a flag for each atom, z², and then ever faster cosines along the bins.

    Polynomials would do too, but theirs peak in the tails, where a stray row passes for a link.
    """
    count, most = len(shares), min(3 * most_bins // 4, MOST_TERMS)
    scores, widths, below, length = np.empty(count), np.empty(count), 0.0, 0.0
    integral = _score_integral(below)
    for i in range(count):
        below += shares[i]
        integral, lower = _score_integral(below), integral
        scores[i] = (integral - lower) / shares[i]
        widths[i] = math.sqrt(min(shares[i], 2 / count))  # An atom takes up no room of the waves.
        length += widths[i]
    first, wave, before, below = np.empty(count), np.empty(count), np.empty(count), 0.0
    terms, weights = blank(min(most + 1, count), count), blank(1, count)
    weighted, overlaps = blank(count, len(terms)), blank(1, len(terms))
    for i in range(count):
        before[i] = first[i] = math.cos(math.pi * (below + widths[i] / 2) / length)
        wave[i], below = 2 * first[i] ** 2 - 1, below + widths[i]
        terms[0, i], weights[0, i], weighted[i, 0] = 1, shares[i], shares[i]
    atoms = 0
    while atoms < MOST_ATOMS and atom_bins[atoms] >= 0:
        atoms += 1
    made = 1
    for turn in range(-atoms - 1, 2 * len(terms)):
        if made == len(terms):
            break
        for i in range(count):
            if turn > 0:
                wave[i], before[i] = 2 * first[i] * wave[i] - before[i], wave[i]
                terms[made, i] = wave[i]
            elif -atoms <= turn < 0:
                terms[made, i] = i == atom_bins[turn + atoms]
            else:
                terms[made, i] = scores[i] * (scores[i] if turn == 0 else 1.0)
        made += _orthonormalise(terms, made, weights, weighted, overlaps)
    return terms[1:made]


@kernels.helper
def _score_integral(share: float) -> float:
    """The integral of u^0.14 − (1 − u)^0.14, Tukey's close likeness of the normal quantile."""
    return float(math.pow(share, 1.14) + math.pow(max(1 - share, 0.0), 1.14))


@kernels.inline
def _orthonormalise(
    terms: Floats, new: int, weights: Floats, weighted: Floats, overlaps: Floats
) -> bool:
    """Take the earlier terms out of a new one, and scale it. False if nothing of it is left.

    ``weighted`` has the earlier terms times the weights, one to a column, and receives this one.
    """
    width, depth, square = terms.shape[1], weighted.shape[1], 0.0
    for _ in range(2):
        for old in range(0, new, WIDTH):
            total = lanes.splat(0.0)
            for i in range(len(weighted)):
                total += lanes.broadcast(terms, new * width + i) * lanes.load(
                    weighted, i * depth + old
                )
            lanes.store(overlaps, old, total)
        squares = lanes.splat(0.0)
        for at in range(0, width, WIDTH):
            rest = lanes.load(terms, new * width + at)
            for old in range(new):
                rest -= lanes.broadcast(overlaps, old) * lanes.load(terms, old * width + at)
            lanes.store(terms, new * width + at, rest)
            squares += rest * rest * lanes.load(weights, at)
        square = lanes.total(squares)
        if square > 0.05:  # Where little is left, rounding matters, and a second pass removes it.
            break
    if square <= _NOTHING:
        return False
    scale = 1 / math.sqrt(square)
    for i in range(len(weighted)):
        terms[new, i] *= scale
        weighted[i, new] = terms[new, i] * weights[0, i]
    return True
