"""What the estimators that fit a model, ``mixture`` and ``compressed``, have in common."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Rows = NDArray[np.intp]

# Lets sums vectorise. The order of operations is fixed at compile time, so results repeat.
VECTOR_MATH = {"contract", "reassoc", "arcp", "nsz", "nnan", "ninf"}
