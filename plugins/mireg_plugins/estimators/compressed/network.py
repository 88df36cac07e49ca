"""A small network and its training step, with the gradients written out.

A network has two hidden layers. Input 0 and unit 0 of each hidden layer are always 1, which
gives every layer its bias. All weights live in one flat array.
"""

import math

import numpy as np

from mireg import kernels
from mireg_plugins.estimators.modelling import VECTOR_MATH, Rows, Singles
from mireg_plugins.estimators.modelling.exponential import decay

HIDDEN = 32
FEATURES = 6
OUTPUTS = FEATURES + 1  # the features, and an offset that only the loss uses
BATCH = 128
RATE = 0.01
# The rows of a network's state, which is one array so that it crosses into compiled code at once.
WEIGHTS, GRADIENT, MOMENTUM, POWER, AVERAGE = range(5)

single = np.float32
jit = kernels.jit(fastmath=VECTOR_MATH)


def new_state(n_inputs: int, rng: np.random.Generator) -> Singles:
    """Random weights, small in the first layer so that useless inputs start out quiet."""
    first = 0.4 * rng.standard_normal((n_inputs, HIDDEN)) / math.sqrt(n_inputs)
    first[0] = 0.5 * rng.standard_normal(HIDDEN)
    later = rng.standard_normal(HIDDEN * (HIDDEN + OUTPUTS)) / math.sqrt(HIDDEN)
    state = np.zeros((5, first.size + later.size), single)
    state[WEIGHTS] = state[AVERAGE] = np.concatenate([first.ravel(), later])
    return state


def without_weak_inputs(weights: Singles, share: float) -> Singles:
    """A copy that ignores every input whose weights are below this share of the strongest's."""
    weights = weights.copy()
    first = _layers(weights)[0][1:]
    norms = np.linalg.norm(first, axis=1)
    first[norms < share * norms.max()] = 0
    return weights


@jit
def _layers(flat: Singles) -> tuple[Singles, Singles, Singles]:
    last = len(flat) - HIDDEN * OUTPUTS
    middle = last - HIDDEN * HIDDEN
    return (
        flat[:middle].reshape(-1, HIDDEN),
        flat[middle:last].reshape(-1, HIDDEN),
        flat[last:].reshape(-1, OUTPUTS),
    )


@jit
def _activate(units: Singles) -> Singles:
    """Apply a smooth ramp in place, and return its slopes. Like SiLU, but with no exponential."""
    slopes = np.empty_like(units)
    for row in range(len(units)):
        for unit in range(units.shape[1]):
            z = units[row, unit]
            scale = single(1) / np.sqrt(z * z + single(3))
            gate = single(0.5) + single(0.5) * z * scale
            units[row, unit] = z * gate
            slopes[row, unit] = gate + single(1.5) * z * scale * scale * scale
        units[row, 0], slopes[row, 0] = 1, 0
    return slopes


@jit
def forward(
    weights: Singles, inputs: Singles
) -> tuple[Singles, Singles, Singles, Singles, Singles]:
    """The outputs, then each hidden layer's values and slopes."""
    first, second, last = _layers(weights)
    lower = np.dot(inputs, first)
    lower_slopes = _activate(lower)
    upper = np.dot(lower, second)
    upper_slopes = _activate(upper)
    return np.dot(upper, last), lower, lower_slopes, upper, upper_slopes


@jit
def _pass_back(errors: Singles, layer: Singles, slopes: Singles) -> Singles:
    earlier = np.dot(errors, layer.T)
    for row in range(len(earlier)):
        for unit in range(earlier.shape[1]):
            earlier[row, unit] *= slopes[row, unit]
    return earlier


@jit
def backward(
    state: Singles,
    inputs: Singles,
    trace: tuple[Singles, Singles, Singles, Singles, Singles],
    errors: Singles,
) -> None:
    """Fill in the gradient of the weights from that of the outputs. ``trace`` is `forward`'s."""
    _, lower, lower_slopes, upper, upper_slopes = trace
    _, second, last = _layers(state[WEIGHTS])
    gradients = _layers(state[GRADIENT])
    np.dot(upper.T, errors, gradients[2])
    errors = _pass_back(errors, last, upper_slopes)
    np.dot(lower.T, errors, gradients[1])
    np.dot(inputs.T, _pass_back(errors, second, lower_slopes), gradients[0])


