"""The rules for the divergences between two samples."""

import math
from dataclasses import replace

import numpy as np

from mireg import DegenerateDataError, Result
from mireg.data import Column, Variable
from mireg_plugins.estimators.auto import discrete, information
from mireg_plugins.estimators.auto.delegate import Delegate
from mireg_plugins.estimators.modelling import Rows
from mireg_plugins.estimators.modelling.halves import shuffled_rows

MOST_BLOCKS = 8


def kl_divergence(x: Variable, y: Variable, *, k: int | None, rng: int) -> Result:
    result = _kl_divergence(x, y, Delegate("kl_divergence", k, rng))
    return replace(result, value=max(result.value, 0.0))


def _kl_divergence(x: Variable, y: Variable, delegate: Delegate) -> Result:
    both = _pooled(x, y)
    if _is_well_sampled(both, min(x.n, y.n)):
        counted = delegate.run("empirical", [x, y], discrete.WELL_SAMPLED)
        if math.isfinite(counted.value):
            return counted
    if discrete.all_labels(both):
        return delegate.run(
            "debiased_counts",
            [x, y],
            "Some labels are rare or unseen in a sample, so the true value may be higher.",
        )
    if not discrete.any_label(both):
        return delegate.run("wkv", [x, y], "The values are measurements.")
    return _by_class(both, x.n, delegate)


def _by_class(both: Variable, n_first: int, delegate: Delegate) -> Result:
    """The chain rule: the labels' divergence, plus the mean of the numbers' within each label."""

    def split(variable: Variable, rows: Rows) -> tuple[Variable, Variable]:
        return variable.take(rows[rows < n_first]), variable.take(rows[rows >= n_first])

    classes = Variable([column for column in both.columns if column.is_label])
    numbers = Variable([column for column in both.columns if not column.is_label])
    value = _kl_divergence(*split(classes, np.arange(both.n)), delegate).value
    k, has_rare = delegate.k or 3, False
    for rows in discrete.groups(classes):
        in_first = np.count_nonzero(rows < n_first)
        if min(in_first, len(rows) - in_first) > k:
            value += in_first / n_first * _kl_divergence(*split(numbers, rows), delegate).value
        else:
            has_rare = True
    reason = "The labels were counted, and the numbers compared within each."
    # Rare labels hide their rows' numbers, and the whole differs at least as much as any part.
    if has_rare and min(n_first, both.n - n_first) > k:
        alone = _kl_divergence(*split(numbers, np.arange(both.n)), delegate).value
        if alone > value:
            value, reason = alone, "Some labels are rare, and the numbers alone differ more."
    return Result(value, None, "wkv", {"k": k}, reason)


def js_divergence(x: Variable, y: Variable, *, weight: float, k: int | None, rng: int) -> Result:
    """The MI between a row and its sample of origin, with the samples in that proportion."""
    both = _pooled(x, y)
    if _is_well_sampled(both, min(x.n, y.n)):
        weights = "equal" if weight == 0.5 else "size"
        return Delegate("js_divergence", k, rng).run(
            "empirical", [x, y], discrete.WELL_SAMPLED, weights
        )
    total = min(x.n / weight, y.n / (1 - weight))
    sizes = round(weight * total), round((1 - weight) * total)
    origin = Variable([Column("sample", np.repeat([0, 1], sizes), is_label=True)])
    if min(sizes) <= (k or 3) and not discrete.all_labels(both):
        raise DegenerateDataError(
            f"Too few rows: each sample needs at least {(k or 3) + 1}, and one has {min(sizes)}."
        )
    # The smaller sample meets one block of the larger after another.
    generator = np.random.default_rng(rng)
    blocks = _blocks(x, sizes[0], generator), x.n + _blocks(y, sizes[1], generator)
    delegate, results = Delegate("mutual_info", k, rng), []
    for block in range(min(MOST_BLOCKS, max(map(len, blocks)))):
        rows = np.concatenate([of_sample[block % len(of_sample)] for of_sample in blocks])
        results.append(information.unbounded(origin, both.take(rows), delegate))
    mean = float(np.mean([result.value for result in results]))
    reason = f"This is the MI between a row and its sample. {results[0].reason}"
    return discrete.within_bounds(
        replace(results[0], value=mean, local=None, reason=reason), origin
    )


def _blocks(sample: Variable, size: int, rng: np.random.Generator) -> Rows:
    """As many disjoint random sets of rows as fit, whatever order the rows came in."""
    rows = shuffled_rows(sample.values(), rng)
    return rows[: sample.n // size * size].reshape(-1, size)


def _is_well_sampled(both: Variable, n: int) -> bool:
    return discrete.is_countable(both) and discrete.is_well_sampled(
        both.as_one_label.distinct - 1, n
    )


def _pooled(x: Variable, y: Variable) -> Variable:
    """One sample after the other. mireg has already given their labels common codes."""
    pairs = zip(x.columns, y.columns, strict=True)
    return Variable(
        [Column(a.name, np.append(a.values, b.values), is_label=a.is_label) for a, b in pairs]
    )
