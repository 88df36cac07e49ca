"""A small network and its training step, with the gradients written out.

A network has two hidden layers. Input 0 and unit 0 of each hidden layer are always 1, which
gives every layer its bias. All weights live in one array with a column for each hidden unit:
first a row for each input, then the second layer, then a row for each output.
"""

import math

import numpy as np

from mireg import kernels
from mireg_plugins.estimators.compressed.loss import contrast, contrast_gradients
from mireg_plugins.estimators.modelling import VECTOR_MATH, Rows, Singles

HIDDEN = 32
FEATURES = 6
OUTPUTS = FEATURES + 1  # the features, and an offset that only the loss uses
SECOND, LAST = -HIDDEN - OUTPUTS, -OUTPUTS  # where those layers' rows start
RATE = 0.01
# A network in training is a stack of five arrays, each shaped like its weights.
WEIGHTS, GRADIENT, MOMENTUM, POWER, AVERAGE = range(5)
# A pass through it leaves a stack of arrays with a row for each input row.
LOWER, LOWER_SLOPES, UPPER, UPPER_SLOPES, ERRORS = range(5)

single = np.float32
KNEE = single(0.3)  # the squared width of the ramp's bend
jit = kernels.jit(fastmath=VECTOR_MATH)


def new_state(n_inputs: int, rng: np.random.Generator) -> Singles:
    """Random weights, small in the first layer so that useless inputs start out quiet."""
    first = 0.4 * rng.standard_normal((n_inputs, HIDDEN)) / math.sqrt(n_inputs)
    first[0] = 0.5 * rng.standard_normal(HIDDEN)
    later = rng.standard_normal((HIDDEN + OUTPUTS, HIDDEN)) / math.sqrt(HIDDEN)
    state = np.zeros((5, n_inputs + len(later), HIDDEN), single)
    state[WEIGHTS] = state[AVERAGE] = np.vstack([first, later])
    return state


def without_weak_inputs(weights: Singles, share: float) -> Singles:
    """A copy that ignores every input whose weights are below this share of the strongest's."""
    weights = weights.copy()
    norms = np.linalg.norm(weights[1:SECOND], axis=1)
    weights[1:SECOND][norms < share * norms.max()] = 0
    return weights


def apply(weights: Singles, inputs: Singles, block: int = 512) -> Singles:
    """The network's outputs, a block of rows at a time so that the layers stay in the cache."""
    outputs = np.empty((len(inputs), OUTPUTS), single)
    for start in range(0, len(inputs), block):
        part = inputs[start : start + block]
        trace = np.empty((5, len(part), HIDDEN), single)
        forward(weights, part, trace, outputs[start : start + block])
    return outputs


def train(
    x_state: Singles, y_state: Singles, x: Singles, y: Singles, batches: Rows, done: int
) -> None:
    """Take a step on each batch of rows, after ``done`` earlier steps."""
    size = batches.shape[1]
    traces = np.empty((2, 5, size, HIDDEN), single)
    outputs, errors = np.empty((2, 2, size, OUTPUTS), single)
    scratch = traces, outputs, errors, np.empty((size + 2, size), single)
    _train(
        x_state, y_state, x.take(batches, axis=0), y.take(batches, axis=0), *scratch, done, len(x)
    )


@jit
def _train(
    x_state: Singles,
    y_state: Singles,
    x_batches: Singles,
    y_batches: Singles,
    traces: Singles,
    outputs: Singles,
    errors: Singles,
    scores: Singles,
    done: int,
    n_rows: int,
) -> None:
    for index in range(len(x_batches)):
        x, y = x_batches[index], y_batches[index]
        forward(x_state[WEIGHTS], x, traces[0], outputs[0])
        forward(y_state[WEIGHTS], y, traces[1], outputs[1])
        contrast(outputs[0], outputs[1], scores)
        contrast_gradients(outputs[0], outputs[1], scores, errors)
        backward(x_state, x, traces[0], errors[0])
        backward(y_state, y, traces[1], errors[1])
        _descend(x_state, done + index + 1, n_rows)
        _descend(y_state, done + index + 1, n_rows)


