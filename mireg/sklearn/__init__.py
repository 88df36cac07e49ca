"""Drop-in replacements for scikit-learn's MI scores, and a feature selector."""

from importlib.util import find_spec

from mireg.errors import MissingExtraError

if find_spec("sklearn") is None:
    raise MissingExtraError.for_feature("mireg.sklearn", "sklearn")

from mireg.sklearn.scores import mutual_info_classif, mutual_info_regression
from mireg.sklearn.selector import MutualInfoSelector

__all__ = ["MutualInfoSelector", "mutual_info_classif", "mutual_info_regression"]
