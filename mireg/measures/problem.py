"""An estimator together with its checked and prepared input."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mireg.contracts import Estimator, Result, load_function
from mireg.data import Variable
from mireg.errors import PluginError, UnsuitableDataError
from mireg.kernels.points import Points
from mireg.measures.options import Options


@dataclass
class Problem:
    """One estimate, ready to be computed, perhaps many times with y's rows reordered.

    Attributes:
        measure: What is estimated.
        options: What the caller chose.
        estimator: The estimator's description.
        settings: Its parameters, with defaults filled in.
        variables: The caller's variables, without their incomplete and copied rows.
        complete: Which of the caller's rows those are, or None for all.
        n_dropped: How many incomplete rows were left out.
        preparation: What was done to the numeric columns.
        notes: Sentences on columns that were left out.
        function: What to call, or None if the answer is exactly 0.
        inputs: Its positional arguments.
        extras: Its keyword arguments besides ``settings``.
        y_position: Where y is among the inputs.
        shift: What to add to its answer, to undo a scaling.
        subtracted: A problem whose answer is taken from this one's, for conditional entropy.
    """

    measure: str
    options: Options
    estimator: Estimator
    settings: dict[str, Any]
    variables: Sequence[Variable]
    complete: NDArray[np.bool_] | None = None
    n_dropped: int = 0
    preparation: str = "none"
    notes: list[str] = field(default_factory=list)
    function: Callable[..., Any] | None = None
    inputs: Sequence[Points | Variable] = ()
    extras: dict[str, Any] = field(default_factory=dict)
    y_position: int = 1
    shift: float = 0.0
    subtracted: Problem | None = None

    @property
    def has_two_samples(self) -> bool:
        return self.measure in ("kl_divergence", "js_divergence")

    @property
    def n(self) -> int:
        """The number of rows in use."""
        first = self.variables[0].n
        return first + self.variables[1].n if self.has_two_samples else first

    def reordered(self, rows: ArrayLike) -> Problem:
        """The problem whose y is ``y[rows]``, with nothing prepared again."""
        if self.function is None:
            return self
        inputs = list(self.inputs)
        inputs[self.y_position] = inputs[self.y_position].take(rows)
        problem = Problem(**vars(self))  # Several times quicker than dataclasses.replace.
        problem.inputs = inputs
        return problem

    def solve(self) -> Result:
        """Run the estimator. The answer is in nats."""
        result = self._run()
        if self.subtracted is None:
            return result
        other = self.subtracted.solve()
        local = None if result.local is None or other.local is None else result.local - other.local
        return replace(result, value=result.value - other.value, local=local)

    def entropy_terms(self) -> tuple[float, float, float]:
        """The H(x), H(y) and H(x, y) of the prepared columns that make up the MI estimate."""
        if self.estimator.entropy_terms is None or self.function is None:
            raise UnsuitableDataError(f"{self.estimator.name} has no entropy terms here.")
        h_x, h_y, h_xy = self._call(load_function(self.estimator.entropy_terms))
        return float(h_x), float(h_y), float(h_xy)

    def _call(self, function: Callable[..., Any]) -> Any:
        inputs: Sequence[Any] = self.inputs
        if self.estimator.inputs == "arrays":
            inputs = [np.stack([axis.values for axis in part.axes], axis=1) for part in inputs]
        return function(*inputs, **self.settings, **self.extras)

    def _run(self) -> Result:
        if self.function is None:
            return Result(0.0, np.zeros(self.variables[0].n) if self.estimator.local else None)
        result = self._as_result(self._call(self.function))
        # Only a KL divergence can truly be infinite: P may have a symbol that Q lacks.
        possible = self.measure == "kl_divergence" and result.value == math.inf
        if not (math.isfinite(result.value) or possible):
            raise PluginError(
                f"Estimator {self.estimator.name!r} returned {result.value}. On data that it "
                "cannot handle it should raise mireg.DegenerateDataError."
            )
        if not self.shift:
            return result
        local = None if result.local is None else result.local + self.shift
        return replace(result, value=result.value + self.shift, local=local)

    def _as_result(self, answer: Any) -> Result:
        if isinstance(answer, np.ndarray) and answer.ndim:
            if self.estimator.local and answer.shape == (self.inputs[0].n,):
                return Result(float(answer.sum()) / len(answer), answer)
        elif isinstance(answer, Result):
            return answer
        elif isinstance(answer, Real | np.ndarray):
            return Result(float(answer))
        found = f"an array of shape {answer.shape}" if hasattr(answer, "shape") else repr(answer)
        raise PluginError(
            f"Estimator {self.estimator.name!r} returned {found}. It must return a number, a "
            "mireg.Result, or, if its description says local=True, one term for each row."
        )
