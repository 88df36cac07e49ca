"""The front door: columns, then preparation, then an estimator, then an `Estimate`."""

from mireg.measures.estimate import Estimate, linfoot
from mireg.measures.functions import entropy, js_divergence, kl_divergence, mutual_info
from mireg.measures.options import as_seed
from mireg.measures.problem import Problem
from mireg.measures.setting_up import set_up

__all__ = [
    "Estimate",
    "Problem",
    "as_seed",
    "entropy",
    "js_divergence",
    "kl_divergence",
    "linfoot",
    "mutual_info",
    "set_up",
]
