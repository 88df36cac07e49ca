"""How long is the sunspot cycle? Compare each year's activity with that of earlier years."""

from pathlib import Path

import pandas as pd

import mireg

activity = pd.read_csv(Path(__file__).parent / "data" / "sunspots.csv")["SUNACTIVITY"]

memory = mireg.lagged_mi(activity, activity, range(1, 17))["mi"]
for lag, nats in memory.items():
    print(f"{lag:2} years  {nats:.2f} nats  {'#' * round(50 * nats)}")

# Neighbouring years are alike in any smooth series, so look past the first decline.
period = memory.loc[4:].idxmax()
print(f"\nThe information peaks again after {period} years.")