@jit
def forward(weights: Singles, inputs: Singles, trace: Singles, outputs: Singles) -> None:
    """Fill in the outputs, and the trace that `backward` needs."""
    np.dot(inputs, weights[:SECOND], trace[LOWER])
    _activate(trace[LOWER], trace[LOWER_SLOPES])
    np.dot(trace[LOWER], weights[SECOND:LAST], trace[UPPER])
    _activate(trace[UPPER], trace[UPPER_SLOPES])
    np.dot(trace[UPPER], weights[LAST:].T, outputs)


@jit
def _activate(units: Singles, slopes: Singles) -> None:
    """Apply a smooth ramp in place: like SiLU, but with no exponential."""
    for row in range(len(units)):
        for unit in range(units.shape[1]):
            z = units[row, unit]
            scale = single(1) / math.sqrt(z * z + KNEE)
            gate = single(0.5) + single(0.5) * z * scale
            units[row, unit] = z * gate
            slopes[row, unit] = gate + single(0.5) * KNEE * z * scale * scale * scale
        units[row, 0], slopes[row, 0] = 1, 0


@jit
def backward(state: Singles, inputs: Singles, trace: Singles, output_errors: Singles) -> None:
    """Fill in the gradient of the weights from that of the outputs."""
    weights, gradient, errors = state[WEIGHTS], state[GRADIENT], trace[ERRORS]
    np.dot(output_errors.T, trace[UPPER], gradient[LAST:])
    np.dot(output_errors, weights[LAST:], errors)
    _multiply(trace[UPPER_SLOPES], errors)
    np.dot(trace[LOWER].T, trace[UPPER_SLOPES], gradient[SECOND:LAST])
    np.dot(trace[UPPER_SLOPES], weights[SECOND:LAST].T, errors)
    _multiply(trace[LOWER_SLOPES], errors)
    np.dot(inputs.T, trace[LOWER_SLOPES], gradient[:SECOND])


@jit
def _multiply(slopes: Singles, errors: Singles) -> None:
    """Turn a layer's slopes into the errors before its ramp."""
    for row in range(len(slopes)):
        for unit in range(slopes.shape[1]):
            slopes[row, unit] *= errors[row, unit]


@jit
def _descend(state: Singles, step: int, n_rows: int) -> None:
    """One step of AdamW, with a running average of the weights. Fewer rows mean more decay."""
    rate = single(RATE * math.sqrt(1 - 0.99 ** float(step)) / (1 - 0.9 ** float(step)))
    weight_decay, recency = single(200 / n_rows), single(max(0.03, 5 / (step + 5)))
    weights, gradient, average = state[WEIGHTS], state[GRADIENT], state[AVERAGE]
    momentum, power = state[MOMENTUM], state[POWER]
    for i in range(len(weights)):
        for j in range(weights.shape[1]):
            # The tiny terms keep idle weights out of the denormal numbers, which are slow.
            slope = gradient[i, j] + single(1e-11)
            momentum[i, j] += single(0.1) * (slope - momentum[i, j])
            power[i, j] += single(0.01) * (slope * slope + single(1e-12) - power[i, j])
            pull = weight_decay * weights[i, j] + momentum[i, j] / math.sqrt(power[i, j])
            weights[i, j] -= rate * pull
            average[i, j] += recency * (weights[i, j] - average[i, j])
    # A lasso's strength is about sqrt(1 / rows). It starts low, so that every input gets a hearing.
    breadth = math.log(max(1.0, (len(weights) + SECOND) / 3))
    _prune(weights[1:SECOND], 30 * RATE * min(1.0, step / 200) * breadth / math.sqrt(n_rows))


@jit
def _prune(first: Singles, strength: float) -> None:
    """Shrink the weights of weak inputs, sparing the strong: few of many columns tend to matter."""
    strong = 0.0
    for column in range(len(first)):
        strong = max(strong, 0.8 * _norm(first[column]))
    for column in range(len(first)):
        kept = single(max(0.5, 1 - strength * max(0.0, 1 / _norm(first[column]) - 1 / strong)))
        for unit in range(HIDDEN):
            first[column, unit] *= kept


@jit
def _norm(weights: Singles) -> float:
    squares = single(1e-12)
    for unit in range(HIDDEN):
        squares += weights[unit] * weights[unit]
    return math.sqrt(squares)
