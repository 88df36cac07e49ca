"""The four measures that users call."""

import math
from typing import Any

import numpy as np

from mireg.data import Variable, as_variable
from mireg.data.determinism import is_deterministic
from mireg.kernels.threads import use_workers
from mireg.measures.estimate import Estimate, linfoot
from mireg.measures.interval import sampling_interval
from mireg.measures.options import Seed, nats_per_unit, require_level
from mireg.measures.problem import Problem
from mireg.measures.setting_up import set_up

_WIDEST_CHECKED_FOR_DETERMINISM = 12


def mutual_info(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    method: str = "auto",
    preprocess: str = "auto",
    base: float = math.e,
    nan_policy: str = "omit",
    ci: float | None = None,
    rng: Seed = 0,
    workers: int = -1,
    **params: Any,
) -> Estimate:
    """Estimate the mutual information I(x; y), or I(x; y | given).

    The same call gives the same bits every time, and never changes the caller's data.

    Args:
        x: One column, or a table with one row per sample: an array, a list, a pandas, polars or
            Arrow object, a sparse matrix, or `labels`. Text, booleans and categoricals are
            labels. A complex column counts as two.
        y: Likewise, with the same rows.
        given: Columns to condition on.
        method: The name of a registered estimator.
        preprocess: ``"auto"`` for the preparation that the estimator declares, under which
            units, offsets, ties and outliers do no harm. ``"none"`` gives its textbook value on
            the raw numbers. ``"ranks"``, ``"midranks"`` and ``"smooth"`` force a preparation.
        base: The base of the logarithm: 2 gives bits.
        nan_policy: ``"omit"`` drops and counts incomplete rows; ``"raise"`` refuses them.
        ci: The level of an interval for the sampling error, such as 0.95.
        rng: The seed for tie-breaking and any other randomness.
        workers: The most threads to use; -1 for all cores.
        **params: The estimator's own parameters, such as ``k``.

    Raises:
        InputError: If the data or an argument is wrong. The message names the cause.
    """
    data = {"x": x, "y": y} if given is None else {"x": x, "y": y, "given": given}
    options = {"method": method, "preprocess": preprocess, "nan_policy": nan_policy, "rng": rng}
    return _estimate("mutual_info", data, options, params, base, ci, workers)


def entropy(
    x: Any,
    *,
    given: Any = None,
    method: str = "auto",
    preprocess: str = "auto",
    base: float = math.e,
    nan_policy: str = "omit",
    ci: float | None = None,
    rng: Seed = 0,
    workers: int = -1,
    **params: Any,
) -> Estimate:
    """Estimate the entropy H(x), or H(x | given). Several columns give their joint entropy.

    Continuous columns have a differential entropy, which depends on their units. Rounded readings
    are spread over their recording step. The arguments are those of `mutual_info`.
    """
    data = {"x": x} if given is None else {"x": x, "given": given}
    options = {"method": method, "preprocess": preprocess, "nan_policy": nan_policy, "rng": rng}
    return _estimate("entropy", data, options, params, base, ci, workers)


def kl_divergence(
    x: Any,
    y: Any,
    *,
    method: str = "auto",
    preprocess: str = "auto",
    base: float = math.e,
    nan_policy: str = "omit",
    ci: float | None = None,
    rng: Seed = 0,
    workers: int = -1,
    **params: Any,
) -> Estimate:
    """Estimate the Kullback-Leibler divergence KL(P ‖ Q) from a sample x of P and y of Q.

    The samples need the same columns, but not the same number of rows. The other arguments are
    those of `mutual_info`.
    """
    options = {"method": method, "preprocess": preprocess, "nan_policy": nan_policy, "rng": rng}
    return _estimate("kl_divergence", {"x": x, "y": y}, options, params, base, ci, workers)


def js_divergence(
    x: Any,
    y: Any,
    *,
    weights: str = "equal",
    method: str = "auto",
    preprocess: str = "auto",
    base: float = math.e,
    nan_policy: str = "omit",
    ci: float | None = None,
    rng: Seed = 0,
    workers: int = -1,
    **params: Any,
) -> Estimate:
    """Estimate the Jensen-Shannon divergence (not its square root) between two samples.

    ``weights`` mixes the two distributions half and half (``"equal"``) or in proportion to their
    rows (``"size"``). The other arguments are those of `kl_divergence`.
    """
    options = {"method": method, "preprocess": preprocess, "nan_policy": nan_policy, "rng": rng}
    options["weights"] = weights
    return _estimate("js_divergence", {"x": x, "y": y}, options, params, base, ci, workers)


def _estimate(
    measure: str,
    data: dict[str, Any],
    options: dict[str, Any],
    params: dict[str, Any],
    base: float,
    ci: float | None,
    workers: int,
) -> Estimate:
    unit, interval = nats_per_unit(base), None
    if ci is not None:
        require_level(ci)
    with use_workers(workers):
        variables = [as_variable(values, role) for role, values in data.items()]
        problem = set_up(measure, variables, params=params, **options)
        result = problem.solve()
        if ci is not None:
            low, high = sampling_interval(problem, result, ci)
            interval = (low / unit, high / unit)
    local = result.local if result.local is None or unit == 1 else result.local / unit
    if local is not None and problem.complete is not None:
        local, terms = np.full(len(problem.complete), np.nan), local
        local[problem.complete] = terms
    return Estimate(
        value=result.value / unit,
        measure=problem.measure,
        method=result.method or problem.estimator.name,
        params=dict(problem.settings if result.params is None else result.params),
        n=problem.n,
        n_dropped=problem.n_dropped,
        base=base,
        interval=interval,
        linfoot=linfoot(result.value) if measure == "mutual_info" else None,
        local=local,
        kinds=_kinds(dict(zip(data, variables, strict=True))),
        preparation=problem.preparation,
        reason=" ".join([result.reason, *problem.notes]).strip(),
        deterministic=_is_deterministic(problem),
    )


def _kinds(variables: dict[str, Variable]) -> dict[str, str]:
    kinds: dict[str, str] = {}
    for role, variable in variables.items():
        for column in variable.columns:
            clashes = kinds.get(column.name, column.kind) != column.kind
            kinds[f"{role}.{column.name}" if clashes else column.name] = column.kind
    return kinds


def _is_deterministic(problem: Problem) -> bool:
    if problem.options.preprocess == "none" or problem.has_two_samples:
        return False
    x, *others = (variable.columns for variable in problem.variables)
    if others:
        return is_deterministic(x, others[0], others[1] if len(others) > 1 else ())
    # A joint entropy is minus infinity if any column follows from the others.
    splits = range(1, len(x)) if len(x) <= _WIDEST_CHECKED_FOR_DETERMINISM else ()
    return any(is_deterministic(x[:split], x[split : split + 1], ()) for split in splits)
