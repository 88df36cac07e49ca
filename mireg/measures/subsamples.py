"""Estimates from rows that depend on each other, as a mean over subsamples in which none do."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from mireg import kernels, stats
from mireg.contracts import Result
from mireg.errors import DegenerateDataError, UnsuitableDataError
from mireg.kernels.arrays import Counts, Floats
from mireg.measures.measure import Measure
from mireg.measures.options import Options
from mireg.measures.problem import set_up
from mireg.measures.sample import Sample
from mireg.rows import RowStructure

# On strong links, normal or curved, KSG's bias falls as 1 / rows up to the first size. It then
# falls faster, and from the second it is smaller than the noise of removing it.
SMALL_SUBSAMPLE, LARGE_SUBSAMPLE = 40, 400
HALVED_SUBSAMPLES = 16
RUN = 5

Found = Sequence[tuple[Counts, Result]]
"""Each subsample's rows, and its estimate."""


def mean_over_subsamples(measure: Measure, sample: Sample, options: Options) -> Result:
    """An estimator that chooses does so on the first subsample, and its choice reads the others."""
    structure = sample.structure
    sample, subsamples = thinned(sample, options)
    try:
        first = on_rows(measure, sample, subsamples[0], options)
    except DegenerateDataError as error:
        how = "one row from each group" if structure.groups is not None else "rows drawn by weight"
        how = f"rows over {structure.window} apart" if structure.window else how
        raise DegenerateDataError(f"With {how}: {error}") from error
    chosen = as_it_ran(first, options)
    results = [first, *on_each(measure, sample, subsamples[1:], chosen)]
    found = [(rows, result) for rows, result in zip(subsamples, results, strict=True) if result]
    value = float(np.mean([result.value for _, result in found]))
    # A subsample of a table with copies has all that the table has, so it is not small.
    if math.isfinite(value) and (structure.window or not structure.has_copies):
        value += _jackknife_correction(measure, sample, found, chosen, structure.window)
    local = _terms(structure, found, value) if measure.paired else None
    # Terms that repeat within blocks show by themselves how few the independent rows are.
    rows_read = sum(len(rows) for rows, _ in found) if local is not None else len(subsamples[0])
    noise = stats.noise_of(first, len(subsamples[0])) * math.sqrt(len(subsamples[0]) / rows_read)
    return replace(first, value=value, local=local, noise=noise)


def thinned(sample: Sample, options: Options) -> tuple[Sample, list[Counts]]:
    """The sample as the estimator can take it, and the sets of its rows to run it on."""
    estimator = options.estimator
    if estimator.takes_structure:
        return sample, [np.arange(sample.n)]
    subsamples = sample.structure.subsamples(
        options.seed, independent=not estimator.takes_folds, even=not estimator.weighted
    )
    if not estimator.takes_folds:
        sample = replace(sample, structure=sample.structure.as_independent())
    return sample if estimator.weighted else sample.with_structure(weights=None), subsamples


def on_rows(measure: Measure, sample: Sample, rows: Counts, options: Options) -> Result:
    """The estimate on one of the sets of rows that `thinned` gave."""
    subsample = sample.take(rows)
    if subsample.n < 2 or (
        subsample.n_first is not None and not 0 < subsample.n_first < subsample.n
    ):
        raise DegenerateDataError(f"Too few rows: only {subsample.n}.")
    return set_up(
        measure, subsample if options.is_raw else measure.informative(subsample), options
    ).solve()


def on_each(
    measure: Measure, sample: Sample, subsamples: Iterable[Counts], options: Options
) -> list[Result | None]:
    """The estimate on each set of rows, or None where the estimator declines."""

    def attempt(rows: Counts) -> Result | None:
        try:
            return on_rows(measure, sample, rows, options)
        except (DegenerateDataError, UnsuitableDataError):
            return None

    return list(kernels.thread_map(attempt, subsamples))


def as_it_ran(result: Result, options: Options) -> Options:
    """The options that name the estimator which a chooser picked."""
    if not options.estimator.chooses or result.method is None:
        return options
    return replace(options, method=result.method, params=result.params or {})


def _jackknife_correction(
    measure: Measure, sample: Sample, found: Found, options: Options, window: int
) -> float:
    """Neighbours read a strong link low in few rows, and counts read high, by about c / rows.

    Half a subsample has twice that bias, so its difference from the whole is the bias itself.
    Halves are made of runs of rows, which doubles what is left of their dependence too.
    """
    weight = np.interp(np.log(len(found[0][0])), np.log([SMALL_SUBSAMPLE, LARGE_SUBSAMPLE]), [1, 0])
    if not weight:
        return 0.0
    rng = np.random.default_rng([options.seed, 1])
    picked = list(islice(cycle(found), HALVED_SUBSAMPLES))
    halves = [half for rows, _ in picked for half in _halves(rows, RUN if window else 1, rng)]
    read = [half.value if half else np.nan for half in on_each(measure, sample, halves, options)]
    drops = [whole.value for _, whole in picked] - np.reshape(read, (-1, 2)).mean(axis=1)
    known = drops[np.isfinite(drops)]
    return float(weight * known.sum() / HALVED_SUBSAMPLES)


def _halves(rows: Counts, run: int, rng: np.random.Generator) -> list[Counts]:
    runs = (np.arange(len(rows)) + rng.integers(run)) // run
    shuffled = rng.permutation(runs[-1] + 1)[runs].argsort(kind="stable")
    is_first = np.zeros(len(rows), np.bool_)
    is_first[shuffled[: (len(rows) + 1) // 2]] = True
    return [rows[is_first], rows[~is_first]]


def _terms(structure: RowStructure, found: Found, value: float) -> Floats | None:
    """Each row's own term, or else that of another row of its group or stretch."""
    n, window = structure.n, structure.window
    units = np.arange(n) // (window + 1) if window else structure.groups
    if units is None:
        return None
    of_unit, of_row = np.full(units.max() + 1, value), np.full(n, np.nan)
    for rows, result in found:
        if result.local is None:
            return None
        of_row[rows] = of_unit[units[rows]] = result.local
    terms = np.where(np.isnan(of_row), of_unit[units], of_row)
    return np.asarray(terms + (value - terms.mean()))
