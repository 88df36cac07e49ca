"""How many blocks a pair of series can be cut into, without the cost of finding its window.

A model measures chance by how its folds differ. Adjacent blocks lie in different folds, so
whatever lasts from one block into the next passes for a link. Very slow series need longer blocks.
"""

from functools import cache

import numpy as np

from mireg.kernels.arrays import Counts, Floats, Rows
from mireg.kernels.columns import SortedColumns
from mireg.kernels.compiling.decorators import jit
from mireg.rows.order import ramp
from mireg.stats.folds import BLOCKS, FOLDS

# Each term of a model gains about the product of the sides' persistences over BLOCKS, in nats.
# A dozen terms then stay within their noise up to the first, and are mostly chance from the second.
HARMLESS, HARMFUL = 0.1, 0.5


def block_counts(columns: SortedColumns, xs: Counts, ys: Counts) -> list[int]:
    """For pairs without gaps, from `BLOCKS` down to two for each fold."""

    @cache
    def of(at: int) -> float:
        return persistence(columns.codes[at], columns.distinct[at], columns.are_labels[at])

    def count(x: int, y: int) -> int:
        shared = of(y) * of(x) if of(y) > HARMLESS else 0.0
        return BLOCKS - FOLDS * round(ramp(shared, HARMLESS, HARMFUL) * (BLOCKS // FOLDS - 2))

    return list(map(count, xs.tolist(), ys.tolist()))


def persistence(codes: Rows, distinct: int, is_label: bool) -> float:
    """The covariance of adjacent blocks' means, as a share of the rows' variance.

    It is that of a number's dense ranks, or that of all a label's indicators together.
    """
    if len(codes) < BLOCKS or distinct < 2:
        return 0.0
    if is_label:
        return _of_labels(codes, np.zeros(distinct), np.zeros(distinct))
    return _of_ranks(codes)


@jit
def _of_ranks(ranks: Rows) -> float:
    n, mean, squares, products, previous = len(ranks), 0.0, 0.0, 0.0, 0.0
    for rank in ranks:
        mean, squares = mean + rank, squares + float(rank) ** 2
    mean /= n
    for block in range(BLOCKS):
        own, total = ranks[block * n // BLOCKS : (block + 1) * n // BLOCKS], 0
        for rank in own:
            total += rank
        level = total / len(own) - mean
        products, previous = products + level * previous, level
    return products / (BLOCKS - 1) / (squares / n - mean**2)


@jit
def _of_labels(codes: Rows, overall: Floats, in_block: Floats) -> float:
    """How often rows of adjacent blocks agree, beyond chance: Cohen's kappa."""
    n, agreeing, by_chance = len(codes), 0.0, 0.0
    for block in range(BLOCKS):
        start, stop = block * n // BLOCKS, (block + 1) * n // BLOCKS
        own, following = codes[start:stop], codes[stop : (block + 2) * n // BLOCKS]
        for code in own:
            in_block[code] += 1 / len(own)
        for code in following:
            agreeing += in_block[code] / len(following)
        for code in own:
            overall[code] += in_block[code] / BLOCKS
            in_block[code] = 0
    for share in overall:
        by_chance += share**2
    return (agreeing / (BLOCKS - 1) - by_chance) / (1 - by_chance)
