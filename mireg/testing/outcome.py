"""One conformance check, and what came of it."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from mireg.errors import MiregError


class ConformanceError(AssertionError):
    """A plugin failed a check. The message says what is wrong and how to mend it."""


@dataclass(frozen=True)
class Outcome:
    """The result of one check.

    Attributes:
        check: Its name.
        status: ``passed``, ``failed``, or ``partial`` if it found no fault but could not have
            found every one.
        message: What is wrong and how to mend it, or what was left unchecked.
    """

    check: str
    status: Literal["passed", "failed", "partial"]
    message: str = ""

    def __str__(self) -> str:
        return f"{self.check}: {self.message}" if self.message else self.check


@dataclass(frozen=True)
class Check:
    """One property of one plugin. Calling it raises `ConformanceError` if that does not hold."""

    name: str
    verify: Callable[[], str | None]
    """Raises on a fault. It may return a note on what it could not verify."""

    def __str__(self) -> str:
        return self.name

    def __call__(self) -> str | None:
        mend = "Mend that, or declare only what it can handle."
        with blaming("On ordinary input", mend):
            return self.verify()

    def run(self) -> Outcome:
        """Run it, and return a failure in place of raising it."""
        try:
            note = self()
        except ConformanceError as error:
            return Outcome(self.name, "failed", str(error))
        return Outcome(self.name, "partial", note) if note else Outcome(self.name, "passed")


def require(holds: object, wrong: str, mend: str) -> None:
    if not holds:
        raise ConformanceError(f"{wrong} {mend}")


@contextmanager
def blaming(where: str, mend: str) -> Iterator[None]:
    """Turn an error into a failed check, with the line that raised it unless it was deliberate."""
    try:
        yield
    except ConformanceError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).strip().rstrip('.')}"
        if not isinstance(error, MiregError):
            frame = traceback.extract_tb(error.__traceback__)[-1]
            cause += f" ({frame.filename}, line {frame.lineno})"
        raise ConformanceError(f"{where} it fails with {cause}. {mend}") from error
