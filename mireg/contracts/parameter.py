"""A declared parameter: its default, and the values that it allows."""

import math
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

from mireg.errors import InputError, unknown_name


@dataclass(frozen=True)
class Parameter:
    """One keyword argument of an estimator or a distribution.

    Attributes:
        name: The keyword.
        default: Its value when the caller gives none. ``None`` stands for a rule of the plugin's.
        summary: A few words on what it does.
        kind: ``int``, ``float``, ``str``, ``bool``, or ``object`` for anything else. By default,
            the type of ``default``.
        minimum: The lowest value allowed.
        maximum: The highest value allowed. Infinity is allowed only if it is named here.
        above: A bound that the value must exceed.
        below: A bound that the value must stay under.
        choices: The only values allowed.
    """

    name: str
    default: Any
    summary: str = ""
    _: KW_ONLY
    kind: type | None = None
    minimum: float | None = None
    maximum: float | None = None
    above: float | None = None
    below: float | None = None
    choices: tuple[Any, ...] = ()

    def check(self, value: Any, owner: str) -> Any:
        """Return ``value`` as the declared type, or raise an error that names the parameter."""
        if value is None and self.default is None:
            return None
        if self.choices:
            if value not in self.choices:
                raise unknown_name(f"{self.name} of {owner}", value, map(str, self.choices))
            return value
        kind = self.kind or type(self.default)
        if kind in (int, float):
            return self._check_number(value, kind, owner)
        if kind in (str, bool) and not isinstance(value, kind):
            raise self._refusal(value, "text" if kind is str else "true or false", owner)
        return value

    def _check_number(self, value: Any, kind: type, owner: str) -> Any:
        number = math.inf if isinstance(value, str) and value.lower() == "inf" else value
        if isinstance(number, bool) or not isinstance(number, Real) or math.isnan(number):
            raise self._refusal(value, "a number", owner)
        real = float(number)
        if math.isinf(real) and real != self.maximum:
            raise self._refusal(value, "finite", owner)
        if kind is int and not real.is_integer():
            raise self._refusal(value, "a whole number", owner)
        if self.minimum is not None and real < self.minimum:
            raise self._refusal(value, f"at least {self.minimum:g}", owner)
        if self.maximum is not None and real > self.maximum:
            raise self._refusal(value, f"at most {self.maximum:g}", owner)
        if self.above is not None and real <= self.above:
            raise self._refusal(value, f"above {self.above:g}", owner)
        if self.below is not None and real >= self.below:
            raise self._refusal(value, f"below {self.below:g}", owner)
        return kind(number)

    def _refusal(self, value: Any, wanted: str, owner: str) -> InputError:
        return InputError(f"Parameter {self.name} of {owner} must be {wanted}, not {value!r}.")
