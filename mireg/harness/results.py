"""A tournament's results, and the files that are written from them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from mireg.errors import InputError, unknown_name
from mireg.harness import comparison
from mireg.harness.power_comparison import PowerComparison, compare_power
from mireg.harness.report.export import export, short_task_names
from mireg.harness.report.layout import Inches, Layout
from mireg.harness.report.page import render
from mireg.harness.report.selection import selected
from mireg.harness.rounds import KINDS
from mireg.harness.scoring.standings import LAYOUT_COLUMNS, Standings
from mireg.harness.staging import replace_files, staged
from mireg.harness.store import merging
from mireg.harness.store.database import FILE_NAME, Contents, held, open_store, read

FORMULA_START = r"^(?=\s*[=+\-@])"


class Tournament(Standings):
    """The results of a tournament, as DataFrames.

    Attributes:
        folder: Where the store, the report and the CSV files are.
        outline: The suite's name and seed, its rounds' options, and the plugins' versions.
        trials: One row for each finished trial on a task's own sample.
        controls: The same for the controls and variants, which ``arm`` tells apart.
        pending: How many trials an interrupted run has left.
        notes: What a reader should know about where the trials come from.
        regressions: With ``baseline=``, one row for each way in which a contestant has clearly
            become worse. Without it, None.
        unchecked: A sentence on each thing that could not be held against the baseline.
    """

    def __init__(self, contents: Contents, folder: Path) -> None:
        super().__init__(contents)
        self.folder = folder
        self.regressions: pd.DataFrame | None = None
        self.unchecked: list[str] = []

    def __repr__(self) -> str:
        return f"<Tournament {self.outline['name']}: {len(self.trials):,} trials in {self.folder}>"

    def compare(
        self, a: str, b: str, *, round: str | None = None
    ) -> comparison.Comparison | PowerComparison:
        """Test contestant ``a`` against ``b`` on the samples that both answered.

        Args:
            round: The name of one round. By default, those of the leaderboard, or all accuracy
                rounds if the two have not met there, or else all rounds of tests.

        Returns:
            Their errors, or for rounds of tests their power and false alarms.
        """
        trials = self._accuracy_trials
        levels = {r["name"]: r["level"] for r in self.outline["rounds"] if "level" in r}
        tested = self.trials.assign(level=self.trials["round"].map(levels)).dropna(subset="level")
        if round in levels:
            return compare_power(tested[tested["round"] == round], a, b)
        is_accuracy = {a, b} <= {*trials["spelling"], *trials["estimator"]}
        if round is None and not is_accuracy and {a, b} & set(tested["estimator"]):
            return compare_power(tested, a, b)
        names = dict(zip(trials["spelling"], trials["estimator"], strict=True))
        a, b = names.get(a, a), names.get(b, b)
        if round is not None:
            if round not in set(trials["round"]):
                raise unknown_name("accuracy round", round, trials["round"].unique())
            trials = trials[trials["round"] == round]
        elif {a, b} <= set(self.scored_trials["estimator"]):
            trials = self.scored_trials
        if trials.empty:
            raise InputError(f"{self.folder} has no accuracy trials to compare.")
        return comparison.compare(self._once(trials), a, b, self._disproved(trials))

    def export(
        self,
        folder: str | Path,
        names: Mapping[str, str] | None = None,
        *,
        estimators: str | Sequence[str] | None = None,
        tasks: str | Sequence[str] | None = None,
        titles: Mapping[str, str] | None = None,
        sizes: Inches | Mapping[str, Inches] | None = None,
        formats: str | Sequence[str] = ("pdf", "svg"),
    ) -> list[Path]:
        """Write LaTeX tables and figures for a paper: all of them, or none if one cannot be.

        Args:
            folder: Where to write ``tables/``, ``figures/`` and ``tables.tex``.
            names: Display names by the spellings of contestants and tasks, on top of the suite's.
                A name carries into sweeps: ``{"ksg1": "KSG"}`` shows ``ksg1:k=5`` as KSG (k = 5).
            estimators: The contestants to show, by their spellings, in which ``*`` is any text.
            tasks: Likewise the tasks, or groups of them. Scores are then over these alone.
            titles: Titles by the name of a file without its suffix, which may also hold ``*``.
                An empty title leaves a figure without one. Later entries win.
            sizes: For all figures, or by file name likewise: a width in inches, or a width and a
                height. The file has just that size, so its text prints at 8 to 10 points.
            formats: The figures' formats, among ``"pdf"``, ``"svg"`` and ``"png"``.

        Returns:
            The paths of the files.

        Examples:
            >>> import tempfile
            >>> from mireg.harness.results import load
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     paths = load("beyond-normal").export(
            ...         folder, estimators=["ksg1", "gaussian"], tasks="*1v1-n*", formats="pdf"
            ...     )
            >>> "heat-map.pdf" in [path.name for path in paths]
            True
        """
        wanted = ([each] if isinstance(each, str) else each for each in (estimators, tasks))
        chosen = Standings(selected(self._contents, *wanted), self)
        shown = chosen.displayed(short_task_names(chosen, names or {}) | dict(names or {}))
        layout = Layout(titles or {}, sizes or {}, formats)
        return export(shown, Path(folder), layout, self)

    def write(self, names: Mapping[str, str] | None = None) -> None:
        """Write the report and the CSV files."""
        replace_files(self._files(names or {}))

    def _files(self, names: Mapping[str, str]) -> dict[Path, bytes]:
        tables = {"trials": self.trials, "controls": self.controls, "leaderboard": self.leaderboard}
        for name in ("groups", "head_to_head", "contestants", "left_out"):
            tables[f"summaries/{name}"] = getattr(self, name)
        for kind in KINDS:
            tables[f"summaries/{kind}"] = self.summary(kind).drop(columns=LAYOUT_COLUMNS)
        texts = {f"{name}.csv": _as_csv(table) for name, table in tables.items()}
        texts["report.html"] = render(self.displayed(names))
        return {self.folder / name: text.encode() for name, text in texts.items()}


def load(folder: str | Path) -> Tournament:
    """Open the results of a tournament. It needs none of the plugins that ran in it.

    Args:
        folder: A tournament's folder, or the name of a suite whose results come with mireg.

    Returns:
        The trials, the leaderboard and the other tables.

    Examples:
        >>> from mireg.harness import results
        >>> "ksg1" in set(results.load("beyond-normal").trials["estimator"])
        True
    """
    return Tournament(read(folder), Path(folder))


def rebuild(folder: str | Path, names: Mapping[str, str] | None = None) -> Tournament:
    """Write the report and the tables again from a folder's store, which stays as it is."""
    if not Path(folder, FILE_NAME).is_file():
        raise InputError(f"{folder} holds no tournament: there is no {FILE_NAME} in it.")
    with held(Path(folder)):
        results = load(folder)
        results.write(names)
        return results


