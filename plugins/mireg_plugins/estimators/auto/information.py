"""The rule for I(x; y)."""

import math
from dataclasses import replace

import numpy as np

from mireg import Result
from mireg.data import Variable, is_code, is_deterministic
from mireg_plugins.estimators.auto import channels, discrete
from mireg_plugins.estimators.auto.delegate import Delegate
from mireg_plugins.estimators.modelling.halves import searchable_rows

FEWEST_ROWS_FOR_MODELS = 50
MOST_COLUMNS_FOR_KSG = 6  # in more, KSG errs either way, so its being larger proves nothing


def mutual_info(x: Variable, y: Variable, *, k: int | None, rng: int) -> Result:
    return discrete.within_bounds(unbounded(x, y, Delegate("mutual_info", k, rng)), x, y)


def unbounded(x: Variable, y: Variable, delegate: Delegate) -> Result:
    """The chosen estimate as it comes, for sums and averages that clipping would bias."""
    countable = discrete.is_countable(x) and discrete.is_countable(y)
    if countable and discrete.is_well_sampled(discrete.table_freedom(x, y), x.n):
        return delegate.run("empirical", [x, y], discrete.WELL_SAMPLED)
    if x.width + y.width == 2:
        return _of_two_columns(x, y, countable, delegate)
    return _of_many_columns(x, y, countable, delegate)


def _of_two_columns(x: Variable, y: Variable, countable: bool, delegate: Delegate) -> Result:
    if discrete.all_labels(x, y):
        return by_sparse_counts([x, y], delegate)
    near = _by_neighbours(x, y, "Neighbours read one column a side well.", delegate)
    if unordered := _by_codes(x, y, near, delegate):
        near = unordered
    elif not countable:
        return beyond_neighbours(near, [x, y], delegate)
    if countable and discrete.has_spikes(x.columns[0], y.columns[0], near.value):
        counted = by_sparse_counts([x, y], delegate)
        # Counting is blind to the order of numbers, so it reads low if most rows are alone.
        order_matters = not discrete.any_label(x, y) and discrete.rows_per_cell(x, y) < 1.6
        if not order_matters or counted.value > near.value - 4 / math.sqrt(x.n):
            return counted
    return near


def _by_codes(x: Variable, y: Variable, near: Result, delegate: Delegate) -> Result | None:
    """The estimate with one side's numbers as labels, if they tell clearly more that way."""
    for codes, other in ((x, y), (y, x)):
        [column] = codes.columns
        # With fewer codes, each has so many rows that neighbours stay within it.
        is_crowded = 9 * column.distinct**2 > column.n
        if is_crowded and not other.columns[0].is_label and is_code(column, other):
            why = f"The order of {column.name!r} misleads, so it was read as labels."
            unordered = _by_neighbours(discrete.as_labels(codes), other, why, delegate)
            if _best([near, unordered], x.n) is unordered:
                return unordered
    return None


def _of_many_columns(x: Variable, y: Variable, countable: bool, delegate: Delegate) -> Result:
    if x.n < FEWEST_ROWS_FOR_MODELS:
        return _by_neighbours(x, y, "There are too few rows to fit a model.", delegate)
    numeric = not discrete.any_label(x, y)
    sides = _label_against_numbers(x, y)
    if sides and not countable and (sides[0].width, sides[1].width) == (1, 2):
        return _by_neighbours(x, y, "Neighbours read a label against two columns well.", delegate)

    found = []
    if numeric and (model := by_mixture([x, y], "Nothing else found clearly more.", delegate)):
        found.append(model)
    if discrete.all_labels(x, y) or (countable and discrete.rows_per_cell(x, y) >= 3):
        found.append(by_sparse_counts([x, y], delegate))
    if not found or (x.width + y.width <= MOST_COLUMNS_FOR_KSG and not discrete.all_labels(x, y)):
        found.append(_by_neighbours(x, y, "No model found clearly more.", delegate))
    if learnt := delegate.attempt("compressed", [x, y], "Learnt features found the most."):
        found.append(learnt)
    best = _best(found, x.n)
    return _beyond_one_model(best, x, y, delegate) if numeric else best


