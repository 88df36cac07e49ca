"""Chooses the terms for a condition: first each column alone, then those that matter, together."""

from __future__ import annotations

from itertools import combinations, compress
from typing import TYPE_CHECKING

import numpy as np

from mireg.blas import single_threaded_blas
from mireg.kernels.arrays import Floats
from mireg.stats.regression import terms
from mireg.stats.regression.cells import Cells, Missed
from mireg.stats.regression.ridge import Design, Fit, Smoother

if TYPE_CHECKING:
    from mireg.data import Column, Variable

# Limits on the number of terms, whose square is the cost of a row.
MOST_CURVED_COLUMNS = 40
MOST_PRODUCTS = 120
MOST_INTERACTING_LABELS = 12
MOST_LABELS = 200
MOST_REFINED = 3
MOST_JOINED = 6
MOST_NARROW_CURVES = 220
# Fewer curves along the ranks add nothing to the first terms, and `Cells` finds what needs more.
FEWEST_RANK_CURVES, MOST_RANK_CURVES, ROWS_PER_RANK_CURVE = 4, 25, 10
# Fitting one column's fine structure may bring another's to light.
REFINEMENTS = 2
# Bell curves of this width, in standard deviations, are always on offer in a column that matters.
USUAL_WIDTH = 0.4
# Nearly all rows lie within a stretch of this many standard deviations.
SPAN = 5
# The usual curves follow whatever shows in this many cells along a column.
USUAL_CELLS = 30


