"""``mireg estimate``: one number from a file."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

import mireg
from mireg.cli.tables.options import Given, Level, Shared, X, Y, require_columns, table_command
from mireg.cli.tables.output import print_fields, print_json, rows_used
from mireg.contracts.spelling import spell
from mireg.errors import InputError

if TYPE_CHECKING:
    from mireg.measures import Estimate


class Measure(StrEnum):
    MI = "mi"
    ENTROPY = "entropy"
    KL = "kl"
    JS = "js"


_TITLES = {
    Measure.MI: "Mutual information",
    Measure.ENTROPY: "Entropy",
    Measure.KL: "Kullback-Leibler divergence",
    Measure.JS: "Jensen-Shannon divergence",
}


@table_command
def estimate(
    shared: Shared,
    x: X,
    y: Y = "",
    given: Given = "",
    measure: Annotated[Measure, typer.Option(help="What to estimate.")] = Measure.MI,
    other: Annotated[
        str | None, typer.Option(metavar="FILE", help="A divergence's second sample.")
    ] = None,
    weights: Annotated[str, typer.Option(help="For js: equal, or size.")] = "equal",
    ci: Level = None,
    local: Annotated[
        bool, typer.Option("--local", help="Put each row's term in the JSON.")
    ] = False,
) -> None:
    """Estimate mutual information, entropy or a divergence from the columns of a file.

    \b
    Examples:
      mireg estimate penguins.csv -x flipper_length_mm -y body_mass_g --ci 0.95
      mireg estimate penguins.csv -x sex -y body_mass_g --given species
      mireg estimate penguins.csv -x year -y island --labels year -m empirical
      mireg estimate penguins.csv -x species,island --measure entropy --base 2
      mireg estimate before.csv -x height --other after.csv --measure kl
    """
    arguments = {**shared.arguments(), "ci": ci}
    _check(measure, x, y, given, other)
    if other is None:
        first, second, condition = shared.read_variables(x, y, given)
    else:
        [first], [second] = shared.read_variables(x), shared.read_variables(y or x, file=other)

    if measure == Measure.MI:
        result = mireg.mutual_info(first, second, given=condition, **arguments)
    elif measure == Measure.ENTROPY:
        result = mireg.entropy(first, given=condition, **arguments)
    elif measure == Measure.KL:
        result = mireg.kl_divergence(first, second, **arguments)
    else:
        result = mireg.js_divergence(first, second, weights=weights, **arguments)

    if shared.as_json:
        print_json({**vars(result), "local": result.local if local else None})
    else:
        _describe(result, _TITLES[measure] + (f" given {given}" if given else ""), ci)


def _check(measure: Measure, x: str, y: str, given: str, other: str | None) -> None:
    require_columns(x=x)
    is_divergence = measure in (Measure.KL, Measure.JS)
    if other is not None and not is_divergence:
        raise InputError("--other is for a divergence: add --measure kl or --measure js.")
    if given and is_divergence:
        raise InputError("A divergence takes no --given.")
    if y and measure == Measure.ENTROPY:
        raise InputError("Entropy takes no -y. For a joint entropy, name several columns in -x.")
    if not y and measure == Measure.MI:
        raise InputError("Name the second variable with -y, or add --measure entropy.")
    if measure != Measure.ENTROPY and other is None:
        require_columns(y=y)


def _describe(result: "Estimate", title: str, ci: float | None) -> None:
    params = {name: value for name, value in result.params.items() if value is not None}
    fields = {
        "deterministic": result.deterministic
        and "one column is an exact function of others, so the value only reflects the row count",
        "interval": result.interval
        and "{:.4f} to {:.4f} ({:g}%, sampling error only)".format(
            *result.interval, 100 * (ci or 0)
        ),
        "linfoot": result.linfoot is not None and f"{result.linfoot:.3f} (as a correlation)",
        "rows": rows_used(result.n, result.n_dropped),
        "columns": ", ".join(f"{name} ({kind})" for name, kind in result.kinds.items()),
        "method": spell(result.method, params),
        "why": result.reason,
    }
    print_fields(f"{title}: {result.value:.4f} {result.unit}", fields)
