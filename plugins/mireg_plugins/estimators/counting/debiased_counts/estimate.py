"""The measures of ``debiased_counts``. Each distinct row is a symbol."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, hyperu

from mireg import Result, kernels, measures
from mireg.data import Column
from mireg.rows import RowStructure
from mireg_plugins.estimators._pairs import Counts, Floats
from mireg_plugins.estimators.counting.debiased_counts import clustering, kernel

Weights = Floats | None


def mutual_info(x: Floats, y: Floats, *, structure: RowStructure, weights: Weights) -> Result:
    pairs = measures.Pairs.of(_symbols(*x.T), _symbols(*y.T), structure)
    return _as_result(count_pairs(pairs.for_kernels(), pairs.xs))


def conditional_mutual_info(
    x: Floats, y: Floats, z: Floats, *, structure: RowStructure, weights: Weights
) -> Result:
    """Each stratum of z has a table of its own, with x down the side and y along the top."""
    stratum = _symbols(*z.T)
    row, column = (_symbols(stratum.codes, *side.T) for side in (x, y))
    columns = kernels.SortedColumns.of([each.sorting for each in (row, column, stratum)])
    columns.are_labels[:] = True
    pairs = measures.Pairs.of(row, column, structure)._replace(columns=columns)
    return _as_result(count_pairs(pairs.for_kernels(), pairs.xs, given=2))


def count_pairs(
    arguments: Any, chosen: Counts, debiased: NDArray[np.bool_] | None = None, given: int = -1
) -> Floats:
    """A line for each chosen pair: its MI, the rows' worth, and the share that have no equal.

    The MI is ``debiased`` wherever that does not say otherwise. The other pairs' lines are NaN.
    """
    (orders, *_), (xs, *_), _ = arguments
    found = np.full((len(xs), 3), math.nan)
    debiased = np.ones(len(xs), np.bool_) if debiased is None else debiased
    cost = 3 * orders.shape[1] + 100_000 * np.count_nonzero(debiased) // len(xs)
    rest = *arguments, given, debiased, clustering.POISSON, found
    kernels.run_chunks(kernel.count_pairs, len(chosen), chosen, *rest, nanoseconds=cost)
    return found


def entropy(x: Floats, *, structure: RowStructure, weights: Weights) -> float:
    """By the chain rule: each column's own entropy, less its MI with the columns before it."""
    total, clusters = 0.0, _clusters(structure)
    for at in range(x.shape[1]):
        total += _entropy_of_symbols(_symbols(x[:, at]).codes, weights, clusters)
        if at:
            shared = mutual_info(x[:, :at], x[:, at, None], structure=structure, weights=weights)
            total -= max(0.0, shared.value)
    return total


def kl_divergence(x: Floats, y: Floats, *, structure: RowStructure, weights: Weights) -> float:
    """Digammas in place of logarithms: nearly unbiased, and finite when y lacks a symbol of x.

    The samples may share rows, so this averages over subsamples of independent rows.
    """
    symbols, found = _symbols(*np.vstack([x, y]).T), []
    for rows in structure.subsamples(0, even=False):
        of_x, of_y = np.split(rows, [np.searchsorted(rows, len(x))])
        if len(of_x) and len(of_y):
            p, in_x, all_x = _tally(symbols.codes, of_x, weights, _clusters(structure, False))
            q, in_y, all_y = _tally(symbols.codes, of_y, weights, _clusters(structure, False))
            p, q, in_x, in_y = (each[p > 0] for each in (p, q, in_x, in_y))
            log_p = _log_shares(p, in_x, all_x, 0)
            found.append(float(p @ (log_p - _log_shares(q, in_y, all_y, 1))))
    return float(np.mean(found))


def _entropy_of_symbols(symbols: Counts, weights: Weights, clusters: Counts | None) -> float:
    """ψ(N) - ⟨ψ(n)⟩ falls short by E₁(λ) for each row of a symbol with mean count λ.

    That matters for rare symbols. Those seen once stand for them, and those seen twice tell λ.
    """
    shares, counts, n = _tally(symbols, np.arange(len(symbols)), weights, clusters)
    seen = -shares @ _log_shares(shares, counts, n, 0)
    is_once = counts < 1 + 1e-9
    once, twice = np.count_nonzero(is_once), np.count_nonzero(~is_once & (counts < 2 + 1e-9))
    if not (once and twice):
        return float(seen)
    # U(1, 1, λ) is exp(λ) E₁(λ).
    return float(seen + shares[is_once].sum() * hyperu(1, 1, 2 * (twice + 1) / once))


def _clusters(structure: RowStructure, are_dependent: bool = True) -> Counts | None:
    """A code for each row that it shares with those observed with it. None if each counts fully."""
    if are_dependent and structure.window:
        return np.arange(structure.n) // (structure.window + 1)
    if are_dependent and structure.groups is not None:
        return structure.groups
    return None if structure.weights is None or structure.are_counts else np.arange(structure.n)


def _tally(
    symbols: Counts, rows: Counts, weights: Weights, clusters: Counts | None
) -> tuple[Floats, Floats, float]:
    """Among some rows: each symbol's share, Kish's number of observations of it, and of all."""
    size, symbols = symbols.max() + 1, symbols[rows]
    masses = np.ones(len(rows)) if weights is None else weights[rows]
    totals = np.bincount(symbols, masses, size).astype(np.float64)
    if clusters is None:
        return totals / totals.sum(), totals, totals.sum()
    parts = kernels.joint_codes([symbols, clusters[rows]])
    squares = np.bincount(symbols, masses * np.bincount(parts, masses)[parts], size)
    overall = (np.bincount(clusters[rows], masses) ** 2).sum()
    return totals / totals.sum(), totals**2 / (squares + (totals == 0)), totals.sum() ** 2 / overall


def _log_shares(shares: Floats, counts: Floats, n: float, plus: int) -> Floats:
    """ψ(count + plus) - ψ(n + plus), plus the log of how far a share differs from count / n."""
    moved = np.log(np.divide(shares * n, counts, out=np.ones(len(shares)), where=counts > 0))
    return np.asarray(digamma(counts + plus) - digamma(n + plus) + moved)


def _symbols(*columns: NDArray[Any]) -> Column:
    codes = columns[0].astype(np.int64) if len(columns) == 1 else kernels.joint_codes(columns)
    return Column("symbols", codes, is_label=True)


def _as_result(found: Floats) -> Result:
    value, worth, _ = found[0].tolist()
    return Result(value, noise=1 / math.sqrt(worth))