class Regression:
    """Regressions on one condition, which must have no gaps.

    Targets are arrays with one target in each row and one column for each row of data. The model
    has a mean for each label, a curve for each number, products of pairs, a Gaussian kernel in the
    columns that matter, and a curve in the first fit's prediction. Where residuals show
    finer structure, it gets curves along the ranks, or narrower ones. Nothing is random.

    Attributes:
        strata: The cells of labels, and of numbers with few values, that have their own means.
        coordinates: For each column, rows of standardised numbers that stand for it.
        crossed_labels: The codes of the other labels, whose means are shrunk towards 0.
        cells: The rows that are alike in the condition, to look for what a fit has missed.
    """

    @single_threaded_blas()
    def __init__(self, given: Variable) -> None:
        columns = [column for column in given.columns if column.distinct > 1]
        self.n, self._columns = given.n, columns
        self.strata, in_strata = terms.strata_of(columns or given.columns)
        self.coordinates = [_coordinates(column) for column in columns]
        self._is_number = [not column.is_label for column in columns]
        self._is_settled = all(in_strata) or not columns
        self.crossed_labels = [
            column.codes
            for column, is_used in zip(columns, in_strata, strict=False)
            if column.is_label and not is_used
        ]
        self.cells = Cells([] if self._is_settled else columns)
        self._terms: list[terms.Term] = []
        # For each term, the columns that it bends in.
        self._bends: list[tuple[int, ...]] = []
        if not self._is_settled:
            self._add_first_terms(columns, in_strata)
        self._first = Design(self._terms, self.strata)
        widths = np.bincount(self._first.group)
        self._is_plain = np.array(
            [
                len(bends) < 2 and (not bends or w == 1)
                for bends, w in zip(self._bends, widths, strict=True)
            ]
        )

    def _add_first_terms(self, columns: list[Column], in_strata: list[bool]) -> None:
        def add(term: terms.Term, *bends: int) -> None:
            self._terms.append(term)
            self._bends.append(bends)

        is_wide = sum(self._is_number) > MOST_CURVED_COLUMNS
        if sum(self._is_number) > 1:  # Many faint slopes are found only together.
            add(terms.given(np.vstack(list(compress(self.coordinates, self._is_number)))))
        for j, (column, tame) in enumerate(zip(columns, self.coordinates, strict=True)):
            if in_strata[j]:
                continue
            if column.is_label:
                add(terms.labels(column, MOST_LABELS))
            elif not is_wide:
                raw = terms.standard(column.floats)[None]
                add(terms.given(raw))
                if column.distinct > 2:
                    add(terms.products(raw, raw), j)
                    add(terms.bumps(tame[0], 1.0), j)
                if not np.allclose(raw, tame):
                    add(terms.given(tame))
        sizes = np.array([len(each) for each in self.coordinates])
        if (sizes.sum() ** 2 - sizes @ sizes) / 2 <= MOST_PRODUCTS:
            for i, j in combinations(range(len(columns)), 2):
                add(terms.products(self.coordinates[i], self.coordinates[j]), i, j)

    @single_threaded_blas()
    def design(self, guides: Floats) -> Design:
        """The first terms, and finer ones where a first fit to ``guides`` finds structure."""
        if self._is_settled:
            return self._first
        first = Smoother(self._first, guides)
        bending = np.zeros(len(self.coordinates))
        for columns, explained in zip(self._bends, first.explained, strict=True):
            bending[list(columns)] += explained
        # Few columns may all matter, though none does alone. Many would only dilute the kernel.
        bending += max(bending.max(), 1e-3) * (1.0 if len(bending) <= 3 else 0.02)
        ranked = np.argsort(-bending, kind="stable")
        weights = (bending / bending.max()) ** 0.25
        joined = [j for j in ranked[:MOST_JOINED] if weights[j] > 0.5]
        curves = [self.coordinates[j][0] for j in joined[:MOST_REFINED] if self._is_number[j]]
        # Plain terms stay even if they found nothing, since the scale may need them.
        chosen = list(compress(self._terms, (first.explained > 0) | self._is_plain))
        chosen += [terms.bumps(curve, USUAL_WIDTH) for curve in curves]
        residuals = first.fit(guides).residuals
        chosen += self._along_ranks([j for j in ranked if self._is_number[j]], residuals)
        chosen, residuals, unresolved = self._refined(chosen, guides, residuals)
        if len(bending) > 1:
            detail = np.clip(self.n / 400, 0.25, 400) ** 0.25  # More rows show finer detail.
            points = np.vstack([weights[j] * self.coordinates[j] for j in joined])
            reach = np.sqrt((weights[joined] ** 2).sum())
            chosen.append(terms.joint_bumps(points, int(60 * detail), 0.9 * reach / detail**0.5))
            for index in map(terms.tamed, (guides - residuals)[:MOST_REFINED]):
                chosen += [terms.bends(index, width) for width in (1.0, USUAL_WIDTH)]
        if 1 < sum(self._is_number) <= MOST_CURVED_COLUMNS:
            numbers = np.vstack(list(compress(self.coordinates, self._is_number)))
            chosen += terms.ridge_terms(numbers, self._first.centred(guides[:1])[0])
        return Design(chosen, self.strata, unresolved)

    def _along_ranks(self, numbers: list[int], residuals: Floats) -> list[terms.Term]:
        """Curves that lie as close as the rows do, in those columns where they explain something.

        They follow waves, steps and slopes within clusters that few rows hide from `Cells`.
        """
        count = min(self.n // ROWS_PER_RANK_CURVE, MOST_RANK_CURVES)
        columns = [self._columns[j] for j in numbers[:MOST_JOINED]]
        offered = [
            terms.bumps(column.midranks()[column.codes] / self.n, 1 / count)
            for column in columns
            if min(column.distinct, count) > FEWEST_RANK_CURVES
        ]
        if not offered:
            return []
        explained = Smoother(Design(offered, self.strata), residuals).explained
        return list(compress(offered, explained > 0))

    def _refined(
        self, chosen: list[terms.Term], guides: Floats, residuals: Floats
    ) -> tuple[list[terms.Term], Floats, dict[int, float]]:
        """The terms with narrower ones as needed, their residuals, and `Design.unresolved`."""
        unresolved, counts = dict[int, float](), dict[tuple[int, ...], int]()
        for _ in range(REFINEMENTS):
            narrow = []
            for each in self._sharp(residuals):
                for column in each.view:
                    unresolved.setdefault(column, each.finer_share / len(each.view))
                # About one curve for each of the cells that were told apart.
                count = min(self.n // max(each.size, 4), MOST_NARROW_CURVES)
                if count > counts.get(each.view, 0):
                    counts[each.view] = count
                    narrow += self._narrow_terms(each.view, count, residuals[0])
            if not narrow:
                break
            refined = Smoother(Design(chosen + narrow, self.strata), guides)
            chosen = [*chosen, *compress(narrow, refined.explained[len(chosen) :] > 0)]
            residuals = refined.fit(guides).residuals
        return chosen, residuals, unresolved

    def _sharp(self, residuals: Floats) -> list[Missed]:
        """The numbers, or pairs of them, along which the usual curves are too wide."""
        found: list[Missed] = []
        for missed in self.cells.missed(terms.standard(residuals)):
            view = missed.view
            is_new = not any({*view} & {*earlier.view} for earlier in found)
            if len(view) <= 2 and is_new and all(self._is_number[j] for j in view):
                found.append(missed)
        sharp = [each for each in found if self.n / each.size > USUAL_CELLS * len(each.view)]
        return sharp[:MOST_REFINED]

    def _narrow_terms(self, view: tuple[int, ...], count: int, target: Floats) -> list[terms.Term]:
        points = np.vstack([self.coordinates[j] for j in view])
        if len(points) == 2:
            return [terms.joint_bumps(points, count * 3 // 4, 1.1 * SPAN / count**0.5)]
        # Half of the curves go where the values are, and half are spread over the range.
        levels, ranks = np.unique(points[0], return_inverse=True)
        inner = np.clip(points[0], -SPAN / 2, SPAN / 2)
        even = (ranks / len(levels) + inner / np.ptp(inner)) / 2
        return [terms.bumps(even, 1 / count), *terms.steps(points[0], target, count)]

    @single_threaded_blas()
    def first_fit(self, targets: Floats) -> Fit:
        """A quick fit without the finer terms."""
        return Smoother(self._first, targets).fit(targets)

    @single_threaded_blas()
    def fit(self, targets: Floats, loosen: float = 1.0) -> Fit:
        """Fit the mean of each target. Similar targets gain from being fitted in one call."""
        return Smoother(self.design(targets), targets).fit(targets, loosen)


def _coordinates(column: Column) -> Floats:
    if not column.is_label:
        return terms.tamed(column.floats)[None]
    count = 1 if column.distinct == 2 else MOST_INTERACTING_LABELS
    indicators = 2 * terms.labels(column, count)(slice(None))
    return np.asarray(indicators - indicators.mean(axis=1, keepdims=True))


def log_sizes(residuals: Floats) -> Floats:
    """The logs of the residuals' sizes, offset so that those near 0 do not stand out."""
    sizes = np.abs(residuals)
    return np.log(sizes + max(0.2 * float(np.median(sizes)), 2e-4 * float(sizes.mean()), 1e-300))


def log_scale(design: Design, residuals: Floats) -> Floats:
    """The log of the residuals' mean size, as a smooth function of the condition."""
    logs, counts = log_sizes(residuals)[None], design.sizes[design.strata]
    smoother = Smoother(design, logs)

    def smoothed(values: Floats) -> Floats:
        # A stratum's own mean is too noisy to divide by, unless the stratum is large.
        excess = (values - design.centred(values) - values.mean()) * 10 / (10 + counts)
        return np.asarray(values - smoother.fit(values).residuals - excess)

    # The offset also flattens the logs. One step of Fisher scoring mends that.
    start = smoothed(logs)
    ratios = np.minimum(np.abs(residuals) * np.exp(-start), 6)
    return np.asarray(smoothed(start + ratios / max(ratios.mean(), 1e-300) - 1)[0])
