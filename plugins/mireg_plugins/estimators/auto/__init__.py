"""The default estimator. It looks only at the sample, and calls other estimators by name."""

from mireg import Estimator, Parameter, hookimpl


@hookimpl
def mireg_estimators() -> list[Estimator]:
    return [
        Estimator(
            name="auto",
            summary="The default: picks among the others by the sample, and says which and why",
            mutual_info=f"{__name__}.information:mutual_info",
            conditional_mutual_info=f"{__name__}.conditional:conditional_mutual_info",
            entropy=f"{__name__}.entropy:entropy",
            kl_divergence=f"{__name__}.divergences:kl_divergence",
            js_divergence=f"{__name__}.divergences:js_divergence",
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
