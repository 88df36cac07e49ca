"""The rule for I(x; y | z).

A model that misses how z drives x and y invents dependence, so here a larger estimate is not a
better one, and a mixture counts only if a second estimate agrees with it.
"""

import math
from dataclasses import replace

from mireg import Result
from mireg.data import Variable, with_codes_as_labels
from mireg_plugins.estimators.auto import discrete, information, strata
from mireg_plugins.estimators.auto.delegate import Delegate
from mireg_plugins.estimators.modelling.halves import comes_first

MOST_COLUMNS_FOR_KSG = 4
FEWEST_ROWS_FOR_MODELS = 200
FEWEST_ROWS_OF_A_CELL = 4
FEWEST_LEVELS = 20  # with fewer, a mixture blurs the condition
MOST_SUBTRACTED = 1.5  # nats; the difference of two larger estimates is mostly their errors


def conditional_mutual_info(
    x: Variable, y: Variable, z: Variable, *, k: int | None, rng: int
) -> Result:
    delegate = Delegate("mutual_info", k, rng)
    z = with_codes_as_labels(z, x, y)
    found = strata.beyond_strata(_unbounded(x, y, z, delegate), x, y, z, delegate)
    return discrete.within_bounds(found, x, y)


def _unbounded(x: Variable, y: Variable, z: Variable, delegate: Delegate) -> Result:
    variables = [x, y, z]
    if all(map(discrete.is_countable, variables)):
        if discrete.is_well_sampled(discrete.table_freedom(x, y) * z.as_one_label.distinct, x.n):
            return delegate.run("empirical", variables, discrete.WELL_SAMPLED)
        # Counts compare rows within a cell of the condition, and many columns leave each row alone.
        is_splintered = z.width > 2 and z.as_one_label.distinct * FEWEST_ROWS_OF_A_CELL > x.n
        if discrete.all_labels(*variables) and not (
            is_splintered and x.n >= FEWEST_ROWS_FOR_MODELS
        ):
            return information.by_sparse_counts(variables, delegate)
    if x.width + y.width + z.width > MOST_COLUMNS_FOR_KSG and x.n >= FEWEST_ROWS_FOR_MODELS:
        return _by_models(x, y, z, delegate)
    near = delegate.search("ksg1", variables, "A model gains little on so few columns or rows.")
    return information.beyond_neighbours(near, variables, delegate)


def _by_models(x: Variable, y: Variable, z: Variable, delegate: Delegate) -> Result:
    """I(x; y | z) = I(x, z; y) - I(z; y), with the narrower side as y; or else a mixture."""
    if not comes_first(x.values(), y.values()):
        x, y = y, x
    with_x = delegate.run("compressed", [Variable(z.columns + x.columns), y], "")
    without = delegate.run("compressed", [z, y], "").value
    added, noise = with_x.value - without, 3 / math.sqrt(x.n)
    is_readable = without < MOST_SUBTRACTED

    columns = x.columns + y.columns + z.columns
    if all(not column.is_label and column.distinct >= FEWEST_LEVELS for column in columns):
        model = information.by_mixture([x, y, z], "Learnt features bear it out.", delegate)
        if model and is_readable and abs(model.value - added) < noise + model.value / 4:
            return model
        if model and not is_readable and information.is_one_normal(model):
            own = delegate.attempt("mixture", [z, y], "")
            if own and own.value > without - noise:  # it follows z as closely as the networks do
                return model
    if not is_readable:
        return delegate.search("ksg1", [x, y, z], "The condition leaves too little for a model.")
    reason = "This is what one side adds to the condition in predicting the other."
    return replace(with_x, value=added, reason=reason)
