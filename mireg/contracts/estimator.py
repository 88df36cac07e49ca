"""The description of an estimator, and what its functions may return."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, get_args

from mireg.contracts.description import Description, FunctionRef
from mireg.errors import unknown_name

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Offer = Literal[
    "mutual_info", "conditional_mutual_info", "entropy", "kl_divergence", "js_divergence"
]
"""The measures that have a field of their own in `Estimator`."""

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]

Bound = Literal["lower", "upper"]

Accepts = Literal["numeric", "any", "discrete", "labelled", "stratified"]
"""The columns that an estimator handles.

- ``numeric``: numbers only.
- ``any``: numbers and labels in any mix. Different labels arrive as numbers far apart.
- ``discrete``: labels, and numbers that repeat. Each column arrives as codes 0, 1, 2, ...
- ``labelled``: labels on one side and numbers on the other. The labels always arrive as ``x``,
  in one column of codes 0, 1, 2, ...
- ``stratified``: for conditional MI, numbers in x and y, and a condition whose values repeat.
"""

Preparation = Literal["ranks", "midranks", "smooth", "none"]
"""What happens by default to numeric columns before MI or a divergence is estimated.

- ``ranks``: normal scores, with a tiny seeded jitter inside each group of equal values.
- ``midranks``: normal scores, and equal values stay equal.
- ``smooth``: robust scaling, far tails drawn in, equal values spread out. For estimators that
  read local shape or take differences of entropies, which evenly spaced ranks would bias.
- ``none``: the raw numbers.

For entropy, anything but ``none`` means scaling and dithering; mireg adds the log scale back.
"""

Inputs = Literal["arrays", "points", "variables"]
"""How an estimator's functions receive each variable.

- ``arrays``: a private, C-contiguous float64 array of N rows.
- ``points``: ``mireg.kernels.Points``, whose sort orders and search trees are reused across
  the calls of a ranking, a matrix or a test.
