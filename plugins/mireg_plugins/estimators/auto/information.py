"""The rule for I(x; y)."""

import math

import numpy as np

from mireg import Result
from mireg.data import Variable
from mireg_plugins.estimators.auto import discrete
from mireg_plugins.estimators.auto.delegate import Delegate

FEWEST_ROWS_FOR_MODELS = 50
MOST_COLUMNS_FOR_KSG = 6  # in more, KSG errs either way, so its being larger proves nothing


def mutual_info(x: Variable, y: Variable, *, k: int | None, rng: int) -> Result:
    return discrete.within_bounds(unbounded(x, y, Delegate("mutual_info", k, rng)), x, y)


def unbounded(x: Variable, y: Variable, delegate: Delegate) -> Result:
    """The chosen estimate as it comes, for sums and averages that clipping would bias."""
    countable = discrete.is_countable(x) and discrete.is_countable(y)
    if countable and discrete.is_well_sampled(discrete.table_freedom(x, y), x.n):
        return count("empirical", [x, y], delegate)
    if x.width + y.width == 2:
        return _of_two_columns(x, y, countable, delegate)
    return _of_many_columns(x, y, countable, delegate)


def count(method: str, variables: list[Variable], delegate: Delegate) -> Result:
    well = method == "empirical"
    why = "Every value repeats often enough to count." if well else "The table of counts is sparse."
    return delegate.run(
        method, [discrete.as_label(v) if v.width > 1 or not well else v for v in variables], why
    )


def _of_two_columns(x: Variable, y: Variable, countable: bool, delegate: Delegate) -> Result:
    if discrete.all_labels(x, y):
        return count("debiased_counts", [x, y], delegate)
    near = _by_neighbours(x, y, "One column a side is what neighbours read best.", delegate)
    if not countable:
        return beyond_neighbours(near, [x, y], delegate)
    if discrete.has_spikes(x.columns[0], y.columns[0], near.value):
        counted = count("debiased_counts", [x, y], delegate)
        # Counting is blind to the order of numbers, and reads low if that order still matters.
        if discrete.any_label(x, y) or counted.value > near.value - 4 / math.sqrt(x.n):
            return counted
    return near


def beyond_neighbours(near: Result, variables: list[Variable], delegate: Delegate) -> Result:
    """The neighbour estimate, unless its terms show that a mixture is needed."""
    if not _is_thin(near) or discrete.any_label(*variables):
        return near
    model = by_mixture(variables, "The rows lie on a curve too thin for neighbours.", delegate)
    return _best(model, [near], variables[0].n) if model else near


def _of_many_columns(x: Variable, y: Variable, countable: bool, delegate: Delegate) -> Result:
    if x.n < FEWEST_ROWS_FOR_MODELS:
        return _by_neighbours(x, y, "There are too few rows to fit a model.", delegate)
    if (
        not countable
        and (sides := _label_against_numbers(x, y))
        and sides[0].width == 1
        and sides[1].width == 2
    ):
        return _by_neighbours(x, y, "Neighbours read a label against a plane well.", delegate)
    first: list[Result | None] = []
    if not discrete.any_label(x, y):
        first.append(by_mixture([x, y], "No neighbour estimate found clearly more.", delegate))
    if discrete.all_labels(x, y) or (countable and discrete.cells_repeat(x, y)):
        first.append(count("debiased_counts", [x, y], delegate))
    found = [result for result in first if result]
    if not found:
        found.append(_by_neighbours(x, y, "No model found clearly more.", delegate))
    elif x.width + y.width <= MOST_COLUMNS_FOR_KSG and not discrete.all_labels(x, y):
        found.append(_by_neighbours(x, y, "Neighbours found more than any model.", delegate))
    learnt = delegate.attempt("compressed", [x, y], "Learnt features found the most.")
    return _best(found[0], [*found[1:], *filter(None, [learnt])], x.n)


def _best(first: Result, rivals: list[Result], n: int) -> Result:
    """The first estimate, unless a rival is clearly larger. Each errs low when it fails.

    Noise is about 1 / sqrt(n). A rival has to stand out from 0, or the largest of several would
    invent dependence. It needs a wider lead over one normal component, which is then the most
    precise estimate that there is.
    """
    noise = 1 / math.sqrt(n)
    lead = 2.5 if (first.params or {}).get("components") == 1 else 0.5
    rival = max(rivals, key=lambda result: result.value, default=first)
    return rival if rival.value > max(first.value + lead * noise, 2.5 * noise) else first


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


def by_mixture(variables: list[Variable], why: str, delegate: Delegate) -> Result | None:
    """The mixture's estimate, unless it declines or so many columns drown it in noise."""
    x, y = variables[:2]
    model = delegate.attempt("mixture", variables, why)
    # The standard deviation of the Gaussian formula on independent data.
    noise = math.sqrt(x.width * y.width / 2) / max(1, x.n - sum(v.width for v in variables) / 2)
    if model and model.value < 5 * noise and noise > 0.3 / math.sqrt(x.n):
        return None
    return model


def _is_thin(near: Result) -> bool:
    """Whether KSG's own terms show that its boxes are wider than the distribution is thick.

    A term cannot exceed log(n / k), where a row's neighbours in x are also its neighbours in y.
    """
    terms = near.local
    if terms is None or near.value < 0.2 or len(terms) < FEWEST_ROWS_FOR_MODELS:
        return False
    n = len(terms)
    ceiling = math.log(n / (near.params or {})["k"])
    many_are_high = np.count_nonzero(terms > max(3, ceiling - 8)) > n / 4
    return bool(many_are_high or np.count_nonzero(terms > max(3.5, ceiling - 2)) > n / 20)
