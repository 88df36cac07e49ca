"""Entropy from the same cross-fitted mixture q: H = -E log q - misfit."""

import numpy as np

from mireg import DegenerateDataError, Result
from mireg.blas import single_threaded_blas
from mireg_plugins.estimators.mixture.fitting import MOST_COLUMNS, fit_halves, require_rows
from mireg_plugins.estimators.mixture.remainder import MOST_SEARCHED_COLUMNS, misfit, require_fit
from mireg_plugins.estimators.mixture.scales import candidate_scales
from mireg_plugins.estimators.mixture.transport import transport
from mireg_plugins.estimators.modelling import Floats, halves


def entropy(x: Floats, *, components: int, rng: int) -> Result:
    n, width = x.shape
    require_rows(n, width)
    order = halves.shuffled_rows(x, np.random.default_rng(rng))
    every, none = np.arange(width), x[:, :0]
    with single_threaded_blas():
        scales = candidate_scales(x[order], none, none)
        if scales[0].rows.shape[1] < width:
            raise DegenerateDataError(
                "mixture has no finite entropy where some columns determine another."
            )
        scale, fits = fit_halves(scales, components if width <= MOST_COLUMNS else 1, rng)
        terms = np.zeros(n)
        for fold, fit in fits.items():
            log_densities, cdfs = transport(
                fit.mixture, scale.rows, every[:0], every, halves.searchable_rows(n)
            )
            missed = misfit(cdfs, none, fold)
            require_fit(missed, n)
            seen = log_densities[halves.folds(n)[fold][0]]
            # A held-out row that lies far from every component can have any density at all.
            terms[order] -= np.maximum(log_densities, seen.min() - 5)
            if width <= MOST_SEARCHED_COLUMNS:
                terms -= missed
    terms = terms / len(fits) - scale.log_jacobian
    size = max(fit.mixture.size for fit in fits.values())
    return Result(
        float(terms.mean()), terms, params={"components": size}, reason=f"Fitted to {scale.name}."
    )