- ``variables``: typed but unprepared ``mireg.Variable``, to hand on to other estimators.
"""


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimator(Description):
    """An estimator: one function for each measure that it offers.

    A function takes the variables by position and the declared parameters by keyword, and
    answers in nats: a float, a `Result`, or with ``local=True`` one term per row, whose mean is
    the estimate. On data that it cannot handle it raises ``mireg.DegenerateDataError`` or
    ``mireg.UnsuitableDataError``.

    Attributes:
        mutual_info: ``f(x, y, **params)``.
        conditional_mutual_info: ``f(x, y, z, **params)``.
        entropy: ``f(x, **params)``. mireg derives conditional entropy from it.
        kl_divergence: ``f(x, y, **params)`` for two samples.
        js_divergence: ``f(x, y, *, weight, **params)`` for two samples, where ``weight`` is the
            share of x's distribution in the mixture.
        offers: Its functions for the measures that plugins define, by the measure's name. Each is
            ``f(*variables, **params)``, and also receives the measure's parameters.
        entropy_terms: ``f(x, y, **params)``, returning the ``(H(x), H(y), H(x, y))`` that make up
            the MI estimate. It enters the estimator in bias-correlation rounds.
        by_class: ``f(classes, x[, z], **params)``, which lets an estimator of numbers take labels
            as one side of an MI. ``classes`` is one column of codes from 0.
        columnwise: ``f(columns, y, z, **params)``, for maps: by replicate and column, the MI of
            each row of ``columns`` with each replicate of y given z, or NaN. All are normal scores
            of mid-ranks. y is replicates by rows by columns, or replicates by rows of class codes.
        set_up: A step such as loading a checkpoint. It runs once in each process, outside any
            trial's time, and takes those parameters that its signature names. The other functions
            receive what it returns as ``state``.
        data_files: The files or folders that it reads, or a function that lists them from the
            parameters that its signature names. When one changes, ``set_up`` runs again, and so
            do stored trials.
        versions: Those of any software that it runs without importing it, by name.
        pairwise: ``f(pairs, **params)``, for rankings and matrices: what ``mutual_info`` gives for
            each of some ``mireg.measures.Pairs`` of columns, as ``mireg.measures.PairValues``.
            It lets one kernel share each column's work among its pairs.
        accepts: The kinds of column that it handles.
        max_columns: The most columns that one variable may have.
        limit: ``f(rows, widths)``, from the number of rows and each variable's number of columns.
            It returns why that shape is beyond it, such as ``"needs 100 rows"``, or else ``""``.
        preparation: The preparation that suits it.
        inputs: How its functions receive the variables.
        local: Whether its functions may return per-row terms.
        seeded: Whether its functions take ``rng``, the caller's seed as an integer.
        numbered: Whether its functions of paired rows take ``row_numbers``: each row's place in
            the caller's data, or None if no row was left out.
        takes_folds: Whether its functions take ``folds``, a `mireg.stats.Folds`. They then get all
            the rows. Any other estimator is run on thinned subsamples where rows are dependent.
            For two samples, the folds are those of x's rows followed by y's.
        weighted: Whether its functions take ``weights``: None, or a positive number for each row.
            They add up to the number of observations that the rows are worth. Per-row terms are
            averaged with them. Any other estimator refuses weights.
        takes_structure: Whether its functions take ``structure``, the `mireg.rows.RowStructure`,
            and all the rows. It suits an estimator that only hands work on, with that structure.
        batched: Whether its functions for MI also take a ``mireg.kernels.Batch`` for a variable,
            and then return a line of terms, or one value, for each replicate. It needs ``points``.
        tests: Whether it offers to be the statistic that the default test resamples. One that
            accepts ``discrete`` serves well-filled tables, and one that accepts ``any`` the rest.
            mireg's own always come first.
        calls: The names of the estimators that it hands work to.
        chooses: Whether it only picks one of ``calls``, and reports that one in its `Result`.
            mireg then looks for rows that depend on each other, and clips to what is possible.
        standalone: False if it is only meant as a step of other estimators, or is very slow. It
            then enters a tournament only when it is named.
        developed_on: The names of the suites whose tasks it was tuned on. Their reports say so.
        symmetric: Whether exchanging x and y leaves the MI estimate the same, up to rounding.
        order_free: Whether reordering tie-free rows leaves it the same, up to rounding.
    """

    mutual_info: FunctionRef | None = None
    conditional_mutual_info: FunctionRef | None = None
    entropy: FunctionRef | None = None
    kl_divergence: FunctionRef | None = None
    js_divergence: FunctionRef | None = None
    offers: Mapping[str, FunctionRef] = field(default_factory=dict)
    entropy_terms: FunctionRef | None = None
    by_class: FunctionRef | None = None
    columnwise: FunctionRef | None = None
    pairwise: FunctionRef | None = None
    set_up: FunctionRef | None = None
    data_files: Paths | Callable[..., Paths] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    accepts: Accepts = "numeric"
    max_columns: int | None = None
    limit: Callable[[int, list[int]], str] | None = None
    preparation: Preparation = "ranks"
    inputs: Inputs = "arrays"
    local: bool = False
    seeded: bool = False
    numbered: bool = False
    takes_folds: bool = False
    weighted: bool = False
    takes_structure: bool = False
    batched: bool = False
    tests: bool = False
    calls: Sequence[str] = ()
    chooses: bool = False
    standalone: bool = True
    developed_on: Sequence[str] = ()
    symmetric: bool = True
    order_free: bool = True

    def __post_init__(self) -> None:
        for name, allowed in (
            ("accepts", get_args(Accepts)),
            ("preparation", get_args(Preparation)),
            ("inputs", get_args(Inputs)),
        ):
            if getattr(self, name) not in allowed:
                raise unknown_name(f"{name} of {self.name}", getattr(self, name), allowed)
        for offer in self.offers.keys() & get_args(Offer):
            object.__setattr__(self, offer, getattr(self, offer) or self.offers[offer])

    def function_for(self, measure: str) -> FunctionRef | None:
        """Its function for a measure, whether from that measure's field or from ``offers``."""
        return getattr(self, measure) if measure in get_args(Offer) else self.offers.get(measure)

    @property
    def measures(self) -> tuple[Offer, ...]:
        """The measures whose fields it fills."""
        return tuple(measure for measure in get_args(Offer) if getattr(self, measure))

    def listed(self) -> dict[str, Any]:
        return {
            "measures": list(dict.fromkeys([*self.measures, *self.offers])),
            "accepts": self.accepts,
        }


@dataclass(frozen=True)
class Result:
    """An answer with more to say than its value.

    Attributes:
        value: The estimate, in nats.
        local: One term per row.
        method: The estimator that really ran, if this one handed the work on.
        params: The parameters that it really ran with. Naming both gives the same value.
        reason: Why, in one sentence for the user.
        noise: The standard error that is this estimator's own, beyond the sampling error that all
            estimates on these rows share. If it is not stated, ``auto`` assumes 1 / √N.
        settled: Whether it has checked that it leaves nothing for another estimator to find.
            ``auto`` then runs no further candidate.
        bound: ``"lower"`` if it has reason to think that the true value is clearly higher, and
            ``"upper"`` if lower.
    """

    value: float
    local: NDArray[np.float64] | None = None
    method: str | None = None
    params: Mapping[str, Any] | None = None
    reason: str = ""
    noise: float | None = None
    settled: bool = False
    bound: Bound | None = None
