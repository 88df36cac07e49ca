"""Reads a suite file and checks it, so that a slip is reported before anything runs."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from mireg.contracts import Description, Parameter
from mireg.contracts.spelling import parse_spelling, spell
from mireg.errors import InputError, unknown_name
from mireg.execution.manifest import Kind, catalogue
from mireg.harness.catalogue import SUITES

FORMAT = 1
MOST_TRIALS = 5_000_000
MOST_SWEPT = 10_000

SEED = Parameter("seed", 0, minimum=0)
TIMEOUT = Parameter("timeout", 120.0, above=0)
SIZE = Parameter("n", 1000, minimum=2, maximum=1e9)
REPETITIONS = Parameter("repetitions", 10, minimum=1, maximum=MOST_TRIALS)
SUITE_KEYS = [Parameter("format", FORMAT), Parameter("summary", ""), SEED, TIMEOUT]
ROUND_KEYS = [
    Parameter("name", ""),
    Parameter("note", ""),
    Parameter("standardize", False),
    Parameter("preprocess", "auto", choices=("auto", "none")),
    Parameter("against", ""),
]
LEVEL = Parameter("level", 0.05, above=0, below=1)
KEYS_BY_KIND: dict[str, list[Parameter]] = {
    "accuracy": [
        Parameter("measure", "mutual_info", choices=("mutual_info", "entropy", "kl_divergence")),
        Parameter("show", "rmse", choices=("rmse", "bias", "spread", "estimate")),
        Parameter("compare", "estimators", choices=("estimators", "tasks")),
        Parameter("leaderboard", True),
    ],
    "bias_correlation": [],
    "timing": [],
    "feature_recovery": [],
    "independence_test": [
        LEVEL,
        Parameter("null", "auto"),
        Parameter("n_resamples", 199, minimum=1),
    ],
    "interval_coverage": [Parameter("ci", 0.95, above=0, below=1)],
}
KIND = Parameter("kind", "accuracy", choices=tuple(KEYS_BY_KIND))


@dataclass(frozen=True)
class Entry:
    """An estimator or a distribution, with the parameters that the suite gives it."""

    name: str
    params: dict[str, Any]
    group: str = ""

    @property
    def label(self) -> str:
        return spell(self.name, self.params)


@dataclass(frozen=True)
class Round:
    """Some contestants on some tasks. ``sizes`` gives the repetitions for each number of rows."""

    options: dict[str, Any]
    tasks: list[Entry]
    contestants: list[Entry] | None
    sweep: dict[str, list[Any]]
    sizes: dict[int, int]


@dataclass(frozen=True)
class Suite:
    name: str
    summary: str
    seed: int
    timeout: float
    rounds: list[Round]


def load_suite(source: str | Path) -> Suite:
    """A built-in suite by its name, or a suite file by its path."""
    path = SUITES.get(str(source), Path(source))
    if not path.is_file() and not path.suffix:
        raise unknown_name("suite", str(source), SUITES)
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the suite {source}: {error}") from error
    with located(path.name):
        if document.get("format") != FORMAT:
            found = f"is in format {document['format']!r}" if "format" in document else "has none"
            raise InputError(f"This mireg reads suites with format = {FORMAT}; this file {found}.")
        options = _options(document, SUITE_KEYS, "the suite", also=["round"])
        tables = document.get("round")
        if not tables or not isinstance(tables, list):
            raise InputError("A suite needs at least one [[round]] table.")
        rounds: dict[str, Round] = {}
        for number, table in enumerate(tables, 1):
            with located(f"round {number}"):
                round_ = _round(_table(table, "A round"), number)
                if rounds.setdefault(round_.options["name"], round_) is not round_:
                    raise InputError(f"Another round is named {round_.options['name']!r}.")
    return Suite(
        path.stem, options["summary"], options["seed"], options["timeout"], [*rounds.values()]
    )


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put ``place`` in front of the message of any input error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def entries(kind: Kind, listed: Any) -> list[Entry]:
    """The entries in a list of spellings and tables, with sweeps expanded and repeats dropped."""
    found = {entry.label: entry for item in _listed(listed) for entry in _expand(kind, item)}
    if not found:
        raise InputError(f"The list of {kind}s is empty.")
    return list(found.values())


def swept(kind: Kind, entry: Entry, sweep: Mapping[str, Any]) -> list[Entry]:
    """One checked entry for each combination of the swept values."""
    description: Description = catalogue(kind)[entry.name]
    choices = {parameter.name: parameter.choices for parameter in description.parameters}
    axes = [
        choices[key] if values == "all" and choices.get(key) else _listed(values)
        for key, values in sweep.items()
    ]
    if not 1 <= prod(map(len, axes)) <= MOST_SWEPT:
        raise InputError(f"The sweep of {entry.name} must have 1 to {MOST_SWEPT:,} combinations.")
    variants = [entry.params | dict(zip(sweep, values, strict=True)) for values in product(*axes)]
    for params in variants:
        description.settings(params)
    return [Entry(entry.name, params, entry.group) for params in variants]


def _round(table: dict[str, Any], number: int) -> Round:
    kind = KIND.check(table.get("kind", KIND.default), "a round")
    keys = [KIND, *ROUND_KEYS, *KEYS_BY_KIND[kind]]
    lists = ["tasks", "estimators", "sweep", "n", "repetitions"]
    options = _options(table, keys, f"this {kind} round", also=lists)
    options["name"] = options["name"] or f"round {number}"
    if "tasks" not in table:
        raise InputError('It has no tasks. Add some, such as tasks = ["gaussian:r=0.6"].')
    sizes, counts = (
        [key.check(value, "the round") for value in _listed(table.get(key.name, key.default))]
        for key in (SIZE, REPETITIONS)
    )
    if not sizes or len(counts) not in (1, len(sizes)):
        raise InputError("Give at least one n, and one number of repetitions or one for each n.")
    return Round(
        options=options,
        tasks=entries("distribution", table["tasks"]),
        contestants=entries("estimator", table["estimators"]) if "estimators" in table else None,
        sweep=_table(table.get("sweep", {}), "sweep"),
        sizes=dict(zip(sizes, counts * len(sizes), strict=False)),
    )


def _expand(kind: Kind, item: Any) -> list[Entry]:
    if not isinstance(item, str | dict):
        raise InputError(f'Give each {kind} as "NAME", "NAME:a=1" or a table, not as {item!r}.')
    table: dict[str, Any] = {kind: item} if isinstance(item, str) else item
    keys = [Parameter(kind, ""), *([Parameter("group", "")] if kind == "distribution" else [])]
    options = _options(table, keys, f"a table for one {kind}", also=["params", "sweep"])
    if not options[kind]:
        raise InputError(f'{item!r} needs the key {kind} = "NAME".')
    known = options[kind] in catalogue(kind).descriptions
    name, params = (options[kind], {}) if known else parse_spelling(options[kind])
    entry = Entry(
        name, params | _table(table.get("params", {}), "params"), options.get("group", "")
    )
    return swept(kind, entry, _table(table.get("sweep", {}), "sweep"))


def _options(
    table: dict[str, Any], keys: Sequence[Parameter], owner: str, *, also: Sequence[str]
) -> dict[str, Any]:
    """The checked value of each of ``keys``. The table may hold nothing else but ``also``."""
    known = [*(key.name for key in keys), *also]
    for name in table:
        if name not in known:
            raise unknown_name(f"key of {owner}", name, known)
    return {key.name: key.check(table.get(key.name, key.default), owner) for key in keys}


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _table(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a table, not {value!r}.")
    return value
