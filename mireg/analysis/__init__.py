"""Tests of independence, rankings, matrices and lags, with any registered estimator."""

from mireg.analysis.independence import IndependenceResult, independence_test
from mireg.analysis.lags import lagged_mi
from mireg.analysis.matrix import mi_matrix
from mireg.analysis.ranking import rank_features

__all__ = ["IndependenceResult", "independence_test", "lagged_mi", "mi_matrix", "rank_features"]
