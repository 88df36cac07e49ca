"""Checks the options that every measure shares."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from mireg.errors import InputError, unknown_name

Seed = int | np.random.Generator | None


class Options(NamedTuple):
    """What the caller chose, apart from the data."""

    method: str
    preprocess: str
    nan_policy: str
    seed: int
    weights: str
    params: Mapping[str, Any]


def as_seed(rng: Seed) -> int:
    """A seed from a seed, from a NumPy generator, or for None from fresh entropy."""
    if isinstance(rng, int | Integral) and rng >= 0:
        return int(rng)
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**63))
    raise InputError(f"rng must be a whole number from 0, a NumPy Generator or None, not {rng!r}.")


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise unknown_name(name, value, choices)


def nats_per_unit(base: float) -> float:
    if not (isinstance(base, float | Real) and 1 < base < math.inf):
        raise InputError(f"base must be a number above 1, such as 2 for bits, not {base!r}.")
    return math.log(base)


def require_level(ci: float) -> None:
    if not (isinstance(ci, Real) and 0 < ci < 1):
        raise InputError(f"ci must be a level between 0 and 1, such as 0.95, not {ci!r}.")
