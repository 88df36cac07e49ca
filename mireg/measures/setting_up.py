"""From the caller's variables to a `Problem`: checks, dropped rows and columns, preparation."""

from collections.abc import Mapping, Sequence
from typing import Any, cast, get_args

import numpy as np
from numpy.typing import NDArray

from mireg.contracts import Preparation, load_function
from mireg.data import Variable, rows
from mireg.data.copies import first_copies
from mireg.data.overlap import without_shared_rows
from mireg.data.pooling import on_one_grid, pooled
from mireg.data.prepare import LABEL_SPACING, as_codes, prepare, prepare_for_entropy
from mireg.errors import DegenerateDataError, InputError
from mireg.kernels.memory import require_memory
from mireg.kernels.points import Points
from mireg.kernels.threads import side_by_side
from mireg.measures import suitability
from mireg.measures.options import Options, Seed, as_seed, require_choice
from mireg.measures.problem import Problem
from mireg.registry import installed

_ROLES = ("x", "y", "given")
_PREPROCESS = ("auto", *get_args(Preparation))
# About the peak of ksg1: sort orders, scores, a search structure, radii, counts and terms.
_BYTES_PER_CELL = 50


def set_up(
    measure: str,
    variables: Sequence[Variable],
    *,
    method: str = "auto",
    preprocess: str = "auto",
    nan_policy: str = "omit",
    rng: Seed = 0,
    weights: str = "equal",
    params: Mapping[str, Any] | None = None,
) -> Problem:
    """Check and prepare an estimate.

    ``variables`` is (x, y) or (x, y, given) for ``"mutual_info"``, (x,) or (x, given) for
    ``"entropy"``, and the two samples for ``"kl_divergence"`` and ``"js_divergence"``.
    """
    require_choice("preprocess", preprocess, _PREPROCESS)
    require_choice("nan_policy", nan_policy, ("omit", "raise"))
    require_choice("weights", weights, ("equal", "size"))
    options = Options(method, preprocess, nan_policy, as_seed(rng), weights, params or {})
    return _set_up(measure.removeprefix("conditional_"), variables, options)


def with_variables(problem: Problem, variables: Sequence[Variable]) -> Problem:
    """The same estimate on other data, such as a part of the rows."""
    return _set_up(problem.measure.removeprefix("conditional_"), variables, problem.options)


def _set_up(measure: str, variables: Sequence[Variable], options: Options) -> Problem:
    estimator = installed().estimators[options.method]
    problem = Problem(measure, options, estimator, estimator.settings(options.params), variables)
    if estimator.seeded:
        problem.extras["rng"] = options.seed
    if options.preprocess != "none":
        chosen = options.preprocess != "auto"
        problem.preparation = options.preprocess if chosen else estimator.preparation
    require_memory(_BYTES_PER_CELL * sum([v.n * v.width for v in variables]), "This estimate")
    _choose_rows(problem)
    if problem.has_two_samples:
        _set_up_divergence(problem)
    elif measure == "mutual_info":
        _set_up_mutual_info(problem)
    elif len(variables) == 1:
        _set_up_entropy(problem, problem.variables[0])
    else:
        _set_up_conditional_entropy(problem)
    return problem


def _choose_rows(problem: Problem) -> None:
    variables = problem.variables
    if problem.has_two_samples:
        x, problem.complete = _usable_rows(problem, variables[:1])
        problem.variables = [*x, *_usable_rows(problem, variables[1:])[0]]
    else:
        roles = ("x", "given") if problem.measure == "entropy" else _ROLES
        rows.require_paired(dict(zip(roles, variables, strict=False)))
        problem.variables, problem.complete = _usable_rows(problem, variables)


def _usable_rows(
    problem: Problem, variables: Sequence[Variable]
) -> tuple[Sequence[Variable], NDArray[np.bool_] | None]:
    """Paired variables without their incomplete and copied rows, and a mask of those that stay."""
    kept = rows.complete_rows(variables, problem.options.nan_policy)
    if kept is not None:
        problem.n_dropped += len(kept) - int(kept.sum())
        variables = [variable.take(kept) for variable in variables]
    if variables[0].n < 2:
        raise DegenerateDataError(f"Too few rows: only {variables[0].n} complete.")
    if problem.options.preprocess == "none" or problem.estimator.accepts == "discrete":
        return variables, kept
    _sort(variables)
    originals = first_copies(variables)
    if originals is None:
        return variables, kept
    problem.notes.append(f"Left out {np.count_nonzero(~originals)} exact copies of other rows.")
    return [variable.take(originals) for variable in variables], _narrowed(kept, originals)


