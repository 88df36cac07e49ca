"""``mireg rank``, ``matrix``, ``test`` and ``lags``."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import mireg
from mireg.cli.tables import charts
from mireg.cli.tables.options import (
    Address,
    Exclude,
    Given,
    Level,
    NullName,
    Only,
    Plot,
    Resamples,
    Shared,
    X,
    Y,
    names_in,
    require_columns,
    split,
    table_command,
)
from mireg.cli.tables.output import (
    print_fields,
    print_json,
    print_table,
    printable,
    records,
    rows_used,
)
from mireg.contracts.units import unit_name
from mireg.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_LAGS = 20
_DETERMINISTIC = "deterministic, so the value only reflects n"


@table_command
def rank(
    shared: Shared,
    target: Annotated[str, typer.Option(metavar="COLS", help="The column or columns to explain.")],
    given: Given = "",
    columns: Only = "",
    exclude: Exclude = "",
    pvalues: Annotated[
        bool, typer.Option("--pvalues", help="Add p-values and false-discovery q-values.")
    ] = False,
    select: Annotated[
        int, typer.Option(metavar="N", min=0, help="Choose up to N features, skipping redundant.")
    ] = 0,
    resamples: Resamples = 999,
    null: NullName = "auto",
    ci: Level = None,
    scheduler: Address = None,
    plot: Plot = None,
) -> None:
    """Rank the columns of a file by what they tell about a target.

    \b
    Examples:
      mireg rank penguins.csv --target species --pvalues --plot ranking.png
      mireg rank penguins.csv --target sex --exclude year --select 3
    """
    arguments, chart = shared.arguments(), charts.Chart.at(plot, shared.log_base)
    require_columns(target=target)
    wanted = [*split(columns), *split(target), *split(given)] if columns else None
    table = shared.read(wanted, split(exclude))
    ranking = mireg.rank_features(
        table,
        tuple(names_in(table, target)),
        given=tuple(names_in(table, given)) or None,
        pvalues=pvalues,
        select=select,
        n_resamples=resamples,
        null=null,
        ci=ci,
        scheduler=scheduler,
        progress=True,
        **arguments,
    )
    if chart:
        chart.ranking(ranking, target)
    _print_scores(ranking, shared, f"Mutual information with {target}", given)


@table_command
def matrix(
    shared: Shared,
    given: Given = "",
    columns: Only = "",
    exclude: Exclude = "",
    scheduler: Address = None,
    plot: Plot = None,
) -> None:
    """Estimate the mutual information of every pair of columns in a file.

    \b
    Examples:
      mireg matrix penguins.csv --plot matrix.png
      mireg matrix penguins.csv --given species --exclude year --json
    """
    arguments, chart = shared.arguments(), charts.Chart.at(plot, shared.log_base)
    table = shared.read([*split(columns), *split(given)] if columns else None, split(exclude))
    condition = tuple(names_in(table, given)) or None
    values = mireg.mi_matrix(
        table, given=condition, scheduler=scheduler, progress=True, **arguments
    )
    if chart:
        chart.matrix(values)
    if shared.as_json:
        print_json(values.to_dict("index"))
        return
    print(_heading("Mutual information", given, shared) + "; entropy by counting on the diagonal")
    print_table(values)
    for first, second in values.attrs["deterministic"]:
        print(printable(f"{first} with {second} is {_DETERMINISTIC}."))


@table_command
def test(
    shared: Shared,
    x: X,
    y: Y,
    given: Given = "",
    resamples: Resamples = 999,
    null: NullName = "auto",
    plot: Plot = None,
) -> None:
    """Test whether columns of a file are independent. The statistic is ksg1, unless -m is given.

    \b
    Examples:
      mireg test penguins.csv -x bill_depth_mm -y body_mass_g
      mireg test seattle-weather.csv -x wind -y precipitation --given temp_max --plot null.png
    """
    arguments, chart = shared.arguments(), charts.Chart.at(plot, shared.log_base)
    if not shared.method:
        del arguments["method"]
    require_columns(x=x, y=y)
    first, second, condition = shared.read_variables(x, y, given)
    result = mireg.independence_test(
        first, second, given=condition, n_resamples=resamples, null=null, progress=True, **arguments
    )
    if chart:
        chart.null_distribution(result)
    if shared.as_json:
        print_json(vars(result))
        return
    fields = {
        "statistic": f"{result.statistic:.4f} {unit_name(result.base)}, by {result.method}",
        "null": f"{result.null}, {len(result.null_distribution)} resamples",
        "why": result.reason,
        "rows": rows_used(result.n, result.n_dropped),
    }
    print_fields(f"p-value: {result.pvalue:.4g}", fields)


@table_command
def lags(
    shared: Shared,
    x: X,
    y: Y = "",
    given: Given = "",
    steps: Annotated[
        str,
        typer.Option(
            "--lags",
            "--max-lag",
            metavar="LAGS",
            help="20 for 0 to 20, a range such as -5:5, or a list such as 1,7,30.",
            show_default=str(DEFAULT_LAGS),
        ),
    ] = "",
    ci: Level = None,
    plot: Plot = None,
) -> None:
    """Estimate the mutual information of x with y some rows later. Without -y, y is x itself.

    \b
    Examples:
      mireg lags sunspots.csv -x SUNACTIVITY --lags 1:25 --plot lags.png
      mireg lags seattle-weather.csv -x wind -y precipitation --lags -3:3
    """
    arguments, chart = shared.arguments(), charts.Chart.at(plot, shared.log_base)
    require_columns(x=x)
    leader, follower, condition = shared.read_variables(x, y or x, given)
    assert leader is not None
    wanted = _parse_lags(steps or str(min(DEFAULT_LAGS, len(leader) // 2)), first=0 if y else 1)
    scores = mireg.lagged_mi(
        leader, follower, wanted, given=condition, ci=ci, progress=True, **arguments
    )
    title = f"Mutual information of {x} with later {y or x}"
    if chart:
        chart.lags(scores, title)
    _print_scores(scores, shared, title, given)


def _parse_lags(text: str, first: int) -> Iterator[int]:
    if text.strip().isdecimal():
        text = f"{first}:{text}"
    for part in text.split(","):
        span = re.fullmatch(r"(-?\d{1,12})(?:(?::|\.\.|-)(-?\d{1,12}))?", part.replace(" ", ""))
        if span is None:
            raise InputError(f"Cannot read the lags {text!r}: write 20, -5:5 or 1,7,30.")
        low, high = sorted((int(span[1]), int(span[2] or span[1])))
        yield from range(low, high + 1)


def _heading(title: str, given: str, shared: Shared) -> str:
    return printable(f"{title}{given and ' given '}{given}, in {unit_name(shared.log_base)}")


def _print_scores(scores: "pd.DataFrame", shared: Shared, title: str, given: str) -> None:
    if shared.as_json:
        print_json(records(scores))
        return
    print(_heading(title, given, shared))
    # Why each method ran is in the JSON. Here only a missing or misleading number gets a note.
    notes = scores["note"].where(scores["mi"].isna(), "")
    notes = notes.mask(scores["deterministic"], _DETERMINISTIC)
    shown = scores.drop(columns=["deterministic", "note"])
    print_table(shown.assign(note=notes) if notes.any() else shown)
