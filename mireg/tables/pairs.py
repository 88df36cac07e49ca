"""The one path from pairs of a table's columns to their scores.

An estimator's ``pairwise`` function gets all the pairs at once, so that each column's work is
shared, and cleaning is done for one pair on behalf of all. What is left goes through single calls.
Given the same account of the rows, the values are those of single calls throughout.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mireg.contracts import load_function
from mireg.data import Variable
from mireg.data.determinism import deterministic_pairs
from mireg.errors import MiregError
from mireg.kernels.arrays import Counts
from mireg.kernels.columns import SortedColumns
from mireg.kernels.threads import thread_map
from mireg.measures import MUTUAL_INFO, Estimate, Options, Pairs, PairValues, Sample, clean
from mireg.measures.estimate import FEWEST_INDEPENDENT
from mireg.rows import RowStructure, is_serial
from mireg.tables import batches, scales
from mireg.tables.outcomes import attempt
from mireg.tables.sheet import Sheet

# Pairs with gaps each need their own two columns, so they are taken a cacheful at a time.
_ROWS_OF_PAIRS_WITH_GAPS = 2**19


class PairScores:
    """The fields of an `Estimate` for each of some pairs, and by position why some have none."""

    def __init__(self, count: int) -> None:
        self.values, self.linfoots, self.low, self.high = np.full((4, count), np.nan)
        self.n, self.deterministic = np.zeros(count, np.int64), np.zeros(count, np.bool_)
        self.methods, self.notes = np.full((2, count), "", object)
        self.errors: dict[int, MiregError] = {}

    def enter(self, at: int, outcome: Estimate | MiregError) -> None:
        if isinstance(outcome, MiregError):
            self.errors[at], self.notes[at] = outcome, str(outcome)
            return
        self.values[at], self.n[at], self.methods[at] = outcome.value, outcome.n, outcome.method
        self.deterministic[at], self.notes[at] = outcome.deterministic, outcome.reason
        self.linfoots[at] = outcome.linfoot
        self.low[at], self.high[at] = outcome.interval or (math.nan, math.nan)


@dataclass(frozen=True)
class PairScorer:
    """How the pairs of one table are scored. ``account`` is the table's `account_of_table`."""

    options: Options
    account: RowStructure
    given: Variable | None = None
    ci: float | None = None

    @property
    def is_quick(self) -> bool:
        """Whether the pairs can be handed over together."""
        options = self.options
        is_bare = self.given is None and self.ci is None and not options.is_raw
        keeps_its_rows = self.account.left_out is None and not self.account.are_counts
        return (is_bare and keeps_its_rows) and (
            options.estimator.pairwise is not None or batches.takes_batches(options, self.account.n)
        )

    def score(self, sheet: Sheet, xs: Counts, ys: Counts) -> PairScores:
        """The MI of the sheet's columns ``xs[i]`` and ``ys[i]``, in the caller's units."""
        scores = PairScores(len(xs))
        constants = _Together(self, sheet, xs, ys, scores).score() if self.is_quick else {}
        left = {
            at: constants.get(at, (int(xs[at]), int(ys[at])))
            for at in np.flatnonzero(np.isnan(scores.values)).tolist()
        }
        pairs = list(dict.fromkeys(left.values()))
        found = thread_map(lambda pair: self._singly(*map(sheet.variable, pair)), pairs)
        outcomes = dict(zip(pairs, found, strict=True))
        for at, pair in left.items():
            scores.enter(at, outcomes[pair])
        return scores

    def _singly(self, x: Variable, y: Variable) -> Estimate | MiregError:
        return attempt(self.options, x, y, self.given, groups=self.account, ci=self.ci)


