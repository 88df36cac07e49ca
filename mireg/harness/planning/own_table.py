"""The suites that are made for a user's own table."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

from mireg import registry
from mireg.errors import InputError, UnsuitableDataError
from mireg.harness.planning.entries import Entry, entries
from mireg.harness.planning.suite import SEED, TIMEOUT, Fixture, LoadedSuite
from mireg.harness.rounds import round_class
from mireg.harness.rounds.accuracy import Accuracy

PLANTED = "planted"
# What x is, as the parameters "among" and "columns" of that distribution.
PREDICTORS = [("numbers", 1), ("labels", 1), ("numbers", 4), ("all", 12)]
OUTCOMES = {"a number": 0, "two classes": 2}
EACH_SAMPLES_OWN = {"law": "0..999999", "strength": "0.5..2"}
REPETITIONS = 10


def suite_on_file(file: str | Path, columns: dict[str, Any]) -> LoadedSuite:
    """The rounds that need no exact answer, on the ``x``, ``y`` and ``given`` of a table."""
    tasks = entries("distribution", [{"file": str(file), **columns}])
    fixtures = [
        Fixture(round_class(kind)(name=name), tasks, None, {}, [], [repetitions])
        for kind, name, repetitions in (
            ("subsample", "Estimates against the number of rows", 10),
            ("agreement", "Agreement between estimators", 3),
            ("shuffled", "Shuffled nulls", 10),
        )
    ]
    return LoadedSuite(Path(file).stem, "", SEED.default, TIMEOUT.default, {}, fixtures)


def suite_like(source: Any, columns: Sequence[str]) -> LoadedSuite:
    """Outcomes planted on a file, a DataFrame or a named table, or on these of its columns."""
    table, unreadable = _table_of(source, columns)
    tasks, names = [], {}
    for (group, (among, width)), (outcome, classes) in product(
        _predictors(table).items(), OUTCOMES.items()
    ):
        params = {"table": table, "among": among, "columns": width, "classes": classes}
        tasks.append(Entry(PLANTED, params | EACH_SAMPLES_OWN, group))
        names[tasks[-1].label] = f"{group} against {outcome}"
    rows = registry.distribution(PLANTED, table=table).rows
    summary = f"Outcomes with a known MI, planted on {rows:,} rows of {table}"
    fixture = Fixture(Accuracy(name="planted"), tasks, None, {}, [], [REPETITIONS])
    name = f"like-{Path(str(table)).stem}"
    notes = [f"Left out of {table}: {cause}" for cause in unreadable]
    return LoadedSuite(name, summary, SEED.default, TIMEOUT.default, names, [fixture], notes=notes)


def _table_of(source: Any, columns: Sequence[str]) -> tuple[Any, list[str]]:
    """The table, and why any of a file's columns could not be read. Named ones have to be."""
    import narwhals
    import pandas as pd

    from mireg.files import read_table
    from mireg.files.request import locate
    from mireg.harness.planning.user_table import UserTable

    if isinstance(source, str | Path):
        path = Path(source)
        if path.suffix or path.is_file():
            read = read_table(path, columns or None, lenient=not columns)
            return UserTable(read, path.name), list(read.attrs.get("unreadable", {}).values())
        if columns:
            raise InputError(f"There is no file {source}. x chooses among a file's columns.")
        return str(source), []
    try:
        if narwhals.dependencies.is_into_dataframe(source):
            source = narwhals.from_native(source).to_pandas()
        table: Any = pd.DataFrame(source).rename(columns=str)
    except (TypeError, ValueError) as error:
        raise InputError(f"like must be a file or a table: {error}") from error
    chosen = table.iloc[:, locate(columns, list(table))] if columns else table
    return UserTable(chosen, "table"), []


def _predictors(table: Any) -> dict[str, tuple[str, int]]:
    """Those that the table has, each once, by a description."""
    found: dict[str, tuple[str, int]] = {}
    for among, most in PREDICTORS:
        with suppress(UnsuitableDataError):
            task = registry.distribution(PLANTED, table=table, among=among, columns=most)
            x = task.sample(1, 0)[0]
            kinds = {"label" if dtype == "category" else "number" for dtype in x.dtypes}
            noun = kinds.pop() if len(kinds) == 1 else "mixed column"
            found.setdefault(f"{x.shape[1]} {noun}{'s' * (x.shape[1] > 1)}", (among, most))
    return found
