"""Runs jobs on this machine or on a Dask cluster, with the same results on both."""

from mireg.execution.dispatch import Scheduler, isolate, spread
from mireg.execution.manifest import Manifest
from mireg.execution.sandbox import Casualty, Limits, allow

__all__ = ["Casualty", "Limits", "Manifest", "Scheduler", "allow", "isolate", "spread"]
