"""Counting, less its bias: for labels with too many levels for ``empirical``."""

from mireg import Estimator, hookimpl


@hookimpl
def mireg_estimators() -> list[Estimator]:
    return [
        Estimator(
            name="debiased_counts",
            summary="Counting less its bias, for sparse tables of labels",
            mutual_info=f"{__name__}.estimate:mutual_info",
            conditional_mutual_info=f"{__name__}.estimate:conditional_mutual_info",
            entropy=f"{__name__}.estimate:entropy",
            kl_divergence=f"{__name__}.estimate:kl_divergence",
            accepts="discrete",
            preparation="none",
        )
    ]
