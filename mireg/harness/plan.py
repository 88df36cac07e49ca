"""Turns a suite into cells: one contestant on one task at one N, to be repeated."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from mireg import registry
from mireg.contracts import Task
from mireg.contracts.spelling import spell
from mireg.errors import InputError, MiregError, PluginError, unknown_name
from mireg.execution import Manifest
from mireg.execution.fingerprint import core_digest, digest
from mireg.execution.manifest import Kind, catalogue
from mireg.harness.setup import BASELINE, Setup, exact_answer
from mireg.harness.suite import MOST_TRIALS, Entry, Round, Suite, located, swept

# The options of a round that can change a trial's result. The others only change the report.
PROTOCOL = ("kind", "measure", "preprocess", "standardize", "null", "n_resamples", "ci")
CORE_CODE = [
    f"{layer}/**/*.py" for layer in ("contracts", "data", "kernels", "measures", "analysis")
]
CORE_CODE += ["harness/setup.py", "harness/trial.py", "harness/procedures.py"]


@dataclass(frozen=True)
class Cell:
    """A setup's place in a suite.

    Attributes:
        key: Identifies the setup and all the code behind it. Stored trials are found by it.
        panel: The chart that it is drawn in.
        series: The line that it belongs to.
        x: Its place along that line.
    """

    key: str
    round: str
    group: str
    task: str
    estimator: str
    method: str
    n: int
    repetitions: int
    truth: float | None
    panel: str
    series: str
    x: float


@dataclass(frozen=True)
class Plan:
    """What a run consists of. ``outline`` and ``cells`` are stored, and the report reads them."""

    outline: dict[str, Any]
    cells: list[Cell]
    setups: dict[str, Setup]
    manifest: Manifest


def make_plan(suite: Suite, requested: Sequence[Entry] | None, scale: float) -> Plan:
    """Plan a suite, with ``requested`` in place of its contestants if given."""
    line_ups = []
    for round_ in suite.rounds:
        with located(round_.options["name"]):
            if contestants := _line_up(round_, requested):
                line_ups.append((round_, contestants))
    methods = {entry.name for _, contestants in line_ups for entry in contestants}
    for entry in requested or ():
        if entry.name not in methods:
            raise InputError(f"No round of {suite.name} asks for what {entry.name} measures.")
    if not line_ups:
        raise InputError(f"No estimator can enter any round of {suite.name}.")
    manifest = Manifest.of(methods, {task.name for round_, _ in line_ups for task in round_.tasks})
    plan = Plan(
        {"name": suite.name, "summary": suite.summary, "seed": suite.seed, "rounds": []},
        [],
        {},
        manifest,
    )
    core = core_digest(*CORE_CODE)
    for round_, contestants in line_ups:
        with located(round_.options["name"]):
            _add_round(plan, round_, contestants, scale, core)
    return plan


def _line_up(round_: Round, requested: Sequence[Entry] | None) -> list[Entry]:
    """The contestants that have what the round needs: a function for it, and what it sweeps."""
    everyone = [Entry(name, {}) for name in registry.estimators()]
    candidates = requested or round_.contestants or everyone
    needs = [round_.options.get("measure", "mutual_info")]
    if round_.options["kind"] == "bias_correlation":
        needs = ["entropy_terms"]
    elif needs == ["mutual_info"]:
        needs.append("conditional_mutual_info")
    entered: dict[str, Entry] = {}
    for entry in candidates:
        description = catalogue("estimator")[entry.name]
        able = any(getattr(description, function) for function in needs)
        if candidates is round_.contestants:
            if not able:
                raise InputError(f"{entry.name} declares no {needs[0]}.")
        elif not able or round_.sweep.keys() - description.settings({}).keys():
            continue
        entered |= {variant.label: variant for variant in swept("estimator", entry, round_.sweep)}
    if not entered and not requested:
        wanted = " and ".join([needs[0], *(f"a parameter {key!r}" for key in round_.sweep)])
        raise InputError(f"No estimator has {wanted}.")
    return list(entered.values())


def _add_round(
    plan: Plan, round_: Round, contestants: list[Entry], scale: float, core: str
) -> None:
    options = round_.options | {"against": round_.options["against"] or _default_axis(round_)}
    if options["kind"] == "feature_recovery":
        contestants = [*contestants, Entry(BASELINE, {})]
    sizes = {n: max(1, round(count * scale)) for n, count in round_.sizes.items()}
    planned = sum(cell.repetitions for cell in plan.cells)
    if planned + sum(sizes.values()) * len(round_.tasks) * len(contestants) > MOST_TRIALS:
        raise InputError(f"A suite can hold at most {MOST_TRIALS:,} trials.")
    protocol = {key: options[key] for key in PROTOCOL if key in options}
    built = {task.label: _build(task) for task in round_.tasks}
    symbols = {label: task.symbols for label, task in built.items() if task.symbols}
    plan.outline["rounds"].append(options | {"symbols": symbols})
    for task in round_.tasks:
        truth = exact_answer(built[task.label], task.label, protocol)
        task_params = _changed("distribution", task)
        for n, repetitions in sizes.items():
            # Nothing about the contestants enters, so that a new one changes nobody's samples.
            stream = digest(_canonical([plan.outline["seed"], task.name, task_params, n]))
            for entry in contestants:
                params = _changed("estimator", entry) if entry.params else {}
                setup = Setup(protocol, task.name, task_params, n, stream, entry.name, params)
                code = [
                    (plan.manifest.fingerprints.get(plugin), plan.manifest.libraries.get(plugin))
                    for plugin in (("distribution", task.name), ("estimator", entry.name))
                ]
                key = digest(core, _canonical([vars(setup), code]))
                plan.setups[key] = setup
                panel, series, x = _place(options["against"], task, entry, n)
                cell = Cell(
                    key=key,
                    round=options["name"],
                    group=task.group or options["name"],
                    task=task.label,
                    estimator=entry.label,
                    method=entry.name,
                    n=n,
                    repetitions=repetitions,
                    truth=truth,
                    panel=panel,
                    series=series,
                    x=x,
                )
                plan.cells.append(cell)


def _build(task: Entry) -> Task:
    try:
        built = registry.distribution(task.name, **task.params)
    except MiregError:
        raise
    except Exception as error:
        raise PluginError(f"Cannot build {task.label}: {type(error).__name__}: {error}") from error
    if not isinstance(built, Task):
        raise PluginError(f"The distribution {task.name} must build a mireg.Task, not {built!r}.")
    return built


def _changed(kind: Kind, entry: Entry) -> dict[str, Any]:
    """The parameters that differ from their defaults: two spellings of one thing share trials."""
    description = catalogue(kind)[entry.name]
    defaults = description.settings({})
    settings = description.settings(entry.params)
    return {
        key: settings[key]
        for key in entry.params
        if _canonical(settings[key]) != _canonical(defaults[key])
    }


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=repr)


def _default_axis(round_: Round) -> str:
    """What the charts run along: N, or else the one number that the round sweeps."""
    if len(round_.sizes) > 1:
        return "n"
    varied = [key for key, values in round_.sweep.items() if _is_axis(values)]
    if len({task.name for task in round_.tasks}) == 1:
        keys = round_.tasks[0].params
        varied += [key for key in keys if _is_axis([t.params.get(key) for t in round_.tasks])]
    return varied[0] if len(varied) == 1 else "n"


def _is_axis(values: Any) -> bool:
    return isinstance(values, list) and all(map(_is_number, values)) and len(set(values)) > 1


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _place(against: str, task: Entry, contestant: Entry, n: int) -> tuple[str, str, float]:
    """A cell's panel, series and x."""
    axis = against.removeprefix("1/")
    if axis == "n":
        return task.label, contestant.label, n

    def without_axis(entry: Entry) -> str:
        return spell(entry.name, {key: value for key, value in entry.params.items() if key != axis})

    # A parameter that the task sets is the task's, even if the estimator has one of that name.
    if axis in task.params:
        panel, series, x = without_axis(task), contestant.label, task.params[axis]
    else:
        settings = (
            catalogue("estimator")[contestant.name].settings(contestant.params)
            if contestant.name != BASELINE
            else {}
        )
        if axis not in settings:
            what = f"'against' for {contestant.label} on {task.label}"
            raise unknown_name(what, axis, ["n", *task.params, *settings])
        panel, series, x = task.label, without_axis(contestant), settings[axis]
    if not _is_number(x):
        raise InputError(f"Cannot plot against {axis}: {x!r} is not a finite number.")
    return f"{panel}, N = {n:,}", series, float(x)
