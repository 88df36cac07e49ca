"""Split the rows in two, in a way that depends on the data and the seed but not on their order."""

import math

import numpy as np

from mireg_plugins.estimators.modelling import Floats, Rows

# In many columns a neighbour search compares nearly every pair of rows.
PAIRS_PER_ROW = 10_000


def comes_first(x: Floats, y: Floats) -> bool:
    """Whether x is to play x. The wider side does; the answer flips if the two are exchanged."""
    if x.shape[1] != y.shape[1]:
        return bool(x.shape[1] > y.shape[1])
    by_x, by_y = np.argsort(x[:, 0], kind="stable"), np.argsort(y[:, 0], kind="stable")
    return np.argsort(by_y)[by_x].tobytes() <= np.argsort(by_x)[by_y].tobytes()


def shuffled_rows(x: Floats, rng: np.random.Generator) -> Rows:
    """A random order of the rows, counted from the order of x's first column."""
    return np.argsort(x[:, 0], kind="stable")[rng.permutation(len(x))]


def folds(n: int) -> list[tuple[Rows, Rows]]:
    """Training and held-out rows, both ways round. Any leading part of the rows has both alike."""
    even, odd = np.arange(0, n, 2), np.arange(1, n, 2)
    return [(even, odd), (odd, even)]


def searchable_rows(n: int, width: float = math.inf) -> int:
    """How many of n rows a neighbour search can take, if its time is to stay linear in n."""
    return n if width <= 3 else min(n, math.isqrt(PAIRS_PER_ROW * n))
