"""MINE, InfoNCE and SMILE: variational bounds with a neural critic, on PyTorch.

Each has an entry point of its own, so that without PyTorch each name says what is missing.
"""

from importlib.util import find_spec

from mireg import Estimator, Parameter, hookimpl
from mireg.errors import MissingExtraError


class _Plugin:
    def __init__(self, name: str, summary: str, reference: str, critic: str, *own: Parameter):
        # A joint critic runs on every pair of rows that is scored, so it has to be smaller.
        width, learning_rate = (64, 0.001) if critic == "joint" else (256, 0.0005)
        self._estimator = Estimator(
            name=name,
            summary=summary,
            reference=reference,
            mutual_info=f"{__name__}.bounds:{name}",
            parameters=[
                *own,
                Parameter("critic", critic, "its form", choices=("joint", "separable")),
                Parameter("width", width, "units in each of two hidden layers", minimum=1),
                Parameter("batch_size", 128, "rows in a batch", minimum=2),
                Parameter("learning_rate", learning_rate, "of Adam", above=0),
                Parameter("steps", 5000, "the most steps of training", minimum=1),
            ],
            seeded=True,
            standalone=False,  # Together they would make the quick suite take minutes.
            symmetric=False,
            order_free=False,
        )

    @hookimpl
    def mireg_estimators(self) -> list[Estimator]:
        if find_spec("torch") is None:
            raise MissingExtraError.for_feature(f"The {self._estimator.name} estimator", "neural")
        return [self._estimator]


MINE = _Plugin(
    "mine",
    "The Donsker-Varadhan bound with a neural critic",
    "Belghazi et al. (2018), Mutual Information Neural Estimation, ICML",
    "joint",
    Parameter("decay", 0.99, "of the moving average in its gradient", minimum=0, below=1),
)
INFONCE = _Plugin(
    "infonce",
    "The contrastive bound with a neural critic; at most log(batch_size)",
    "van den Oord, Li and Vinyals (2018), Representation Learning with Contrastive Predictive "
    "Coding, arXiv:1807.03748",
    "separable",
)
SMILE = _Plugin(
    "smile",
    "The Donsker-Varadhan formula with a neural critic's density ratios clipped",
    "Song and Ermon (2020), Understanding the Limitations of Variational Mutual Information "
    "Estimators, ICLR",
    "separable",
    Parameter("tau", 5.0, "the largest log ratio", above=0, maximum=float("inf")),
)
