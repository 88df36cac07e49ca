"""The calls that users wait longest for, and the time to start."""

import pandas as pd

import mireg
from benchmarks import workloads

OPTIONS = {"method": "ksg1", "workers": 1}


class Analyses:
    repeat = (3, 10, 2.0)

    def setup(self):
        table, self.target = workloads.features(10_000, 20)
        self.table = pd.DataFrame(table)
        self.pair = workloads.pair(2000)
        # Compile or load the kernels outside the timing.
        self.time_rank_features()
        self.time_mi_matrix()
        self.time_independence_test()

    def time_rank_features(self):
        mireg.rank_features(self.table, self.target, **OPTIONS)

    def time_mi_matrix(self):
        mireg.mi_matrix(self.table, **OPTIONS)

    def time_independence_test(self):
        mireg.independence_test(*self.pair, **OPTIONS)


class Shapes:
    """No shape of data should be much slower than normal data."""

    params = (list(workloads.SHAPES), [1, 2])
    param_names = ("shape", "columns")
    repeat = (3, 10, 2.0)

    def setup(self, shape, columns):
        self.pair = workloads.pair(50_000, columns, shape)
        self.time_ksg1(shape, columns)

    def time_ksg1(self, shape, columns):
        mireg.mutual_info(*self.pair, **OPTIONS)


def timeraw_import_and_list():
    return "import mireg; mireg.estimators()"
