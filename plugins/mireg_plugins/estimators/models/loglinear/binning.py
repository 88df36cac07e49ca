"""Cuts one sorted column into bins and strips. Only its runs of equal values matter."""

import math
from typing import Any, NamedTuple

import numpy as np

from mireg import kernels
from mireg.stats import Floats
from mireg_plugins.estimators._pairs import Column, Counts, Places
from mireg_plugins.estimators.models.loglinear.algebra import blank
from mireg_plugins.estimators.models.loglinear.basis import MOST_ATOMS, smooth_terms

AS_LABELS = 0
"""In place of a number of bins."""


class Binning(NamedTuple):
    """A column's runs in narrow strips, and the strips in bins.

    The model is fitted to the bins and checked on the strips.

    Attributes:
        firsts: Each strip's first run, and lastly the number of runs.
        strip_of: Each run's strip.
        bins: Each strip's bin.
        masses: Each strip's weight, or its number of rows, in one padded row.
        shares: Each bin's share of the weight.
        values: How many different values each bin holds. Labels count as one.
        terms: Orthonormal functions of the bin, one to a row, the smoothest first. Labels have
            none: each of their bins is a term.
        asked: The most bins and strips that it was cut for.
    """

    firsts: Counts
    strip_of: Places
    bins: Counts
    masses: Floats
    shares: Floats
    values: Floats
    terms: Floats
    asked: tuple[int, int]


@kernels.helper
def uncut() -> Binning:
    """What stands for a column until it is first needed."""
    counts, floats, table = np.empty(0, np.int64), np.empty(0), np.empty((0, 0))
    return Binning(counts, np.empty(0, np.uint32), counts, table, floats, floats, table, (-1, -1))


@kernels.helper
def cut(column: Column, weights: Floats, asked: tuple[int, int], before: Binning) -> Binning:
    """The column in the bins and strips that are asked for, with what ``before`` can lend it."""
    if asked[0] == before.asked[0] and asked[1] == before.asked[1]:
        return before
    order, starts, _ = column
    atom_bins, is_label = np.full(MOST_ATOMS, -1), asked[0] == AS_LABELS
    firsts, bins, count = _of_labels(starts) if is_label else _of_numbers(starts, asked, atom_bins)
    strip_of, masses = np.empty(len(starts) - 1, np.uint32), blank(1, len(bins))
    shares, values, total = np.zeros(count), np.zeros(count), 0.0
    for strip in range(len(bins)):
        first, last = firsts[strip], firsts[strip + 1]
        for run in range(np.uint64(first), np.uint64(last)):
            strip_of[run] = strip
        mass = 0.0 if len(weights) else float(starts[last] - starts[first])
        # Row by row, so that not even the shares' rounding depends on the strips.
        share = shares[bins[strip]] + mass
        for place in range(starts[first], starts[last] if len(weights) else 0):
            mass, share = mass + weights[order[place]], share + weights[order[place]]
        masses[0, strip], shares[bins[strip]] = mass, share
        values[bins[strip]] = 1 if is_label else values[bins[strip]] + last - first
    for share in shares:
        total += share
    for at in range(count):
        shares[at] /= total
    terms = before.terms
    if asked[0] != before.asked[0]:
        terms = np.empty((0, 0)) if is_label else smooth_terms(shares, atom_bins, asked[0])
    return Binning(firsts, strip_of, bins, masses, shares, values, terms, asked)


@kernels.helper
def _of_labels(starts: Places) -> tuple[Counts, Counts, int]:
    """A strip and a bin for each label, but one bin for all that occur only once."""
    distinct = len(starts) - 1
    firsts, bins = np.empty(distinct + 1, np.int64), np.empty(distinct, np.int64)
    count, pool = 0, -1
    for run in range(distinct):
        size = starts[run + 1] - starts[run]
        if size == 1 and pool < 0:
            pool, count = count, count + 1
        firsts[run], bins[run] = run, pool if size == 1 else count
        count += size > 1
    firsts[distinct] = distinct
    return firsts, bins, count


@kernels.helper
def _of_numbers(
    starts: Places, asked: tuple[int, int], atom_bins: Counts
) -> tuple[Counts, Counts, int]:
    """Bins that narrow towards the tails, where normal scores change fastest, and even strips.

    The number of bins that is asked for must be odd, so that the median lies on no cut.
    """
    (most_bins, most_strips), distinct = asked, len(starts) - 1
    n, atoms = _signed(starts[distinct]), _atoms(starts)
    room = min(most_bins + 2 * MOST_ATOMS + most_strips, distinct)
    firsts, bins = np.empty(room + 1, np.int64), np.empty(room, np.int64)
    strip, bin_, cuts, bin_end, run = -1, -1, 0, -n, 0
    while run < distinct:
        place = _place(starts, run, n)
        is_new, stop = place >= bin_end or run == 0, distinct
        while place >= bin_end:
            cuts += 1
            reach = int(n * abs(math.cos(math.pi * min(cuts, most_bins - cuts) / most_bins)))
            bin_end = reach + 1 if 2 * cuts > most_bins else -reach
        for rank in range(MOST_ATOMS):
            is_new |= run == atoms[rank] or run == atoms[rank] + 1
            if run == atoms[rank]:
                atom_bins[rank], stop = bin_ + 1, run + 1
            elif run < atoms[rank]:
                stop = min(stop, atoms[rank])
        strip, bin_ = strip + 1, bin_ + is_new
        firsts[strip], bins[strip] = run, bin_
        strip_end = ((place + n) * most_strips // (2 * n) + 1) * 2 * n // most_strips + 1 - n
        end = min(bin_end, strip_end)
        run = max(run + 1, (end + n) // 2 - 1 if distinct == n else 0)
        while run < stop and _place(starts, run, n) < end:
            run += 1
    firsts[strip + 1] = distinct
    return firsts[: strip + 2], bins[: strip + 1], bin_ + 1


@kernels.inline
def _signed(place: Any) -> Any:
    """In a kernel, ``int`` would leave a place unsigned."""
    return np.int64(place)


@kernels.inline
def _place(starts: Places, run: int, n: int) -> int:
    """Twice a run's distance from the median rank, so that a reversed column gets the same bins."""
    return int(starts[np.uint64(run)]) + int(starts[np.uint64(run + 1)]) - n


@kernels.helper
def _atoms(starts: Places) -> Counts:
    """The runs that tower over those beside them, largest first, and -2 for each place left."""
    distinct, n = len(starts) - 1, _signed(starts[-1])
    atoms, sizes = np.full(MOST_ATOMS + 1, -2), np.zeros(MOST_ATOMS + 1)
    # A smaller atom could not carry as much information as the estimate has noise.
    smallest = math.sqrt(n) / 2
    for run in range(distinct if n - distinct + 1 >= smallest else 0):
        size = float(starts[run + 1] - starts[run])
        if size < smallest:
            continue
        below = starts[run] - starts[max(run - 1, 0)]
        above = starts[min(run + 2, distinct)] - starts[run + 1]
        if size - 1.5 * max(below, above) > 2 * math.sqrt(size):
            rank = MOST_ATOMS
            while rank and sizes[rank - 1] < size:
                atoms[rank], sizes[rank] = atoms[rank - 1], sizes[rank - 1]
                rank -= 1
            atoms[rank], sizes[rank] = run, size
    return atoms