def merge(sources: Iterable[str | Path], out: str | Path) -> Tournament:
    """Join tournaments that ran apart into the folder ``out``, which keeps its own contestants.

    If it fails, the folder's results stay as they were.

    Args:
        sources: The folders of the tournaments to add.
        out: The folder for the joint store, report and tables.

    Returns:
        The joint results.

    Examples:
        >>> import mireg, tempfile
        >>> from mireg.harness import results
        >>> with tempfile.TemporaryDirectory() as apart, tempfile.TemporaryDirectory() as out:
        ...     options = {"like": "sunspots", "scale": 0.1, "workers": 1, "progress": False}
        ...     _ = mireg.tournament(estimators=["ksg2"], out=apart, **options)
        ...     joint = results.merge([apart], out)
        >>> "ksg2" in set(joint.trials["estimator"])
        True
    """
    parts = {str(source): read(source) for source in sources}
    with open_store(Path(out)) as store:
        if store.runs():
            parts.setdefault(str(out), store.contents())
        contents = merging.merged(parts)
        results = Tournament(contents, Path(out))
        with staged(results._files({})):
            store.write(contents)
        return results


def _as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    texts = table.select_dtypes(exclude=["number", "bool"])
    guarded = {str(name): texts[name].replace(FORMULA_START, "'", regex=True) for name in texts}
    return table.assign(**guarded).to_csv(index=False, lineterminator="\r\n")