class _Together:
    """Fills in the scores of the pairs that the estimator takes together."""

    def __init__(
        self, scorer: PairScorer, sheet: Sheet, xs: Counts, ys: Counts, scores: PairScores
    ) -> None:
        self.options, self.account = scorer.options, scorer.account
        self.sheet, self.xs, self.ys, self.scores = sheet, xs, ys, scores
        self.samples: dict[int, Sample] = {}
        self.are_serial = np.zeros(len(xs), np.bool_)

    def score(self) -> dict[int, tuple[int, int]]:
        """Returns, for each pair with a constant column, the one pair that answers for them all."""
        columns, xs, ys, options = self.sheet.sorted, self.xs, self.ys, self.options
        n, are_telling = columns.orders.shape[1], _are_telling(columns)
        are_whole, are_asked = columns.sizes == n, are_telling[xs] & are_telling[ys]
        have_no_gaps = are_whole[xs] & are_whole[ys]
        self.are_serial = self._are_serial(are_asked)
        self._without_gaps(np.flatnonzero(are_asked & have_no_gaps))

        # With gaps, the weights and the folds would be each pair's own.
        is_plain = self.account.is_plain and options.window in ("auto", 0)
        if is_plain and options.estimator.pairwise and options.nan_policy == "omit":
            chosen = np.flatnonzero(are_asked & ~have_no_gaps & ~self.are_serial)
            size = max(_ROWS_OF_PAIRS_WITH_GAPS // n, 1)
            for start in range(0, len(chosen), size):
                self._with_gaps(chosen[start : start + size])

        first: dict[int, tuple[int, int]] = {}
        return {
            at: first.setdefault(int(ys[at] if are_telling[xs[at]] else xs[at]), (xs[at], ys[at]))
            for at in np.flatnonzero(have_no_gaps & ~are_asked).tolist()
        }

    def _are_serial(self, are_asked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether both columns look like series. Where y does not, x is not even looked at."""
        found = are_asked & self.account.seeks_serial
        for places in (self.ys, self.xs):
            flags = np.zeros(len(self.sheet.sorted.distinct), np.bool_)
            flags[places[found]] = True
            for at in np.flatnonzero(flags).tolist():
                flags[at] = is_serial(self.sheet.column(at).without_gaps())
            found &= flags[places]
        return found

    def _sample(self, at: int) -> Sample:
        if at not in self.samples:
            seeks = bool(self.are_serial[at])
            self.samples[at] = self._cleaned(at, replace(self.account, seeks_serial=seeks))
        return self.samples[at]

    def _cleaned(self, at: int, account: RowStructure) -> Sample:
        places, sheet = (int(self.xs[at]), int(self.ys[at])), self.sheet
        if sheet.rows is None or self.options.estimator.numbered:
            return clean(MUTUAL_INFO, list(map(sheet.variable, places)), self.options, account)
        sides = [Variable([sheet.column(place)]) for place in places]
        return clean(MUTUAL_INFO, sides, self.options, account.take(sheet.rows))

    def _without_gaps(self, chosen: Counts) -> None:
        if not len(chosen):
            return
        try:
            shared = self._cleaned(chosen[0], replace(self.account, seeks_serial=False))
        except MiregError:  # Single calls will name it.
            return
        xs, ys, are_serial = self.xs[chosen], self.ys[chosen], self.are_serial[chosen]
        are_dependent = are_serial | (shared.structure.window > 0)
        pairs = Pairs(self.sheet.sorted, xs, ys, shared.structure, are_dependent, self._of(chosen))
        worth, notes = self._enter(chosen, pairs).worth, self.scores.notes
        if shared.notes:
            text = " ".join(note.text for note in shared.notes)
            notes[chosen] = list(map(str.lstrip, notes[chosen] + f" {text}"))
        if worth is not None:
            for at in np.flatnonzero(are_serial).tolist():
                notes[chosen[at]] += _serial_note(shared.n, round(worth[at]))

    def _with_gaps(self, chosen: Counts) -> None:
        columns = self.sheet.sorted.on_shared_rows(self.xs[chosen], self.ys[chosen])
        xs = 2 * np.flatnonzero(_are_telling(columns).reshape(-1, 2).all(axis=1))
        chosen, plain = chosen[xs // 2], RowStructure(self.account.n)
        if len(chosen):
            self._enter(chosen, Pairs(columns, xs, xs + 1, plain, xs < 0, self._of(chosen)))

    def _of(self, chosen: Counts) -> Callable[[int], Sample]:
        return lambda at: self._sample(int(chosen[at]))

    def _enter(self, chosen: Counts, pairs: Pairs) -> PairValues:
        """Have the estimator answer, and do for all pairs what `estimate` does after it."""
        options, scores, columns = self.options, self.scores, pairs.columns
        answer = self._answer(pairs)
        nats, scores.methods[chosen], scores.notes[chosen], _ = answer
        if options.estimator.chooses:
            entropies, nats = columns.entropies(), np.maximum(nats, 0)
            least = np.minimum(entropies[pairs.xs], entropies[pairs.ys]) - 1e-9
            for at in np.flatnonzero(nats > least * (self.account.weights is None)).tolist():
                nats[at] = min(nats[at], MUTUAL_INFO.bounds(pairs.sample(at))[1])
        scores.values[chosen], scores.n[chosen] = nats / options.unit, columns.sizes[pairs.xs]
        scores.linfoots[chosen] = scales.linfoots(nats)
        are_exact = deterministic_pairs(columns, pairs.xs, pairs.ys) & ~np.isnan(nats)
        for at in np.flatnonzero(are_exact).tolist():
            details = MUTUAL_INFO.details(pairs.sample(at), options, 0.0)
            scores.deterministic[chosen[at]] = details["deterministic"]
        return answer

    def _answer(self, pairs: Pairs) -> PairValues:
        options, estimator = self.options, self.options.estimator
        if estimator.pairwise is None:
            return batches.in_batches(pairs, self.sheet.column, self.sheet.rows, options)
        seed = {"rng": options.seed} if estimator.seeded else {}
        answer: PairValues = load_function(estimator.pairwise)(pairs, **options.settings, **seed)
        return answer


def _serial_note(n: int, worth: int) -> str:
    return (
        " Nearby rows resemble each other, as in a series: only what holds across blocks of rows "
        f"counts. The {n:,} rows are worth about {max(worth, 1):,} independent ones."
    ) + " That is too few independent blocks to rely on." * (worth < FEWEST_INDEPENDENT)


def _are_telling(columns: SortedColumns) -> NDArray[np.bool_]:
    """Which columns are neither constant, nor a different label in every row."""
    are_identifiers = columns.are_labels & (columns.distinct == columns.sizes)
    return np.asarray((columns.distinct > 1) & ~are_identifiers)
