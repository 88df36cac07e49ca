"""The default estimator. It looks only at the sample, and calls other estimators by name."""

from mireg import Estimator, Parameter, hookimpl


@hookimpl
def mireg_estimators() -> list[Estimator]:
    return [
        Estimator(
            name="auto",
            summary="The default: picks among the others by the sample, and says which and why",
            mutual_info="mireg_plugins.estimators.auto.information:mutual_info",
            conditional_mutual_info="mireg_plugins.estimators.auto.conditional:conditional_mutual_info",
            entropy="mireg_plugins.estimators.auto.entropy:entropy",
            kl_divergence="mireg_plugins.estimators.auto.divergences:kl_divergence",
            js_divergence="mireg_plugins.estimators.auto.divergences:js_divergence",
            parameters=[
                Parameter(
                    "k", None, "neighbours, for the estimators that use them", kind=int, minimum=1
                )
            ],
            accepts="any",
            inputs="variables",
            local=True,
            seeded=True,
        )
    ]
