"""MI from a Gaussian mixture that is fitted on each half of the rows and read on all of them.

A fit is too hopeful on its own rows and too modest on the others, to first order by the same
amount, so the mean over all rows is nearly unbiased.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from mireg import Result, kernels
from mireg.blas import single_threaded_blas
from mireg_plugins.estimators.mixture.fitting import MOST_COLUMNS, Fit, fit_halves, require_rows
from mireg_plugins.estimators.mixture.remainder import MOST_SEARCHED_COLUMNS, misfit, require_fit
from mireg_plugins.estimators.mixture.scales import Scale, candidate_scales
from mireg_plugins.estimators.mixture.transport import transport
from mireg_plugins.estimators.modelling import Floats, halves, linear


def mutual_info(x: Floats, y: Floats, *, components: int, rng: int) -> Result:
    return conditional_mutual_info(x, y, x[:, :0], components=components, rng=rng)


def conditional_mutual_info(
    x: Floats, y: Floats, z: Floats, *, components: int, rng: int
) -> Result:
    require_rows(len(x), x.shape[1] + y.shape[1] + z.shape[1])
    if not halves.comes_first(x, y):
        x, y = y, x
    order = halves.shuffled_rows(x, np.random.default_rng(rng))
    with single_threaded_blas():
        reading = _read(candidate_scales(x[order], y[order], z[order]), components, rng)
    local = np.empty(len(order))
    local[order] = reading.terms + (reading.value - reading.terms.mean())
    reason = f"Fitted to {reading.scale}."
    return Result(reading.value, local, params={"components": reading.components}, reason=reason)


@dataclass(frozen=True)
class Reading:
    """An estimate, each row's log density ratio, and the model that gave them."""

    value: float
    terms: Floats
    components: int
    scale: str


def _read(scales: list[Scale], components: int, seed: int) -> Reading:
    if scales[0].rows.shape[1] <= MOST_COLUMNS:
        return _read_narrow(scales, components, seed)
    # Too wide for a mixture: take the Gaussian formula, and correct its leading directions.
    scale = max(scales, key=Scale.normal_likelihood)
    leading = _leading_directions(*scale.blocks)
    reading = _read_narrow(candidate_scales(*leading), components, seed)
    if_normal = linear.gaussian_information(*leading)
    overshoot = if_normal - reading.value
    rest = linear.gaussian_information(*scale.blocks) - if_normal
    if overshoot > 10 / math.sqrt(len(scale.rows)):  # as on shared clusters: the rest is no better
        rest = min(rest, 0)
    return replace(reading, value=reading.value + rest, scale="the leading canonical directions")


def _leading_directions(x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats, Floats]:
    """The canonical pairs that stand out from noise, and the parts of z that predict them."""
    x_left, y_left = linear.residuals(x, z), linear.residuals(y, z)
    f, g, correlations = linear.canonical_pairs(x_left, y_left)
    noise = (math.sqrt(x.shape[1]) + math.sqrt(y.shape[1])) / math.sqrt(len(x) - z.shape[1])
    most = MOST_COLUMNS // (4 if z.shape[1] else 2)
    pairs = int(np.clip((correlations > 1.1 * noise).sum(), 1, most))
    # The same combinations of the columns themselves, with what z explains put back.
    f = x @ np.linalg.lstsq(x_left, f[:, :pairs])[0]
    g = y @ np.linalg.lstsq(y_left, g[:, :pairs])[0]
    return f, g, linear.canonical_pairs(z, np.hstack([f, g]))[0]


def _read_narrow(scales: list[Scale], components: int, seed: int) -> Reading:
    n = len(scales[0].rows)
    scale, fits = fit_halves(scales, components, seed)
    readings = list(
        kernels.thread_map(lambda fold: _read_fit(fits[fold], scale, scales[0], fold), fits)
    )
    terms = np.mean([terms for terms, _ in readings], axis=0)
    remainder = float(np.mean([remainder for _, remainder in readings]))
    size = max(fit.mixture.size for fit in fits.values())
    if size == 1 and abs(remainder) < 2.5 / math.sqrt(n):
        value = linear.gaussian_information(*scale.blocks)
        return Reading(value, terms, 1, scale.name)
    return Reading(float(terms.mean()) + remainder, terms, size, scale.name)


def _read_fit(fit: Fit, scale: Scale, scores: Scale, fold: int) -> tuple[Floats, float]:
    """Each row's log q(y | x, z) / q(y | z), and a neighbour estimate of what their mean misses."""
    n, width = scale.rows.shape
    x, y, z = scale.columns
    xz = np.concatenate([x, z])
    searched = halves.searchable_rows(n)
    with_remainder = width <= MOST_SEARCHED_COLUMNS
    log_given_x, cdfs_given_x = transport(fit.mixture, scale.rows, xz, y, searched * with_remainder)
    log_alone, cdfs_alone = transport(fit.mixture, scale.rows, z, y, searched)
    terms = log_given_x - log_alone
    # A held-out row that lies far from every component can have any ratio at all.
    seen = terms[halves.folds(n)[fold][0]]
    terms = np.clip(terms, seen.min() - 3, seen.max() + 3)

    misfit_alone = misfit(cdfs_alone, scores.rows[:, z], fold)
    require_fit(misfit_alone, n)
    if not with_remainder:
        return terms, 0.0
    return terms, misfit(cdfs_given_x, scores.rows[:, xz], fold) - misfit_alone
