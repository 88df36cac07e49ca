"""Train a pair of networks whose features keep what x and y have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mireg_plugins.estimators.compressed import network
from mireg_plugins.estimators.compressed.network import AVERAGE, BATCH, FEATURES
from mireg_plugins.estimators.modelling import Floats, Rows, Singles

PATIENCE = 6
MOST_CHECKED_ROWS = 8192
APPLIED_AT_ONCE = 512


@dataclass(frozen=True)
class Encoders:
    """The weights of the two networks."""

    x_weights: Singles
    y_weights: Singles

    def features(self, x: Singles, y: Singles) -> tuple[Floats, Floats]:
        f, g = _apply(self.x_weights, x), _apply(self.y_weights, y)
        return f[:, :FEATURES].astype(float), g[:, :FEATURES].astype(float)

    def bound(self, x: Singles, y: Singles, batch: int = BATCH) -> float:
        """The InfoNCE lower bound on the MI, averaged over batches of these rows."""
        pieces = max(1, len(x) // batch)
        f, g = _apply(self.x_weights, x), _apply(self.y_weights, y)
        batches = zip(np.array_split(f, pieces), np.array_split(g, pieces), strict=True)
        return float(np.mean([network.contrast(*batch)[0] for batch in batches]))


def learn(x: Singles, y: Singles, train: Rows, test: Rows, rng: np.random.Generator) -> Encoders:
    """Train on some rows, and keep the weights that did best on the others."""
    test = test[:MOST_CHECKED_ROWS]
    x_seen, y_seen, x_unseen, y_unseen = x[train], y[train], x[test], y[test]
    x_state, y_state = network.new_state(x.shape[1], rng), network.new_state(y.shape[1], rng)
    batches = _batches(len(train), rng)
    # More rows can teach finer detail, so they get more steps.
    round_length = int(np.clip(np.sqrt(len(train)), 25, 400))
    tolerance = 0.1 / np.sqrt(len(train))
    best, best_bound, misses = Encoders(x_state[AVERAGE], y_state[AVERAGE]), -np.inf, 0
    for done in range(0, 30 * round_length, round_length):
        rows = np.array(list(islice(batches, round_length)))
        network.train(x_state, y_state, x_seen, y_seen, rows, done)
        encoders = Encoders(x_state[AVERAGE].copy(), y_state[AVERAGE].copy())
        bound = encoders.bound(x_unseen, y_unseen)
        misses = 0 if bound > best_bound + tolerance else misses + 1
        if bound > best_bound:
            best, best_bound = encoders, bound
        if misses >= PATIENCE and done >= 400:
            break
    # Inputs that only add noise blur any sharp edge, which costs KSG more than it costs the loss.
    for share in (0.1, 0.3):
        cut = Encoders(
            *(network.without_weak_inputs(w, share) for w in (best.x_weights, best.y_weights))
        )
        if cut.bound(x_unseen, y_unseen) > best_bound - tolerance:
            best = cut
    return best


def _batches(n: int, rng: np.random.Generator) -> Iterator[Rows]:
    """Endless batches of distinct rows."""
    per_pass = -(-n // BATCH)
    while True:
        yield from rng.permutation(n)[: n - n % per_pass].reshape(per_pass, -1)


def _apply(weights: Singles, inputs: Singles) -> Singles:
    starts = range(0, len(inputs), APPLIED_AT_ONCE)
    return np.vstack(
        [network.forward(weights, inputs[at : at + APPLIED_AT_ONCE])[0] for at in starts]
    )
