"""Times mireg beside its peers in one run, and prints each ratio.

    python -m benchmarks.compare [SECTION ...] [-k PATTERN] [--quick] [--plot FILE]

Everything runs warm, and on one thread unless its name says two. Run it on an idle machine.
The races are the ``SECTIONS`` of every file here whose name starts with ``races``.
"""

import argparse
import importlib
import re
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks.races import Call, Race
from mireg.kernels import use_workers

Section = Callable[[Callable[[int], int]], Iterator[Race]]

SECONDS_PER_SIDE = 0.3
ROUNDS = 3
HEADER = "| work | ms | peak MB | peer | its ms | ratio | target |\n|---|--:|--:|---|--:|--:|---|"


class Outcome(NamedTuple):
    race: Race
    our_seconds: float
    peer_seconds: float
    peak_bytes: int

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.our_seconds


def _times(call: Call, seconds: float) -> tuple[list[float], Any]:
    times: list[float] = []
    while not times or sum(times) < seconds:
        started = time.perf_counter()
        value = call()
        times.append(time.perf_counter() - started)
    return times, value


def _warm(call: Call) -> tuple[Any, int]:
    """The call's value, and its peak of memory on one thread."""
    call()
    tracemalloc.start()
    # CPython can crash if tracing stops while one of the pool's threads still allocates.
    with use_workers(1):
        value, peak = call(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return value, peak


def run(race: Race, seconds: float, slow_peers: dict[Call, float]) -> Outcome:
    """Median times. The sides take turns, so that a noisy spell falls on both."""
    value, peak = (None, 0) if race.is_cold else _warm(race.ours)
    ours: list[float] = []
    theirs = [slow_peers[race.peer]] if race.peer in slow_peers else []
    for _ in range(ROUNDS):
        if not (ours and (race.is_cold or sum(ours) > 10 * seconds)):
            ours += _times(race.ours, seconds / ROUNDS)[0]
        if sum(theirs) < 3 * seconds:
            times, peer_value = _times(race.peer, seconds / ROUNDS)
            theirs += times
            if race.same_value and abs(float(value) - float(peer_value)) > 1e-9:
                raise SystemExit(f"{race.work}: {value} differs from the peer's {peer_value}")
    if theirs[0] > 3 * seconds:
        slow_peers[race.peer] = theirs[0]
    return Outcome(race, statistics.median(ours), statistics.median(theirs) * race.peer_scale, peak)


def _ratio_text(ratio: float) -> str:
    return f"{ratio:.3g}×" if ratio >= 1 else f"1/{1 / ratio:.3g}"


def _table_row(outcome: Outcome) -> str:
    race, target = outcome.race, ""
    if race.target:
        target = _ratio_text(race.target) + (" **missed**" if outcome.ratio < race.target else "")
    cells = (
        *(race.work, f"{outcome.our_seconds * 1e3:,.2f}", f"{outcome.peak_bytes / 1e6:,.1f}"),
        *(race.peer_name, f"{outcome.peer_seconds * 1e3:,.2f}", _ratio_text(outcome.ratio), target),
    )
    return f"| {' | '.join(cells)} |"


def plot(outcomes: list[Outcome], path: str) -> None:
    """One bar for each headline race: those against another library, with a target."""
    from matplotlib.figure import Figure

    shown = [outcome for outcome in outcomes if (outcome.race.target or 0) >= 10][::-1]
    figure = Figure(figsize=(9, 0.8 + 0.2 * len(shown)), layout="constrained")
    axes, places = figure.subplots(), range(len(shown))
    bars = axes.barh(places, [outcome.ratio for outcome in shown], color="#7fb0d8")
    axes.bar_label(bars, fmt="%.0f×", padding=3, fontsize=8)
    axes.set_yticks(places, [f"{o.race.work} / {o.race.peer_name}" for o in shown], fontsize=8)
    axes.set(xlabel="times faster than the peer, on one thread", ylim=(-1, len(shown)))
    axes.margins(x=0.14)
    figure.savefig(path, dpi=100)


def find_sections() -> dict[str, Section]:
    sections: dict[str, Section] = {}
    for path in sorted(Path(__file__).parent.glob("races*.py")):
        sections |= importlib.import_module(f"benchmarks.{path.stem}").SECTIONS
    return sections


def main() -> None:
    sections = find_sections()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(sections)}")
    parser.add_argument(
        "-k", metavar="PATTERN", default="", help="only races whose 'work / peer' matches this"
    )
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to see that it runs")
    parser.add_argument("--plot", metavar="FILE", help="also draw the ratios")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(sections)}")
    seconds, most_rows = (0.001, 200) if options.quick else (SECONDS_PER_SIDE, 10**9)
    outcomes, slow_peers, started = [], {}, time.perf_counter()
    with threadpool_limits(1):
        for name in options.sections or sections:
            heading, first = f"\n### {name.capitalize()}\n\n{HEADER}\n", len(outcomes)
            try:
                for race in sections[name](lambda n: min(n, most_rows)):
                    if re.search(options.k, f"{race.work} / {race.peer_name}"):
                        outcomes.append(run(race, seconds, slow_peers))
                        print(heading + _table_row(outcomes[-1]), flush=True)
                        heading = ""
            except ModuleNotFoundError as error:
                print(f"\nThe rest of {name} needs {error.name}, which is not installed.")
            if name == "real" and (ratios := [outcome.ratio for outcome in outcomes[first:]]):
                mean = statistics.geometric_mean(ratios)
                print(f"\nGeometric mean {mean:.1f}× (target 30×); least {min(ratios):.1f}×.")
    print(f"\n{len(outcomes)} races in {time.perf_counter() - started:.0f} s.")
    if options.plot:
        plot(outcomes, options.plot)


if __name__ == "__main__":
    main()
