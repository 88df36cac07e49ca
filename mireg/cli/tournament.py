"""``mireg tournament`` and ``mireg report``."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mireg.harness.results import Tournament

LEGEND = (
    "A sample left unanswered counts as last place; error and time cover those answered.\n"
    "Brackets: 95% bootstrap intervals. *: on the Pareto front of error against time."
)


def tournament(
    suite: Annotated[
        str, typer.Argument(help="A built-in suite (see mireg list) or a .toml file.")
    ] = "quick",
    estimators: Annotated[
        list[str] | None,
        typer.Option(
            "--estimator",
            "-e",
            metavar="NAME[:k=5,...]",
            help="A contestant, in place of the suite's. Repeat it for each.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Folder for the results.", show_default="mireg-results/SUITE"
        ),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    scale: Annotated[float, typer.Option(help="Multiply the number of repetitions.")] = 1.0,
    seed: Annotated[
        int | None, typer.Option(help="Draw other samples.", show_default="the suite's")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(help="Seconds for one trial.", show_default="the suite's")
    ] = None,
    memory: Annotated[
        float | None, typer.Option(help="Gigabytes for one trial.", show_default="one core's share")
    ] = None,
    workers: Annotated[
        int, typer.Option(help="Processes on this machine; -1 for one a core.")
    ] = -1,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Run stored failures again.")
    ] = False,
) -> None:
    """Run estimators on the same samples, print the leaderboard and write a report.

    An interrupted run resumes when you give the same command again.

    Example: mireg tournament

    Example: mireg tournament beyond-normal -e auto -e ksg1 -e ksg1:k=10 --scale 0.5
    """
    from mireg.harness import runner

    try:
        results = runner.tournament(
            suite,
            estimators=estimators,
            out=out,
            scheduler=scheduler,
            scale=scale,
            seed=seed,
            timeout=timeout,
            memory=memory,
            workers=workers,
            retry_failed=retry_failed,
        )
    except KeyboardInterrupt:
        print(
            "Stopped. The finished trials are kept, and the same command resumes.", file=sys.stderr
        )
        raise typer.Exit(130) from None
    _print_results(results)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A tournament's folder.")],
) -> None:
    """Rebuild the report and the CSV files from stored trials, also those of an unfinished run.

    Example: mireg report mireg-results/quick
    """
    from mireg.harness.results import rebuild

    _print_results(rebuild(folder))


def _print_results(results: "Tournament") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from mireg.harness.report import tables

    # In a file or a pipe there is no edge to wrap at.
    console = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
    )

    def show(table: tables.Table) -> None:
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column, title in enumerate(table.header):
            grid.add_column(
                title, justify="left" if column < table.text_columns else "right", overflow="fold"
            )
        for row in table.rows:
            grid.add_row(*row)
        console.print(f"\n{table.title}", style="bold")
        console.print(grid)

    for round_ in results.outline["rounds"]:
        for table in tables.round_tables(results, round_):
            show(replace(table, title=f"{round_['name']}\n{table.title}"))
    # A single group is the leaderboard itself, unless there is none.
    if results.groups["group"].nunique() > (0 if results.leaderboard.empty else 1):
        show(tables.group_winners(results.groups))
    if not results.leaderboard.empty:
        show(
            tables.leaderboard_table(
                f"Leaderboard of {results.outline['name']}", results.leaderboard
            )
        )
        console.print(LEGEND)
    failures = results.failures[results.failures["status"] != "declined"]
    if not failures.empty:
        show(tables.failure_table(failures))
    if results.pending:
        console.print(f"\nUnfinished: {results.pending:,} trials are still to run.")
    console.print(f"\nReport: {results.folder / 'report.html'}", soft_wrap=True)
