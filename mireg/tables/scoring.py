"""Scores each feature of a table against a target, as it stands, gaps included."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mireg.data import Column, Variable
from mireg.data.pairing import complete_rows
from mireg.errors import DegenerateDataError, InputError, MiregError
from mireg.execution import Scheduler, spread
from mireg.kernels.arrays import Counts, lazy
from mireg.measures import Options, account_of_table
from mireg.progress import track
from mireg.rows import Declared, RowStructure
from mireg.tables import scales
from mireg.tables.jobs import columns_per_job
from mireg.tables.outcomes import plain_options, report_failures
from mireg.tables.pairs import PairScorer, PairScores
from mireg.tables.sheet import Sheet
from mireg.tables.table import Block, Table

if TYPE_CHECKING:
    from mireg.independence.tester import Tester

Scores = dict[str, NDArray[Any]]
"""The columns of a ranking, by name."""


@dataclass(frozen=True)
class Scorer:
    """What every feature is scored against. It holds the target, which is so prepared only once.

    ``groups`` is as in `mireg.measures.clean`. `for_table` puts the table's account in its place.
    """

    options: Options
    target: Variable
    given: Variable | None = None
    groups: Any = None
    ci: float | None = None
    tester: Tester | None = None

    def for_table(self, table: Table) -> Scorer:
        """The scorer with the account of the rows, which is taken once, from all the columns."""
        if not len(table):
            raise InputError("The table has no columns to rank.")
        if isinstance(self.groups, RowStructure):
            return self
        others = {"target": self.target, "given": self.given}
        table.require_rows_of(others | {"groups": Declared.of(self.groups).groups})
        columns = [column for each in others.values() if each for column in each.columns]
        account = account_of_table([*table.witnesses(), *columns], self.options, self.groups)
        return replace(self, groups=account)

    def score_all(self, table: Table, scheduler: Scheduler, progress: bool | None) -> Scores:
        """The features' scores, in the table's order."""
        scorer, count = self.for_table(table), len(table)
        size = columns_per_job(table, scorer._pairs.is_quick and not self.tester, scheduler)
        jobs = (table.blocks(range(at, min(at + size, count))) for at in range(0, count, size))
        estimators = [self.options.method]
        if self.tester:
            estimators.append(plain_options(self.options).method)
        scores: Scores = {}
        failures: dict[int, MiregError] = {}

        def gathered() -> Iterator[int]:
            for at, found, errors in spread(
                scorer, jobs, scheduler=scheduler, estimators=estimators
            ):
                for name, values in found.items():
                    if name not in scores:
                        scores[name] = np.empty(count, values.dtype)
                    scores[name][at] = values
                failures.update(errors)
                yield from range(len(at))

        deque(track(gathered(), count, "Ranking", progress), maxlen=0)
        names = table.names if failures else []
        report_failures([(repr(names[at]), failures[at]) for at in sorted(failures)], count, 4)
        return scores

    def __call__(self, blocks: Sequence[Block]) -> tuple[Counts, Scores, dict[int, MiregError]]:
        """The blocks' positions, their scores, and by position why some features have none."""
        positions = np.concatenate([block.positions for block in blocks])
        sheet, xs = self._sheet(blocks), np.arange(len(positions))
        found = self._pairs.score(sheet, xs, np.full(len(xs), len(xs)))
        flags = self._flags_of_gaps(sheet, len(xs))
        if flags:
            self._add_gaps(found, flags)
        nats, weights = found.values * self.options.unit, self.groups.weights
        most = scales.most_information_of(sheet, weights, keeps_gaps=True)
        scores = {
            "mi": found.values,
            "linfoot": found.linfoots,
            "normalized": scales.share_of(nats, np.minimum(most[:-1], most[-1])),
            "n": found.n,
            "kind": np.where(sheet.sorted.are_labels[:-1], "label", "numeric").astype(object),
            "method": found.methods,
            "deterministic": found.deterministic,
            "note": found.notes,
        }
        if self.ci is not None:
            scores |= {"low": found.low, "high": found.high}
        if self.tester is not None:
            scores["pvalue"] = np.full(len(xs), np.nan)
            for at in np.flatnonzero(~np.isnan(nats)).tolist():
                scores["pvalue"][at] = self._pvalue(sheet.variable(at), flags.get(at))
        return positions, scores, {positions[at]: error for at, error in found.errors.items()}

    @lazy
    def complete(self) -> NDArray[np.bool_] | None:
        """The rows that have a target and a condition."""
        others = [self.target, self.given] if self.given else [self.target]
        return complete_rows(others, self.options.nan_policy)

    @lazy
    def _pairs(self) -> PairScorer:
        return PairScorer(self.options, self.groups, self.given, self.ci)

    def _sheet(self, blocks: Sequence[Block]) -> Sheet:
        rows = None if self.complete is None else np.flatnonzero(self.complete)
        return Sheet(blocks, [self.target], self.options.nan_policy == "keep", rows)

    def _flags_of_gaps(self, sheet: Sheet, count: int) -> dict[int, Column]:
        """For each feature that has gaps in some of the rows in use, whether a row has one."""
        sizes, flags = sheet.sorted.sizes[:count], {}
        for at in np.flatnonzero((sizes > 0) & (sizes < sheet.sorted.orders.shape[1])).tolist():
            [column] = sheet.variable(at).columns
            assert column.missing is not None
            gaps = column.missing.astype(np.uint8)
            flags[at] = Column(f"gaps of {column.name}", gaps, is_label=True)
        return flags

    def _add_gaps(self, found: PairScores, flags: dict[int, Column]) -> None:
        """I(gap; y) + P(present) · I(x; y | present)."""
        # The caller's estimator need not take labels, so the default reads the flags.
        default = replace(self.options, method="auto", params={}, preprocess="auto")
        xs, columns = np.arange(len(flags)), list(flags.values())
        sheet = self._sheet([Block(xs, [flag.name for flag in columns], columns)])
        gaps = replace(self._pairs, options=default).score(sheet, xs, np.full(len(xs), len(xs)))
        in_use = slice(None) if self.complete is None else self.complete
        weights = None if self.groups.weights is None else self.groups.weights[in_use]
        for own, (at, flag) in enumerate(flags.items()):
            present = 1 - float(np.average(flag.values[in_use], weights=weights))
            value, of_gaps = found.values[at], gaps.values[own]
            if own in gaps.errors:
                found.values[at] = np.nan
                found.enter(at, gaps.errors[own])
            elif at not in found.errors:
                found.values[at] = of_gaps + present * value
                for sign, ends, others in ((-1, found.low, gaps.low), (1, found.high, gaps.high)):
                    reach = np.hypot(present * (ends[at] - value), others[own] - of_gaps)
                    ends[at] = found.values[at] + sign * reach
                note = (
                    f"It is present in {present:.1%} of the rows, and its gaps score {of_gaps:.4f}."
                )
                found.notes[at] = f"{found.notes[at]} {note}".strip()
            elif isinstance(found.errors[at], DegenerateDataError):
                found.notes[at] = f"Only its gaps were scored. {found.errors.pop(at)}"
                found.values[at], found.methods[at] = of_gaps, gaps.methods[own]
                found.low[at], found.high[at] = gaps.low[own], gaps.high[own]
                found.n[at] = round(present * gaps.n[own])
        found.linfoots[list(flags)] = scales.linfoots(found.values[list(flags)] * default.unit)

    def _pvalue(self, feature: Variable, flag: Column | None) -> float:
        assert self.tester is not None
        parts = [feature] if flag is None else [feature, Variable([flag])]
        least = min(self.tester.pvalue(x, self.target, self.given, self.groups) for x in parts)
        # Šidák's rule: under the null, the test of the values is independent of where the gaps are.
        return least if flag is None else least * (2 - least)
