"""How a table's columns are cut into jobs, for threads or for a cluster."""

import math

from mireg.execution import Scheduler
from mireg.tables.table import Table

_CELLS_IN_CACHE, _SORTED_CELLS, _MOST_CELLS = 2**18, 2**20, 2**22
_COLUMNS_PER_CACHE_LINE, _WIDEST_TILE = 8, 128
_SLOW_JOBS = 256


def columns_per_job(table: Table, is_quick: bool, scheduler: Scheduler) -> int:
    """For a table's columns against one. Slow ones go in small jobs, to share evenly."""
    count, n = len(table), table.n
    # Columns that the table keeps are sorted already, so a job has less to hold in the cache.
    cells = _SORTED_CELLS if table.keeps_columns else _CELLS_IN_CACHE
    # A table stored by rows is read a cache line at a time.
    fitting = max(cells // n, min(_COLUMNS_PER_CACHE_LINE, _MOST_CELLS // n), 1)
    if not is_quick or scheduler is not None:
        return min(fitting, math.ceil(count / _SLOW_JOBS))
    # Each job costs Python, so none is added for the threads' sake: its kernels share them.
    return math.ceil(count / math.ceil(count / fitting))


def columns_per_tile(pairs: int, n: int, is_quick: bool, scheduler: Scheduler) -> int:
    """For a matrix, in which a job is a square tile. A wide one sorts each column less often."""
    fitting = max(min(_MOST_CELLS // 2 // n, _WIDEST_TILE), 2)
    is_local = is_quick and scheduler is None
    return fitting if is_local else min(fitting, math.ceil(math.sqrt(pairs / _SLOW_JOBS)))
