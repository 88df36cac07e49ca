"""Which layout of eight symbols gets the most information through a noisy channel?"""

import math

import numpy as np
import pandas as pd

import mireg

rows = {}
for layout in ("qam8_circular", "qam8_star", "qam8_square", "qam8_rect"):
    channel = mireg.distribution("constellation", name=layout)
    sent, received = channel.sample(20_000, np.random.default_rng(0))
    estimate = mireg.mutual_info(mireg.labels(sent), received, method="ross", base=2, ci=0.95)
    rows[layout] = (estimate.value, *estimate.interval, channel.mutual_info / math.log(2))

table = pd.DataFrame.from_dict(rows, "index", columns=["estimate", "low", "high", "exact"])
table = table.sort_values("estimate", ascending=False)
print("Bits per symbol, of a possible 3, at equal power:")
print(table.round(3))
