"""Counting, less its bias: for labels with too many levels for ``empirical``."""

from mireg import Estimator, hookimpl


@hookimpl
def mireg_estimators() -> list[Estimator]:
    return [
        Estimator(
            name="debiased_counts",
            summary="Counting less its bias, for sparse tables of labels",
            reference="New here",
            mutual_info="mireg_plugins.estimators.counting.debiased_counts.estimate:mutual_info",
            conditional_mutual_info="mireg_plugins.estimators.counting.debiased_counts.estimate:conditional_mutual_info",
            entropy="mireg_plugins.estimators.counting.debiased_counts.estimate:entropy",
            kl_divergence="mireg_plugins.estimators.counting.debiased_counts.estimate:kl_divergence",
            accepts="discrete",
            preparation="none",
            takes_structure=True,
            weighted=True,
            calls=("debiased_counts",),  # With none declared, it would stand on every estimator.
        )
    ]
