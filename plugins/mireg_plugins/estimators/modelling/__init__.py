"""What the estimators that fit a model, ``mixture`` and ``compressed``, have in common."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Rows = NDArray[np.intp]

# Lets maxima vectorise, and changes no rounding. With reassociation or fused products, a kernel
# rounds differently in the process that compiled it than in those that load it from the cache.
VECTOR_MATH = {"nnan", "ninf", "nsz"}
