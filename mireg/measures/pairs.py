"""Many pairs of columns, as an estimator's ``pairwise`` function receives them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mireg.data import Column, Variable
from mireg.kernels.arrays import Counts, Floats
from mireg.kernels.columns import SortedColumns
from mireg.measures.sample import Sample
from mireg.rows import RowStructure
from mireg.rows.persistence import block_counts
from mireg.rows.structure import SMALLEST_SUBSAMPLE, WINDOWS_PER_BLOCK
from mireg.stats.folds import BLOCKS, FOLDS

_FIRST, _SECOND, _NO_WEIGHTS = np.zeros(1, np.int64), np.ones(1, np.int64), np.zeros(0)
_NO_FOLDS = np.zeros((0, 0), np.uint8)


class Pairs(NamedTuple):
    """Pairs of sorted columns. The two of a pair have the same rows, and neither is constant.

    Attributes:
        columns: The columns. Several pairs may share one.
        xs: The place of each pair's x.
        ys: The place of each pair's y.
        structure: The account of the rows that holds for all the pairs.
        are_serial: For each pair, whether nearby rows depend on each other.
        sample: Gives one of the pairs by its position, for an estimator that takes them singly.
    """

    columns: SortedColumns
    xs: Counts
    ys: Counts
    structure: RowStructure
    are_serial: NDArray[np.bool_]
    sample: Callable[[int], Sample]

    @classmethod
    def of(cls, x: Column, y: Column, structure: RowStructure) -> Pairs:
        """The one pair of a single estimate, so that it takes the same steps as a table's."""
        columns = SortedColumns.blank(2, x.n)
        columns.set_column(0, x.sorting, is_label=x.is_label)
        columns.set_column(1, y.sorting, is_label=y.is_label)

        def sample(_: int) -> Sample:
            return Sample([Variable([x]), Variable([y])], structure)

        return cls(columns, _FIRST, _SECOND, structure, np.array([structure.window > 0]), sample)

    def for_kernels(self) -> tuple[Any, tuple[Counts, Counts, Counts], tuple[Floats, Any]]:
        """``(*columns,), (xs, ys, lines), (weights, folds)``, in the types that kernels take.

        ``weights`` is empty if all rows weigh the same. ``folds[lines[i]]`` has each row's fold
        for pair i, and the line is -1 if its rows are independent. A row's copies are not in the
        columns' order: their weight is added to its own.
        """
        structure, columns, lines = self.structure, self.columns, np.full(len(self.xs), -1)
        weights = _NO_WEIGHTS if structure.weights is None else np.array(structure.weights, float)
        folds, groups = [], structure.groups
        if structure.has_copies:
            originals, merged = _merged_copies(structure)
            codes = columns.codes[np.union1d(self.xs, self.ys)]
            # A row that two samples share differs from its twin in the label of its sample.
            if np.array_equal(codes, codes[:, originals]):
                columns, weights, groups = columns.without_copies(originals), merged, None
        if groups is not None:
            lines[:], folds = 0, [_by_group(groups)]
        if len(serial := self.are_serial.nonzero()[0]):
            counts = block_counts(self.columns, self.xs[serial], self.ys[serial])
            used = list(dict.fromkeys(counts))
            lines[serial] = [len(folds) + used.index(count) for count in counts]
            folds += [_by_block(structure, count) for count in used]
        dealt = np.array(folds, np.uint8) if folds else _NO_FOLDS
        return (*columns,), (self.xs, self.ys, lines), (weights, dealt)


class PairValues(NamedTuple):
    """What an estimator's ``pairwise`` function returns.

    Attributes:
        values: Each pair's MI in nats, or NaN to have the pair estimated singly.
        methods: The estimator that really ran: one name for all, or an array of them.
        reasons: What to tell the user, likewise.
        worth: How many independent rows each pair's are worth, if it has measured that.
    """

    values: Floats
    methods: str | NDArray[np.object_]
    reasons: str | NDArray[np.object_] = ""
    worth: Floats | None = None


def _merged_copies(structure: RowStructure) -> tuple[Counts, Floats]:
    """Each row's original, and the weights that leave the copies none, summing to Kish's size."""
    groups, rows = structure.groups, np.arange(structure.n)
    assert groups is not None
    original_of = np.empty(groups.max() + 1, np.int64)
    original_of[groups] = rows
    weights = np.bincount(original_of[groups], structure.weights, structure.n).astype(np.float64)
    return original_of[groups], weights * (weights.sum() / (weights**2).sum())


def _by_group(groups: Counts) -> Counts:
    """Each row's fold. Only chance may set the folds apart, since their scatter stands for it.

    Groups are therefore dealt one by one: blocks of them would follow the table's sort key.
    """
    is_used = np.bincount(groups) > 0
    turns = np.random.default_rng(0).permutation(np.count_nonzero(is_used)) % FOLDS
    return np.asarray(turns[(np.cumsum(is_used) - 1)[groups]])


def _by_block(structure: RowStructure, count: int) -> Counts:
    """Folds of about ``count`` blocks, or of the fewest if a longer window was told than found."""
    window = structure.n // (WINDOWS_PER_BLOCK * count) * (count < BLOCKS)
    if SMALLEST_SUBSAMPLE * structure.window > structure.n:
        window = structure.window
    return RowStructure(structure.n, groups=structure.groups, window=window).folds(0).fold
