"""What a worker needs to know to run a trial, and what it answers."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from mireg.contracts import Task
from mireg.errors import InputError
from mireg.execution.fingerprint import digest

BASELINE = "Pearson correlation"
"""The contestant that every feature-recovery round has besides its estimators."""

Status = Literal["ok", "declined", "error", "timeout", "memory", "crashed"]


@dataclass(frozen=True)
class Setup:
    """A trial but for its repetition. It holds no exact answer.

    Attributes:
        protocol: The round's kind, and those of its options that bear on the result.
        stream: Stands for the suite's seed, the task and N.
    """

    protocol: dict[str, Any]
    distribution: str
    task_params: dict[str, Any]
    n: int
    stream: str
    method: str
    params: dict[str, Any]

    def seed(self, repetition: int) -> int:
        """The seed of the sample. It has 48 bits, which a spreadsheet keeps exactly."""
        return int(digest(self.stream, str(repetition))[:12], 16)


@dataclass(frozen=True)
class Outcome:
    """How a trial ended.

    Attributes:
        details: What else its kind of round measures, or the traceback of an error.
        machine: The hardware and versions that it ran on, as JSON.
    """

    status: Status
    seconds: float
    value: float | None = None
    reason: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    machine: str = "{}"


def exact_answer(task: Task, label: str, protocol: dict[str, Any]) -> float | None:
    """What a trial's value is held against. A task that lacks what the round needs is refused."""

    def required(name: str) -> Any:
        value = getattr(task, name)
        if value in (None, ()) or (isinstance(value, float) and not math.isfinite(value)):
            raise InputError(f"{label} has no finite exact {name}, which this round needs.")
        return value

    kind, measure = protocol["kind"], protocol.get("measure", "mutual_info")
    if protocol["standardize"] and (kind == "bias_correlation" or measure != "mutual_info"):
        raise InputError("standardize would change the entropies that this round is scored on.")
    if kind == "feature_recovery":
        if (
            not 0
            < sum(value > 0 for value in required("column_mutual_info"))
            < len(task.column_mutual_info)
        ):
            raise InputError(f"{label} needs both relevant and irrelevant columns.")
        return 1.0
    if kind == "bias_correlation":
        required("entropy_x")
        required("joint_entropy")
    if kind == "timing" and not math.isfinite(task.mutual_info):
        return None
    return float(required("entropy_x" if measure == "entropy" else measure))
