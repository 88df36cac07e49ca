"""MI between a few learnt features of x and of y.

No function of x says more about y than x does, so this is a lower bound, and KSG reads it well
because the features are few.
"""

import math

import numpy as np

import mireg
from mireg import Result, UnsuitableDataError, kernels
from mireg.data import Variable
from mireg_plugins.estimators.compressed.inputs import network_inputs
from mireg_plugins.estimators.compressed.training import Encoders, learn
from mireg_plugins.estimators.modelling import Floats, Rows, halves, linear
from mireg_plugins.estimators.modelling.blas import single_threaded_blas

MOST_TRAINING_ROWS = 200_000
MOST_READ_FEATURES = 4
# The contrastive bound cannot exceed the log of its batch size, so it is read in large batches.
READING_BATCH = 1000


def mutual_info(x: Variable, y: Variable, *, k: int, rng: int) -> Result:
    if x.n < max(20, 2 * k + 2):
        raise UnsuitableDataError(
            f"compressed needs {max(20, 2 * k + 2)} rows, not {x.n}. Try ksg1."
        )
    if not halves.comes_first(x.values(), y.values()):
        x, y = y, x
    order = halves.shuffled_rows(x.values(), np.random.default_rng(rng))
    with single_threaded_blas():
        return _estimate(x, y, order, k, rng)


def _estimate(x: Variable, y: Variable, order: Rows, k: int, seed: int) -> Result:
    n = len(order)
    x_inputs, y_inputs = network_inputs(x)[order], network_inputs(y)[order]
    folds = halves.folds(n)

    def train_fold(fold: int) -> tuple[Encoders, float, float, int]:
        train, test = (rows[:MOST_TRAINING_ROWS] for rows in folds[fold])
        encoders = learn(x_inputs, y_inputs, train, test, np.random.default_rng([seed, fold]))
        seen, unseen = (
            encoders.bound(x_inputs[r], y_inputs[r], READING_BATCH) for r in (train, test)
        )
        return encoders, (seen + unseen) / 2, unseen, fold

    # Training can miss a link on one half that it finds on the other.
    trained = kernels.thread_map(train_fold, (0, 1))
    encoders, bound, held_out_bound, fold = max(trained, key=lambda result: result[1])
    # Training rows flatter the features about as much as held-out rows wrong them, so a reading
    # on all rows is fairest. That fails once a network memorises rows, hence this limit on it.
    credit = min(3 / math.sqrt(n), max(held_out_bound, 0) / 2)
    bound = min(bound, held_out_bound + credit)

    noise = np.random.default_rng([seed, 2])
    f, g, _ = linear.canonical_pairs(
        *(_blurred(side, noise) for side in encoders.features(x_inputs, y_inputs))
    )

    def ksg(rows: Rows, features: int) -> float:
        rows = rows[: halves.searchable_rows(n, features + min(features, y.width))]
        sides = (_side(v, learnt[:, :features], order, rows) for v, learnt in ((x, f), (y, g)))
        return mireg.mutual_info(*sides, method="ksg1", k=k, rng=seed).value

    features, held_out = 0, -math.inf
    while features < min(MOST_READ_FEATURES, f.shape[1]):
        wider = ksg(folds[fold][1], features + 1)
        if wider <= held_out:
            break
        features, held_out = features + 1, wider
    value = min(ksg(np.arange(n), features), held_out + credit) if features else -math.inf
    if bound > value:
        return Result(bound, reason="the contrastive bound of the learnt features")
    return Result(value, reason=f"KSG on {features} learnt feature{'s' * (features > 1)} a side")


def _blurred(features: Floats, rng: np.random.Generator) -> Floats:
    """The features under noise that is tiny, yet hides their rounding errors.

    Those depend on a row's place in a matrix product, so they would break ties alike in x and y.
    """
    spread = 1e-4 * max(float(features.std(axis=0).max()), 0.1)
    return features + spread * rng.standard_normal(features.shape)


def _side(variable: Variable, learnt: Floats, order: Rows, rows: Rows) -> Variable | Floats:
    """The learnt features of some rows. A single column needs no compressing."""
    return variable.take(order[rows]) if variable.width == 1 else learnt[rows]
