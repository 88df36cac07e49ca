"""Train a pair of networks whose features keep what x and y have in common."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from mireg_plugins.estimators.compressed import network
from mireg_plugins.estimators.compressed.loss import contrast
from mireg_plugins.estimators.compressed.network import AVERAGE, FEATURES
from mireg_plugins.estimators.modelling import Floats, Rows, Singles

BATCH = 128
MOST_ROUNDS = 30
PATIENCE = 6  # rounds without a gain
FEWEST_STEPS = 400
MOST_CHECKED_ROWS = 8192


class Encoders(NamedTuple):
    """The weights of the two networks."""

    x_weights: Singles
    y_weights: Singles

    def features(self, x: Singles, y: Singles) -> tuple[Floats, Floats]:
        f, g = network.apply(self.x_weights, x), network.apply(self.y_weights, y)
        return f[:, :FEATURES].astype(float), g[:, :FEATURES].astype(float)

    def bound(self, x: Singles, y: Singles, batch: int = BATCH) -> float:
        """The contrastive lower bound on the MI, averaged over batches of these rows."""
        f, g = network.apply(self.x_weights, x), network.apply(self.y_weights, y)
        size = len(x) // math.ceil(len(x) / batch)
        scratch = np.empty((size + 2, size), np.float32)
        starts = range(0, len(x) - size + 1, size)
        return float(np.mean([contrast(f[i : i + size], g[i : i + size], scratch) for i in starts]))


def learn(x: Singles, y: Singles, train: Rows, test: Rows, rng: np.random.Generator) -> Encoders:
    """Train on some rows, and keep the weights that did best on the others."""
    test = test[:MOST_CHECKED_ROWS]
    x_seen, y_seen, x_unseen, y_unseen = x[train], y[train], x[test], y[test]
    x_state, y_state = network.new_state(x.shape[1], rng), network.new_state(y.shape[1], rng)
    batches = _batches(len(train), rng)
    # More rows can teach finer detail, so they get more steps.
    steps = max(25, math.isqrt(len(train)))
    tolerance = 0.1 / math.sqrt(len(train))
    best, best_bound, misses = Encoders(x_state[AVERAGE], y_state[AVERAGE]), -math.inf, 0
    for done in range(0, MOST_ROUNDS * steps, steps):
        rows = np.array(list(islice(batches, steps)))
        network.train(x_state, y_state, x_seen, y_seen, rows, done)
        encoders = Encoders(x_state[AVERAGE].copy(), y_state[AVERAGE].copy())
        bound = encoders.bound(x_unseen, y_unseen)
        misses = 0 if bound > best_bound + tolerance else misses + 1
        if bound > best_bound:
            best, best_bound = encoders, bound
        if misses >= PATIENCE and done >= FEWEST_STEPS:
            break
    # Inputs that only add noise blur any sharp edge, which costs KSG more than it costs the loss.
    for share in (0.1, 0.3):
        cut = Encoders(*(network.without_weak_inputs(weights, share) for weights in best))
        if cut.bound(x_unseen, y_unseen) > best_bound - tolerance:
            best = cut
    return best


def _batches(n: int, rng: np.random.Generator) -> Iterator[Rows]:
    """Endless batches of distinct rows."""
    per_pass = math.ceil(n / BATCH)
    while True:
        yield from rng.permutation(n)[: n - n % per_pass].reshape(per_pass, -1)
