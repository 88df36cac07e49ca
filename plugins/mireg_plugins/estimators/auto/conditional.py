"""The rule for I(x; y | z)."""

from mireg import Result
from mireg.data import Variable
from mireg_plugins.estimators.auto import discrete, information
from mireg_plugins.estimators.auto.delegate import Delegate

FEWEST_ROWS_PER_STRATUM = 200
MOST_STRATA = 16


def conditional_mutual_info(
    x: Variable, y: Variable, z: Variable, *, k: int | None, rng: int
) -> Result:
    return discrete.within_bounds(_unbounded(x, y, z, Delegate("mutual_info", k, rng)), x, y)


def _unbounded(x: Variable, y: Variable, z: Variable, delegate: Delegate) -> Result:
    variables = [x, y, z]
    if all(map(discrete.is_countable, variables)):
        if discrete.is_well_sampled(discrete.table_freedom(x, y) * z.as_one_label.distinct, x.n):
            return information.count("empirical", variables, delegate)
        if discrete.all_labels(*variables):
            return information.count("debiased_counts", variables, delegate)
    return delegate.search("ksg1", variables, "Neighbours suit a few columns of any kind.")
