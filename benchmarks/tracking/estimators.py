"""Time, peak memory and absolute error of every registered estimator, on each case it accepts.

Each pair of estimator and case is a class of its own, not one of asv's ``params``. asv hands those
over by position, so a commit that added an estimator would shift the others' history by one.
"""

import re
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean

import mireg
from benchmarks import workloads

NUMBERS = ("numeric", "any")
ERROR_ROWS = 2000
ERROR_SEEDS = range(8)


@dataclass(frozen=True)
class _Case:
    """A workload to time, and a distribution of the same kind whose exact answer is known."""

    measure: str
    accepts: tuple[str, ...]
    workload: Callable[[], tuple]
    distribution: str
    params: dict = field(default_factory=dict)
    width: int = 1


def _two_labels():
    label, signal = workloads.labelled(100_000)
    return mireg.labels(label), mireg.labels(signal.round())


def _label_and_number():
    label, signal = workloads.labelled(100_000)
    return mireg.labels(label), signal


def _pair():
    return workloads.pair(100_000)


CASES = {
    "1x1": _Case("mutual_info", NUMBERS, _pair, "gaussian", {"r": 0.9}),
    "2x2": _Case("mutual_info", NUMBERS, lambda: workloads.pair(10_000, 2), "two_pair", width=2),
    "labelled": _Case("mutual_info", ("labelled", "any"), _label_and_number, "labelled"),
    "labels": _Case("mutual_info", ("discrete", "any"), _two_labels, "noisy_labels"),
    "conditional": _Case(
        "conditional_mutual_info",
        NUMBERS,
        lambda: workloads.conditional(20_000),
        "conditional_gaussian",
    ),
    "entropy": _Case("entropy", NUMBERS, _pair, "gaussian"),
    "label_entropy": _Case("entropy", ("discrete",), _two_labels, "discrete_example"),
    "divergence": _Case("kl_divergence", NUMBERS, _pair, "shifted_gaussians"),
}


class _Benchmark:
    method = None
    case = None
    repeat = (3, 10, 2.0)  # at least, at most, and the seconds to stop after

    def setup(self):
        if self.method is None:
            raise NotImplementedError("This commit does not have it.")  # asv shows n/a
        self.variables = self.case.workload()
        self._estimate(*self.variables)  # compile or load the kernels outside the timing

    def _estimate(self, x, y, z=None):
        options = {"method": self.method, "workers": 1}
        if self.case.measure == "entropy":
            return mireg.entropy(x, **options).value
        if self.case.measure == "kl_divergence":
            return mireg.kl_divergence(x, y, **options).value
        return mireg.mutual_info(x, y, given=z, **options).value

    def time_estimate(self):
        self._estimate(*self.variables)

    def track_peak_memory(self):
        # Not asv's peakmem: the size of the process is mostly numba's, and jumps when it compiles.
        tracemalloc.start()
        self._estimate(*self.variables)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    def track_absolute_error(self):
        # Absolute, because to asv lower is better, and a bias can grow downwards.
        task = mireg.distribution(self.case.distribution, **self.case.params)
        exact = {"entropy": task.entropy_x, "kl_divergence": task.kl_divergence}
        truth = exact.get(self.case.measure, task.mutual_info)
        samples = (task.sample(ERROR_ROWS, seed) for seed in ERROR_SEEDS)
        return fmean(abs(self._estimate(*sample) - truth) for sample in samples)

    track_peak_memory.unit = "bytes"
    track_absolute_error.unit = "nats"


def _benchmarks():
    for method, estimator in mireg.estimators().items():
        for label, case in CASES.items():
            fits = case.width <= (estimator.max_columns or case.width)
            if fits and case.measure in estimator.measures and estimator.accepts in case.accepts:
                name = re.sub(r"\W", "_", f"{method}__{label}")  # asv splits names at . and -
                yield name, type(name, (_Benchmark,), {"method": method, "case": case})


globals().update(_benchmarks())


def __getattr__(name):
    """asv finds the benchmarks at one commit, and asks for them by name at all the others."""
    if name.rpartition("__")[2] in CASES:
        return type(name, (_Benchmark,), {})
    raise AttributeError(name)