def _narrowed(kept: NDArray[np.bool_] | None, among_kept: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A mask of the caller's rows, after a second choice among those of the first."""
    mask = np.ones(len(among_kept), np.bool_) if kept is None else kept.copy()
    mask[mask.copy()] = among_kept
    return mask


def _choose_function(problem: Problem, measure: str, variables: Sequence[Variable]) -> None:
    estimator = problem.estimator
    suitability.require_measure(estimator, measure)
    raw = problem.options.preprocess == "none"
    suitability.require_suitable(estimator, measure, variables, raw=raw)
    problem.function = load_function(getattr(estimator, measure))


def _sort(variables: Sequence[Variable]) -> None:
    unsorted = [c for v in variables for c in v.columns if "sorting" not in vars(c)]
    if unsorted:
        side_by_side(lambda column: column.sorting, unsorted, 7 * variables[0].n)


def _informative(problem: Problem, variables: Sequence[Variable]) -> Sequence[Variable | None]:
    if problem.options.preprocess == "none":
        return variables
    _sort(variables)
    for_mi = problem.measure.endswith("mutual_info")
    given = [rows.informative(variable, problem.notes, for_mi=for_mi) for variable in variables[2:]]
    known = given[0].columns if given and given[0] else ()
    sides = [rows.informative(v, problem.notes, for_mi=for_mi, known=known) for v in variables[:2]]
    return sides + given


def _set_up_mutual_info(problem: Problem) -> None:
    if len(problem.variables) == 3:
        problem.measure = "conditional_mutual_info"
    suitability.require_measure(problem.estimator, problem.measure)
    x, y, *given = _informative(problem, problem.variables)
    if x is None or y is None:
        return
    variables = [x, y, *filter(None, given)]
    measure = "conditional_mutual_info" if len(variables) == 3 else "mutual_info"
    _choose_function(problem, measure, variables)
    if problem.estimator.accepts == "labelled" and measure == "mutual_info":
        problem.y_position = 0 if suitability.label_side(x, y) else 1
        classes, signal = (y, x) if problem.y_position == 0 else (x, y)
        problem.inputs = [
            as_codes(Variable([classes.as_one_label])),
            *_prepare(problem, [signal], ["y"]),
        ]
    else:
        problem.inputs = _prepare(problem, variables, _ROLES)


def _set_up_entropy(problem: Problem, variable: Variable) -> None:
    suitability.require_measure(problem.estimator, "entropy")
    [x] = _informative(problem, [variable])
    if x is None:
        return
    _choose_function(problem, "entropy", [x])
    if problem.preparation == "none" or not _takes_coordinates(problem):
        problem.inputs = _prepare(problem, [x], _ROLES)
    else:
        points, problem.shift = prepare_for_entropy(x, problem.options.seed)
        problem.inputs, problem.preparation = [points], "scaled"


def _set_up_conditional_entropy(problem: Problem) -> None:
    """H(x) - I(x; given) if the estimator has both, else H(given, x) - H(given)."""
    problem.measure = "conditional_entropy"
    x, given = problem.variables
    if problem.estimator.mutual_info:
        _set_up_entropy(problem, x)
        problem.subtracted = _set_up("mutual_info", [x, given], problem.options)
    else:
        # The condition comes first, so that it gets the same dither in both terms.
        _set_up_entropy(problem, Variable(given.columns + x.columns))
        problem.subtracted = _set_up("entropy", [given], problem.options)


def _set_up_divergence(problem: Problem) -> None:
    """One map for both samples: a divergence changes if each gets its own."""
    suitability.require_measure(problem.estimator, problem.measure)
    x, y = problem.variables
    if problem.measure == "js_divergence":
        problem.extras["weight"] = 0.5 if problem.options.weights == "equal" else x.n / problem.n
    joined = pooled(x, y)
    if problem.options.preprocess != "none" and problem.estimator.accepts != "discrete":
        if (kept := without_shared_rows(joined, x.n, problem.options.seed)) is not None:
            problem.notes.append(
                "The samples share rows, so each kept a half that the other lacks."
            )
            problem.complete = _narrowed(problem.complete, kept[: x.n])
            problem.variables = x, y = x.take(kept[: x.n]), y.take(kept[x.n :])
            joined = joined.take(kept)
        joined = Variable([on_one_grid(column, x.n, problem.notes) for column in joined.columns])
    [both] = _informative(problem, [joined])
    if both is None:
        return
    _choose_function(problem, problem.measure, [both])
    [prepared] = _prepare(problem, [both], _ROLES)
    problem.inputs = [prepared.take(np.arange(x.n)), prepared.take(np.arange(x.n, both.n))]


def _takes_coordinates(problem: Problem) -> bool:
    return problem.estimator.inputs != "variables" and problem.estimator.accepts != "discrete"


def _prepare(
    problem: Problem, variables: Sequence[Variable], roles: Sequence[str]
) -> Sequence[Points | Variable]:
    if problem.estimator.inputs == "variables":
        if problem.options.preprocess not in ("auto", "none"):
            raise InputError(f"{problem.estimator.name} prepares its own columns: drop preprocess.")
        problem.preparation = "its own"
        return variables
    if problem.estimator.accepts == "discrete":
        problem.preparation = "none"
        return [as_codes(variable) for variable in variables]
    preparation, spacing = cast(Preparation, problem.preparation), LABEL_SPACING
    columns = [column for variable in variables for column in variable.columns]
    if preparation == "none" and any(column.is_label for column in columns):
        spans = [np.ptp(column.floats) for column in columns if not column.is_label]
        spacing = float(2 ** np.ceil(np.log2(1 + 2 * sum(spans))))
    noisy = preparation != "none" and all(any(c.has_ties for c in v.columns) for v in variables)
    return side_by_side(
        lambda job: prepare(job[0], preparation, job[1], problem.options.seed, spacing),
        zip(variables, roles, strict=False),
        10 * variables[0].n if noisy else 0,
    )
