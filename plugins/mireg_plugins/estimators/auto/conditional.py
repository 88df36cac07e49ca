"""The rule for I(x; y | z).

A model that misses how z drives x and y invents dependence, so here a larger estimate is not a
better one, and a mixture counts only if a second estimate agrees with it.
"""

import math
from dataclasses import replace

from mireg import Result
from mireg.data import Variable
from mireg_plugins.estimators.auto import discrete, information
from mireg_plugins.estimators.auto.delegate import Delegate
from mireg_plugins.estimators.modelling.halves import comes_first

MOST_COLUMNS_FOR_KSG = 4
FEWEST_ROWS_FOR_MODELS = 200


def conditional_mutual_info(
    x: Variable, y: Variable, z: Variable, *, k: int | None, rng: int
) -> Result:
    return discrete.within_bounds(_unbounded(x, y, z, Delegate("mutual_info", k, rng)), x, y)


def _unbounded(x: Variable, y: Variable, z: Variable, delegate: Delegate) -> Result:
    variables = [x, y, z]
    if all(map(discrete.is_countable, variables)):
        if discrete.is_well_sampled(discrete.table_freedom(x, y) * z.as_one_label.distinct, x.n):
            return delegate.run("empirical", variables, discrete.WELL_SAMPLED)
        if discrete.all_labels(*variables):
            return information.by_sparse_counts(variables, delegate)
    if x.width + y.width + z.width <= MOST_COLUMNS_FOR_KSG or x.n < FEWEST_ROWS_FOR_MODELS:
        near = delegate.search(
            "ksg1", variables, "There are too few columns or rows to gain by a model."
        )
        return information.beyond_neighbours(near, variables, delegate)
    chained = _by_chain_rule(x, y, z, delegate)
    if any(
        discrete.is_countable(Variable([c])) and c.distinct < 20
        for v in variables
        for c in v.columns
    ):
        return chained
    model = information.by_mixture(variables, "Learnt features agree with it.", delegate)
    if model and abs(model.value - chained.value) < 3 / math.sqrt(x.n) + model.value / 4:
        return model
    return chained


def _by_chain_rule(x: Variable, y: Variable, z: Variable, delegate: Delegate) -> Result:
    """I(x; y | z) = I(x, z; y) - I(z; y), with the narrower side as y."""
    if not comes_first(x.values(), y.values()):
        x, y = y, x
    with_x = delegate.run("compressed", [Variable(z.columns + x.columns), y], "")
    without = delegate.run("compressed", [z, y], "")
    reason = "This is what one side adds to the condition in predicting the other."
    return replace(with_x, value=with_x.value - without.value, reason=reason)
