"""Score functions with scikit-learn's arguments and shapes."""

import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from mireg import kernels
from mireg.analysis.settings import Settings, report_failures
from mireg.analysis.table import pandas_index
from mireg.data import Variable, as_variable, iter_columns, labels
from mireg.errors import InputError, MiregError
from mireg.measures import Estimate, as_seed
from mireg.registry import installed


def mutual_info_regression(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
    method: str = "auto",
) -> NDArray[np.float64]:
    """The MI in nats, at least 0, between each column of X and a continuous target.

    Unlike scikit-learn's, it also takes text, categoricals and missing values.

    Args:
        X: An array, a dataframe or a sparse matrix, with a row for each sample.
        y: The target.
        discrete_features: Which columns are unordered categories: True, False, a mask or their
            positions. Text, booleans and categoricals always are. With ``"auto"``, numbers stay
            numbers, in a sparse matrix too: repeated values need no marking.
        n_neighbors: The estimator's ``k``, if it has one.
        copy: Has no effect, since X is never changed.
        random_state: The seed for tie-breaking. None gives the same scores every time.
        n_jobs: The most threads to use. None means 1, and -1 all cores.
        method: The name of a registered estimator.
    """
    settings = settings_for(method, n_neighbors, random_state)
    return score_features(X, as_variable(y, "y"), discrete_features, settings, n_jobs)


def mutual_info_classif(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
    method: str = "auto",
) -> NDArray[np.float64]:
    """`mutual_info_regression` for a target of classes."""
    target = as_variable(y, "y")
    if _has_fractions(target):
        raise InputError("Unknown label type: y is continuous. Use mutual_info_regression.")
    settings = settings_for(method, n_neighbors, random_state)
    return score_features(X, labels(target), discrete_features, settings, n_jobs)


def _has_fractions(target: Variable) -> bool:
    """Whether a target is continuous, by scikit-learn's rule."""
    return any(
        column.values.dtype.kind == "f" and not column.is_label and np.any(column.values % 1 > 0)
        for column in target.columns
    )


def settings_for(method: str, n_neighbors: int, random_state: Any) -> Settings:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    takes_k = "k" in installed().estimators[method].settings({})
    params = {"k": n_neighbors} if takes_k else {}
    return Settings(method, params, "auto", math.e, "omit", as_seed(random_state or 0))


def features_of(X: Any, discrete_features: Any) -> Iterator[Variable]:
    """X's columns one at a time, with the discrete ones as labels."""
    shape = X.shape if hasattr(X, "shape") else np.shape(X)
    if len(shape) != 2 or not shape[1]:
        raise InputError(f"X must have rows and columns, not shape {shape}. Reshape your data.")
    is_discrete = _as_mask(discrete_features, shape[1])
    for marked, column in zip(is_discrete, iter_columns(X, "X"), strict=True):
        yield Variable([column.as_labels() if marked else column])


def _as_mask(discrete_features: Any, width: int) -> NDArray[np.bool_]:
    mask = np.zeros(width, dtype=bool)
    if isinstance(discrete_features, bool | np.bool_):
        return np.full(width, discrete_features)
    if isinstance(discrete_features, str) and discrete_features == "auto":
        return mask
    try:
        mask[list(discrete_features)] = True
    except (IndexError, TypeError) as error:
        raise InputError(
            f"discrete_features must be 'auto', True, False, or a mask or positions for the "
            f"{width} columns, not {discrete_features!r}."
        ) from error
    return mask


def score_features(
    X: Any, target: Variable, discrete_features: Any, settings: Settings, n_jobs: int | None
) -> NDArray[np.float64]:
    """Each feature's MI with the target, or 0, with a warning, if it allows no estimate."""
    index = pandas_index(X)
    # A transformer may have reset X's index, so here a difference is no error.
    if index is not None and target.index is not None and not index.equals(target.index):
        warnings.warn("X and y have different indexes; rows are paired by position.", stacklevel=3)

    def score(feature: Variable) -> tuple[str, Estimate | MiregError]:
        return repr(feature.names[0]), settings.attempt(feature, target)

    with kernels.use_workers(effective_n_jobs(n_jobs)):
        outcomes = list(kernels.thread_map(score, features_of(X, discrete_features)))
    report_failures(outcomes, len(outcomes))
    return np.array([max(o.value, 0.0) if isinstance(o, Estimate) else 0.0 for _, o in outcomes])
