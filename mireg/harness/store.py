"""The SQLite file in which a tournament keeps its trials.

Trials are never deleted. They are keyed by their setup and its code, so a changed plugin finds
none of its old ones. The ``cells`` table holds the latest plan and picks out the current trials.
"""

import json
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from mireg.errors import InputError
from mireg.harness.plan import Plan
from mireg.harness.setup import Outcome

if TYPE_CHECKING:
    import pandas as pd

FILE_NAME = "results.sqlite"
FORMAT = 1
APPLICATION_ID = int.from_bytes(b"MIrg")

SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT DEFAULT CURRENT_TIMESTAMP, outline TEXT);
CREATE TABLE machines (id INTEGER PRIMARY KEY, description TEXT UNIQUE);
CREATE TABLE cells (
    key TEXT, round TEXT, "group" TEXT, task TEXT, estimator TEXT, method TEXT, n INTEGER,
    repetitions INTEGER, truth REAL, panel TEXT, series TEXT, x REAL
);
CREATE TABLE trials (
    key TEXT, repetition INTEGER, estimator TEXT, task TEXT, n INTEGER, seed INTEGER,
    status TEXT, value REAL, seconds REAL, reason TEXT, details TEXT,
    run INTEGER REFERENCES runs, machine INTEGER REFERENCES machines,
    PRIMARY KEY (key, repetition)
);
COMMIT;
"""

CURRENT_TRIALS = """
SELECT cells.estimator, cells.task, cells.n, seed, status, value, truth, seconds,
       round, "group", method, repetition, reason, details, panel, series, x, machine
FROM cells JOIN trials ON trials.key = cells.key AND repetition < repetitions
ORDER BY cells.rowid, repetition
"""


@contextmanager
def open_store(folder: Path, *, create: bool) -> Iterator["Store"]:
    """The folder's store, held against other runs until the block ends."""
    path = folder / FILE_NAME
    if not create and not path.is_file():
        raise InputError(f"{folder} holds no tournament: there is no {FILE_NAME} in it.")
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run to finish in {folder}", file=sys.stderr)
            lock.acquire()
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            yield Store(connection, path)
    except (OSError, sqlite3.DatabaseError) as error:
        raise InputError(f"Cannot keep a tournament in {folder}: {error}") from error
    finally:
        lock.release()


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._db, self._path = connection, path
        self._run = 0
        self._machines: dict[str, int] = {}
        self._names: dict[str, tuple[str, str, int]] = {}
        if not self._one("SELECT count(*) FROM sqlite_master"):
            connection.executescript(SCHEMA)
        if self._one("PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{path} is not a mireg tournament. Choose another folder.")
        if (found := self._one("PRAGMA user_version")) > FORMAT:
            raise InputError(f"{path} is in format {found}, and this mireg reads up to {FORMAT}.")
        # A commit then survives kill -9, and is cheap enough to make for every trial.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")

    def _one(self, query: str, *values: Any) -> Any:
        return self._db.execute(query, values).fetchone()[0]

    def begin(self, plan: Plan) -> None:
        """Make ``plan`` the one that the results describe."""
        self._names = {cell.key: (cell.estimator, cell.task, cell.n) for cell in plan.cells}
        with self._db:
            self._db.execute("BEGIN")
            self._db.execute("DELETE FROM cells")
            self._db.executemany(
                f"INSERT INTO cells VALUES (?{', ?' * 11})", map(astuple, plan.cells)
            )
            self._db.execute("INSERT INTO runs (outline) VALUES (?)", [json.dumps(plan.outline)])
        self._run = self._one("SELECT max(id) FROM runs")

    def finished(self, timeout: float, *, retry_failed: bool) -> dict[str, set[int]]:
        """The repetitions of each setup that stand. A timeout does not, if the limit has grown."""
        rows = self._db.execute(
            """SELECT key, repetition FROM trials WHERE key IN (SELECT key FROM cells) AND (
                status IN ('ok', 'declined') OR NOT (? OR status = 'timeout' AND seconds < ?))""",
            (retry_failed, timeout),
        )
        done = defaultdict(set)
        for key, repetition in rows:
            done[key].add(repetition)
        return done

    def add(self, key: str, repetition: int, seed: int, outcome: Outcome) -> None:
        """Commit one trial."""
        machine = outcome.machine
        if machine not in self._machines:
            self._db.execute("INSERT OR IGNORE INTO machines (description) VALUES (?)", [machine])
            self._machines[machine] = self._one(
                "SELECT id FROM machines WHERE description = ?", machine
            )
        reason = outcome.reason.encode(errors="backslashreplace").decode()
        result = (
            outcome.status,
            outcome.value,
            outcome.seconds,
            reason,
            json.dumps(outcome.details),
        )
        self._db.execute(
            f"INSERT OR REPLACE INTO trials VALUES (?{', ?' * 12})",
            (key, repetition, *self._names[key], seed, *result, self._run, self._machines[machine]),
        )

    def outline(self) -> dict[str, Any]:
        """The suite of the latest run, with its rounds' options and its plugins' versions."""
        row = self._db.execute("SELECT started, outline FROM runs ORDER BY id DESC").fetchone()
        if row is None:
            raise InputError(f"{self._path} holds no run yet.")
        return {"started": row[0], **json.loads(row[1])}

    def machines(self) -> dict[int, dict[str, Any]]:
        return {id_: json.loads(text) for id_, text in self._db.execute("SELECT * FROM machines")}

    def tables(self) -> tuple["pd.DataFrame", "pd.DataFrame"]:
        """The latest plan's cells, and those of its trials that have finished."""
        import pandas as pd

        numbers = dict.fromkeys(["value", "truth", "seconds"], "float64")
        cells = pd.read_sql("SELECT * FROM cells", self._db)
        return cells, pd.read_sql(CURRENT_TRIALS, self._db).astype(numbers)
