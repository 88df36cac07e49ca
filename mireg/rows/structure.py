"""The one account of how a table's rows depend on each other, and of what each stands for."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mireg.data.prepare import noise_for
from mireg.kernels.arrays import Counts, Floats
from mireg.rows.thinning import apart, by_weight
from mireg.stats.folds import BLOCKS, FOLDS, Folds

# A block is this many windows long, so that the gaps around it cost few training rows.
WINDOWS_PER_BLOCK = 4
# Along a sort key, a long block would hold values that no other block has.
SORTED_BLOCKS = 10 * BLOCKS
RECURRING = 3
SMALLEST_SUBSAMPLE = 20
"""A window that is found leaves at least this many rows to estimate from."""


@dataclass(frozen=True, eq=False)
class RowStructure:
    """What is known about the rows of a table, as told by the caller or as found in the data.

    Attributes:
        n: The number of rows.
        n_first: For two samples that were pooled, how many of the rows belong to the first.
        groups: A code for each row, or None. Rows with the same code may be dependent.
        has_copies: Whether the groups were found as copies of one row each.
        window: Rows at most this many places apart may be dependent.
        inflation: How many consecutive rows are worth one independent row.
        residual_inflation: For a test, the same once the link between x and y is granted.
            Infinite if that was not measured.
        order_was_read: Whether the window and the inflation were found, and not told.
        has_classes: Whether runs of similar rows were taken for classes of independent rows.
        is_sorted: Whether the rows are sorted or grouped by one of the variables.
        weights: Each row's weight, or None. They are positive, and add up to the number of
            observations that they are worth: the counts' sum, or Kish's effective sample size.
        are_counts: Whether each row stands for so many independent observations.
        left_out: In a whole table's account, the rows that lack a group or a weight, if any.
        seeks_serial: Whether it is a whole table's, in which each pair may still have a window.
        dealt: The folds that an estimator handed on with these rows, if any.

    Examples:
        >>> import numpy as np
        >>> from mireg.rows import RowStructure
        >>> subjects = RowStructure(600, groups=np.arange(600) // 20)
        >>> subjects.effective_size, len(subjects.folds(0)), len(subjects.subsamples(0)[0])
        (30, 5, 30)
    """

    n: int
    n_first: int | None = None
    groups: Counts | None = None
    has_copies: bool = False
    window: int = 0
    inflation: float = 1.0
    residual_inflation: float = math.inf
    order_was_read: bool = False
    has_classes: bool = False
    is_sorted: bool = False
    weights: Floats | None = None
    are_counts: bool = False
    left_out: NDArray[np.bool_] | None = None
    seeks_serial: bool = False
    dealt: Folds | None = None

    @property
    def is_dependent(self) -> bool:
        """Whether some rows must be kept apart."""
        return self.groups is not None or self.window > 0

    @property
    def is_plain(self) -> bool:
        """Whether the rows are independent, and all weigh the same."""
        return not self.is_dependent and self.weights is None and self.left_out is None

    @property
    def observations(self) -> int:
        """How many observations the rows stand for."""
        return round(self.weights.sum()) if self.are_counts and self.weights is not None else self.n

    @property
    def effective_size(self) -> int:
        """About how many independent rows of equal weight they are worth."""
        size = (self.n if self.weights is None else float(self.weights.sum())) / self.inflation
        return max(round(size if self.groups is None else min(size, self.n_groups)), 1)

    @property
    def thinning_bias(self) -> float:
        """About how many nats a subsample reads high, if it has more rows than all are worth.

        That happens in series so slow that the longest window leaves their rows dependent.
        """
        rows = min(self.n / (self.window + 1), SMALLEST_SUBSAMPLE)
        return max(math.log(rows * self.inflation / self.n), 0.0) if self.window else 0.0

    @property
    def n_groups(self) -> int:
        """How many groups there are. Without any, each row is its own."""
        return self.n if self.groups is None else int(np.count_nonzero(np.bincount(self.groups)))

    @property
    def rows_of_each(self) -> list[Counts]:
        """The positions of the rows of its one sample, or of each of the two."""
        return self._split(np.arange(self.n))

    def _split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        return [values] if self.n_first is None else np.split(values, [self.n_first])

    def take(self, rows: Counts) -> RowStructure:
        """The account of some of the rows, by their positions in rising order."""
        return replace(
            self,
            n=len(rows),
            n_first=None if self.n_first is None else int(np.searchsorted(rows, self.n_first)),
            groups=None if self.groups is None else self.groups[rows],
            weights=None if self.weights is None else self.weights[rows],
            dealt=None if self.dealt is None else self.dealt.take(rows),
            left_out=None
            if self.left_out is None or not self.left_out[rows].any()
            else self.left_out[rows],
        ).normalised()

    def normalised(self) -> RowStructure:
        """With sampling weights that add up to Kish's size in each sample, or none if all equal."""
        if self.weights is None or self.are_counts:
            return self
        shares = [own / (own.max(initial=0) or 1) for own in self._split(self.weights)]
        if all((own == 1).all() for own in shares):
            return replace(self, weights=None)
        scaled = [own * (own.sum() / max(own @ own, 1)) for own in shares]
        return replace(self, weights=np.concatenate(scaled))

    def followed_by(self, second: RowStructure) -> RowStructure:
        """The account of two samples that are pooled, from what was declared of each."""
        both, groups, weights = (self, second), None, None
        if any(each.groups is not None for each in both):
            ours, theirs = (np.arange(e.n) if e.groups is None else e.groups for e in both)
            groups = np.append(ours, ours.max() + 1 + theirs)
        if any(each.weights is not None for each in both):
            weights = np.concatenate(
                [np.ones(e.n) if e.weights is None else e.weights for e in both]
            )
        are_counts = self.are_counts or second.are_counts
        return RowStructure(
            self.n + second.n, self.n, groups, weights=weights, are_counts=are_counts
        )

    def expanded(self, most_rows: float) -> tuple[Counts, RowStructure]:
        """Each row as often as it was counted, and the account of those rows.

        Past ``most_rows``, all are repeated less often and keep the rest as their weights. Values
        that were seen once or twice stay apart from those that recur, which estimators ask.
        """
        assert self.are_counts and self.weights is not None
        counts = self.weights
        shrunk = np.ceil(counts * min(most_rows / counts.sum(), 1))
        repeats = np.clip(shrunk, np.minimum(counts, RECURRING), counts)
        rows = np.repeat(np.arange(self.n), repeats.astype(np.int64))
        weights = None if np.array_equal(repeats, counts) else counts / repeats
        return rows, replace(self, weights=weights).take(rows)

    def as_independent(self) -> RowStructure:
        """The same rows with the same weights, once thinning has left none that are dependent."""
        return replace(self, groups=None, has_copies=False, window=0, inflation=1.0, dealt=None)

    def folds(self, seed: int) -> Folds:
        """Folds of whole groups, or of consecutive rows, whether or not dependence was found."""
        if self.dealt is not None:
            return self.dealt
        shortest = min(map(len, self.rows_of_each))
        count = SORTED_BLOCKS if self.is_sorted else BLOCKS
        if self.window:
            count = min(count, max(shortest // (WINDOWS_PER_BLOCK * self.window), 2 * FOLDS))
        count = min(count, shortest)
        # Two samples are each spread over all the blocks.
        block = np.concatenate([np.arange(len(r)) * count // len(r) for r in self.rows_of_each])
        if self.groups is not None:
            block = self._with_groups_whole(count)
        elif self.are_counts and not self.window:  # Equal rows stand together, yet are independent.
            block = np.random.default_rng(seed).permutation(block)
        gap = min(self.window, shortest // count // 2)
        return replace(
            Folds.of_blocks(block, seed), gap=gap, groups=self.groups, window=self.window
        )

    def _with_groups_whole(self, count: int) -> Counts:
        """Each row's block, with the groups in the order of their first rows."""
        assert self.groups is not None
        _, firsts, codes = np.unique(self.groups, return_index=True, return_inverse=True)
        sizes, block_of = np.bincount(codes), np.empty(len(firsts), np.int64)
        in_order = np.argsort(firsts)
        border = np.searchsorted(firsts[in_order], self.n_first or self.n)
        for own in np.split(in_order, [border]):
            starts = np.cumsum(sizes[own]) - sizes[own]
            blocks = starts * count // max(sizes[own].sum(), 1)
            block_of[own] = np.unique(blocks, return_inverse=True)[1]
        return block_of[codes]

    def subsamples(self, seed: int, *, independent: bool = True, even: bool = True) -> list[Counts]:
        """Sets of rows, each in rising order, for an estimator that knows nothing of the rows.

        Args:
            seed: The seed of the draws.
            independent: Whether no two rows of a subsample may depend on each other.
            even: Whether rows are drawn by their weights, so that they then all weigh the same.
        """
        rng = np.random.default_rng(seed)
        found = apart(self.n, self.groups, self.window, rng) if independent else [np.arange(self.n)]
        if not even or self.weights is None:
            return found
        # Two samples keep the ratio of their sizes.
        shares = np.concatenate([own / own.mean() for own in self._split(self.weights)])
        return by_weight(
            found, self.weights if self.are_counts else shares, noise_for("weights", seed)
        )
