"""Error against time for the two options of approx_ksg: ``python -m benchmarks.approximation``.

The error is the root mean square difference from exact ksg1 on the same sample.
"""

import time

import numpy as np

import mireg
from benchmarks import workloads

ROWS = {2: 200_000, 10: 50_000, 50: 20_000}
SETTINGS = (
    {"tau": 0},
    *({"tau": tau} for tau in (0.1, 0.5, 2)),
    *({"tau": 0, "queries": queries} for queries in (3000, 300)),
)
SEEDS = range(3)


def run(columns: int, settings: dict[str, float]) -> tuple[np.ndarray, float]:
    values, seconds = [], []
    for seed in SEEDS:
        x, y = workloads.pair(ROWS[columns], columns // 2, seed=seed)
        started = time.perf_counter()
        found = mireg.mutual_info(x, y, method="approx_ksg", workers=1, rng=seed, **settings)
        seconds.append(time.perf_counter() - started)
        values.append(found.value)
    return np.array(values), float(np.median(seconds))


def main() -> None:
    print("| settings |", *(f"{columns} columns, N = {n:,} |" for columns, n in ROWS.items()))
    print("|---" * (1 + len(ROWS)) + "|")
    exact: dict[int, np.ndarray] = {}
    for settings in SETTINGS:
        cells = []
        for columns in ROWS:
            values, seconds = run(columns, settings)
            error = np.sqrt(np.mean((values - exact.setdefault(columns, values)) ** 2))
            cells.append(f"{error:.3f} in {seconds * 1e3:,.0f} ms |")
        print("|", ", ".join(f"{name}={value}" for name, value in settings.items()), "|", *cells)


if __name__ == "__main__":
    main()