def _best(found: list[Result], n: int) -> Result:
    """The first estimate, unless a rival is clearly larger. Each errs low when it fails.

    Noise is about 1 / sqrt(rows read). A rival has to stand out from 0, or the largest of several
    would invent dependence. It needs a wider lead over one normal component, which is then the
    most precise estimate that there is.
    """
    first, noise = found[0], 1 / math.sqrt(searchable_rows(n))
    lead = 2.5 if is_one_normal(first) else 0.5
    rival = max(found, key=lambda result: result.value)
    return rival if rival.value > max(first.value + lead * noise, 2.5 * noise) else first


def is_one_normal(result: Result) -> bool:
    return (result.params or {}).get("components") == 1


def beyond_neighbours(near: Result, variables: list[Variable], delegate: Delegate) -> Result:
    """The neighbour estimate, unless its terms show that a mixture is needed."""
    if not _is_thin(near) or discrete.any_label(*variables):
        return near
    x, y, *given = (variable.columns for variable in variables)
    if is_deterministic(x, y, given[0] if given else ()):  # no estimate can do more than reflect n
        return near
    model = by_mixture(variables, "The rows lie on a curve too thin for neighbours.", delegate)
    return _best([model, near], variables[0].n) if model else near


def _is_thin(near: Result) -> bool:
    """Whether KSG's own terms show that its boxes are wider than the distribution is thick.

    A term peaks at log(n / k), where a row's neighbours in x are also its neighbours in y.
    """
    terms = near.local
    if terms is None or near.value < 0.2 or len(terms) < FEWEST_ROWS_FOR_MODELS:
        return False
    n = len(terms)
    peak = math.log(n / (near.params or {})["k"])
    many_are_high = np.count_nonzero(terms > max(3, peak - 8)) > n / 4
    # A row near the peak can hide a nat or more, which matters once it outweighs the noise.
    near_peak = np.count_nonzero(terms > max(3.5, peak - 2))
    return bool(many_are_high or near_peak > 1.5 * math.sqrt(n))


def _beyond_one_model(best: Result, x: Variable, y: Variable, delegate: Delegate) -> Result:
    """The best estimate so far, unless independent groups of columns add up to clearly more."""
    groups = channels.find_channels(x, y)
    if not groups:
        return best
    parts = [
        unbounded(a, b, delegate) if a.width + b.width == 2 else delegate.search("ksg1", [a, b], "")
        for a, b in groups
    ]
    total = sum(part.value for part in parts)
    lead = (2.5 if best.method == "mixture" else 1) * math.sqrt(len(parts) / x.n)
    stands_out = total > max(best.value + lead, 2.5 / math.sqrt(x.n))
    if not (stands_out and channels.are_separate(groups, delegate)):
        return best
    names = "; ".join(", ".join(a.names + b.names) for a, b in groups)
    terms = [part.local for part in parts if part.local is not None]
    return replace(
        max(parts, key=lambda part: part.value),
        value=total,
        local=np.sum(terms, axis=0) if len(terms) == len(parts) else None,
        reason=f"Only these independent groups of columns link x and y, so their MIs add: {names}.",
    )


def by_mixture(variables: list[Variable], why: str, delegate: Delegate) -> Result | None:
    """The mixture's estimate, unless it declines or so many columns drown it in noise."""
    x, y = variables[:2]
    model = delegate.attempt("mixture", variables, why)
    # The standard deviation of the Gaussian formula on independent data.
    noise = math.sqrt(x.width * y.width / 2) / max(1, x.n - sum(v.width for v in variables) / 2)
    if model and model.value < 5 * noise and noise > 0.3 / math.sqrt(x.n):
        return None
    return model


def by_sparse_counts(variables: list[Variable], delegate: Delegate) -> Result:
    return delegate.run(
        "debiased_counts", list(map(discrete.as_labels, variables)), discrete.SPARSE
    )


def _by_neighbours(x: Variable, y: Variable, why: str, delegate: Delegate) -> Result:
    if sides := _label_against_numbers(x, y):
        classes, numbers = sides
        return delegate.search("ross", [discrete.with_singletons_pooled(classes), numbers], why)
    return delegate.search("ksg1", [x, y], why)


def _label_against_numbers(x: Variable, y: Variable) -> tuple[Variable, Variable] | None:
    """The side with only labels and the side with only numbers, if that is what they are."""
    classes, numbers = (x, y) if x.columns[0].is_label else (y, x)
    is_split = discrete.all_labels(classes) and not discrete.any_label(numbers)
    return (classes, numbers) if is_split else None
