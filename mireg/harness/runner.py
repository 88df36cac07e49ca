"""Runs the trials that a folder does not hold yet."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mireg.contracts import Parameter
from mireg.execution import Casualty, Limits, Scheduler, isolate
from mireg.execution.manifest import catalogue
from mireg.harness.plan import Plan, make_plan
from mireg.harness.progress import trial_bar
from mireg.harness.setup import Outcome
from mireg.harness.store import Store, open_store
from mireg.harness.suite import SEED, TIMEOUT, entries, load_suite

if TYPE_CHECKING:
    from mireg.harness.results import Tournament
    from mireg.harness.trial import Trial

OWNER = "the tournament"
SCALE = Parameter("scale", 1.0, above=0)
MEMORY = Parameter("memory", None, kind=float, above=0)
WORKERS = Parameter("workers", 1, minimum=1, maximum=1024)


def tournament(
    suite: str | Path = "quick",
    *,
    estimators: Iterable[str] | None = None,
    out: str | Path | None = None,
    scheduler: Scheduler = None,
    scale: float = 1.0,
    seed: int | None = None,
    timeout: float | None = None,
    memory: float | None = None,
    workers: int = -1,
    retry_failed: bool = False,
    progress: bool = True,
) -> "Tournament":
    """Run a suite, write its report and tables, and return its results.

    Trials that ``out`` already holds are not run again, unless their code has changed.

    Args:
        suite: The name of a built-in suite, or the path of a suite file.
        estimators: Contestants in place of the suite's, each ``"NAME"`` or ``"NAME:k=5"``.
        out: The folder for the results. By default ``mireg-results/<suite>``.
        scheduler: A Dask scheduler's address or a ``distributed.Client``, to run on a cluster.
        scale: Multiplies every number of repetitions, down to a least of one.
        seed: Draws other samples than the suite's own seed does.
        timeout: The seconds that a trial may take, in place of the suite's limit.
        memory: The gigabytes that a trial may use. By default one core's share of the machine.
        workers: Processes on this machine; -1 for one on each core.
        retry_failed: Run the stored trials that failed again.
        progress: Show a progress bar on standard error.
    """
    from loky import cpu_count

    loaded = load_suite(suite)
    if seed is not None:
        loaded = replace(loaded, seed=SEED.check(seed, OWNER))
    seconds = loaded.timeout if timeout is None else TIMEOUT.check(timeout, OWNER)
    limits = Limits(seconds, MEMORY.check(memory, OWNER))
    processes = cpu_count() if workers == -1 else WORKERS.check(workers, OWNER)
    listed = [estimators] if isinstance(estimators, str) else estimators
    requested = None if listed is None else entries("estimator", list(listed))
    plan = make_plan(loaded, requested, SCALE.check(scale, OWNER))
    plan.outline["plugins"] = _describe_plugins(plan)
    folder = Path("mireg-results", loaded.name) if out is None else Path(out)
    with open_store(folder, create=True) as store:
        store.begin(plan)
        trials = _missing(plan, store.finished(seconds, retry_failed=retry_failed))
        _run(plan, trials, store, limits, scheduler, processes, progress)
        from mireg.harness.results import publish

        return publish(store, folder)


def _describe_plugins(plan: Plan) -> list[dict[str, str]]:
    described = []
    for (kind, name), fingerprint in sorted(plan.manifest.fingerprints.items()):
        origin = catalogue(kind).origins[name]
        libraries = plan.manifest.libraries[kind, name].items()
        described.append(
            {
                "kind": kind,
                "name": name,
                "package": f"{origin.package} {origin.version}".strip(),
                "code": fingerprint[:12],
                "libraries": ", ".join(" ".join(library) for library in libraries),
            }
        )
    return described


def _missing(plan: Plan, finished: dict[str, set[int]]) -> list["Trial"]:
    """The trials still to run, with every task advancing at the same pace.

    The work is then evenly mixed, which makes the time left predictable and a part of a run
    worth reading. Trials on one sample stay together, so that a worker draws it once.
    """
    counts: dict[str, int] = {}
    for cell in plan.cells:
        counts[cell.key] = max(cell.repetitions, counts.get(cell.key, 0))
    places = []
    for key, count in counts.items():
        offset = plan.setups[key].seed(0) / 2**48
        missing = (r for r in range(count) if r not in finished[key])
        places += [((repetition + offset) / count, key, repetition) for repetition in missing]
    return [place[1:] for place in sorted(places)]


def _run(
    plan: Plan,
    trials: list["Trial"],
    store: Store,
    limits: Limits,
    scheduler: Scheduler,
    workers: int,
    show_progress: bool,
) -> None:
    from mireg.harness.trial import TrialRunner, describe_machine

    timed = {key for key, setup in plan.setups.items() if setup.protocol["kind"] == "timing"}
    methods = {key: setup.method for key, setup in plan.setups.items()}
    run = partial(
        isolate,
        TrialRunner(plan.setups, limits.seconds),
        culprit=lambda trial: methods[trial[0]],
        manifest=plan.manifest,
        limits=limits,
        scheduler=scheduler,
        workers=workers,
    )
    for title, alone in (("Trials", False), ("Timing trials", True)):
        if not (stage := [trial for trial in trials if (trial[0] in timed) == alone]):
            continue
        bar = trial_bar(title, len(stage), visible=show_progress)
        with bar as count, closing(run(stage, alone=alone)) as outcomes:
            for position, outcome in outcomes:
                if isinstance(outcome, Casualty):
                    # A dead process cannot say where it ran.
                    machine = describe_machine() if scheduler is None else "{}"
                    outcome = Outcome(
                        outcome.status, outcome.seconds, reason=outcome.reason, machine=machine
                    )
                key, repetition = stage[position]
                store.add(key, repetition, plan.setups[key].seed(repetition), outcome)
                count(methods[key], outcome)
