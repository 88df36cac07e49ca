"""What the estimators that fit a model, ``mixture`` and ``compressed``, have in common."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float64]"
Singles: TypeAlias = "NDArray[np.float32]"
Rows: TypeAlias = "NDArray[np.intp]"

# Lets sums vectorise. The order of operations is fixed at compile time, so results repeat.
VECTOR_MATH = {"contract", "reassoc", "arcp", "nsz", "nnan", "ninf"}
