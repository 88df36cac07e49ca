"""Refuses a job that cannot fit in memory, before it starts."""

from pathlib import Path

from mireg.errors import InputError

_ALWAYS_FITS = 200_000_000
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_memory(needed: float, job: str) -> None:
    """Raise an error that gives both sizes if ``job`` needs more bytes than are free."""
    if needed < _ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        free = min(free, int(limit))
    if needed > free:
        raise InputError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free."
        )