@jit
def contrast(f: Singles, g: Singles) -> tuple[float, Singles, Singles]:
    """The InfoNCE bound of a batch, and the gradients of -bound x rows. It overwrites f and g.

    Row i of f has to pick out row i of g, by the score -|f_i - g_j|² / 2 + offset_j.
    """
    n = len(f)
    for row in range(n):
        f[row, FEATURES] = 1
        for feature in range(FEATURES):
            g[row, FEATURES] -= single(0.5) * g[row, feature] * g[row, feature]
    scores = np.dot(g, f.T)  # a column for each row of f, so that the loops below vectorise
    peaks, totals = np.empty(n, single), np.empty(n, single)
    for i in range(n):
        peaks[i], totals[i] = scores[i, i], 0
    for j in range(n):
        for i in range(n):
            peaks[i] = max(peaks[i], scores[j, i])
    bound = 0.0
    for j in range(n):
        bound += scores[j, j] - peaks[j]
        for i in range(n):
            scores[j, i] = decay(peaks[i] - scores[j, i])
            totals[i] += scores[j, i]
    for j in range(n):
        bound -= math.log(totals[j] / n)
        for i in range(n):
            scores[j, i] /= totals[i]
        scores[j, j] -= 1
    f_errors, g_errors = np.dot(scores.T, g), np.dot(scores, f)
    for row in range(n):
        f_errors[row, FEATURES] = 0
        for feature in range(FEATURES):
            g_errors[row, feature] -= g_errors[row, FEATURES] * g[row, feature]
    return bound / n, f_errors, g_errors


@jit
def _descend(state: Singles, step: int, n_rows: int) -> None:
    """One step of AdamW, with a running average of the weights. Fewer rows mean more decay."""
    rate = single(RATE * math.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    weight_decay, recency = single(200 / n_rows), single(max(0.03, 5 / (step + 5)))
    weights, gradient, average = state[WEIGHTS], state[GRADIENT], state[AVERAGE]
    momentum, power = state[MOMENTUM], state[POWER]
    for i in range(len(weights)):
        # The tiny terms keep idle weights out of the denormal numbers, which are slow.
        momentum[i] += single(0.1) * (gradient[i] - momentum[i]) + single(1e-12)
        power[i] += single(0.01) * (gradient[i] * gradient[i] - power[i]) + single(1e-14)
        weights[i] -= rate * (weight_decay * weights[i] + momentum[i] / np.sqrt(power[i]))
        average[i] += recency * (weights[i] - average[i])


@jit
def _prune(first: Singles, step: int, n_rows: int) -> None:
    """Shrink the weights of weak inputs, sparing the strong: few of many columns tend to matter.

    The strength is a lasso's, about sqrt(1 / rows). It starts low, so that inputs get a hearing.
    """
    strength = (
        30 * RATE * min(1.0, step / 200) * math.log(max(1.0, len(first) / 3)) / math.sqrt(n_rows)
    )
    norms, strong = np.empty(len(first), single), 0.0
    for column in range(1, len(first)):
        squares = single(1e-12)
        for unit in range(HIDDEN):
            squares += first[column, unit] * first[column, unit]
        norms[column] = np.sqrt(squares)
        strong = max(strong, 0.8 * norms[column])
    for column in range(1, len(first)):
        kept = single(max(0.5, 1 - strength * max(0.0, 1 / norms[column] - 1 / strong)))
        for unit in range(HIDDEN):
            first[column, unit] *= kept


@jit
def _take(inputs: Singles, rows: Rows) -> Singles:
    taken = np.empty((len(rows), inputs.shape[1]), single)
    for row in range(len(rows)):
        for column in range(inputs.shape[1]):
            taken[row, column] = inputs[rows[row], column]
    return taken


@jit
def train(
    x_state: Singles, y_state: Singles, x: Singles, y: Singles, batches: Rows, done: int
) -> None:
    """Take a step on each batch of rows, after ``done`` earlier steps."""
    for index in range(len(batches)):
        x_batch, y_batch = _take(x, batches[index]), _take(y, batches[index])
        x_trace, y_trace = forward(x_state[WEIGHTS], x_batch), forward(y_state[WEIGHTS], y_batch)
        _, x_errors, y_errors = contrast(x_trace[0], y_trace[0])
        backward(x_state, x_batch, x_trace, x_errors)
        backward(y_state, y_batch, y_trace, y_errors)
        for state in (x_state, y_state):
            _descend(state, done + index + 1, len(x))
            _prune(_layers(state[WEIGHTS])[0], done + index + 1, len(x))
