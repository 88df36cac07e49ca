"""Who enters a round, who is left out and why, and whom the others are scored against."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from mireg import registry
from mireg.contracts import Estimator
from mireg.errors import InputError
from mireg.execution.manifest import catalogue
from mireg.harness.contestants import is_installed, tests
from mireg.harness.planning.entries import Entry, described, entries, swept
from mireg.harness.planning.suite import Fixture
from mireg.harness.rounds import Round


@dataclass
class LineUp:
    """``absent`` are not installed, and appear with the trials that a store holds."""

    entered: list[Entry] = field(default_factory=list)
    absent: list[Entry] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    reference: Entry | None = None


def line_up(fixture: Fixture, requested: Sequence[Entry] | None, stored: Collection[str]) -> LineUp:
    """``requested`` replaces the suite's contestants. ``stored`` need not be installed."""
    everyone = [Entry(name, {}) for name in registry.estimators()]
    candidates = requested or fixture.contestants or everyone
    line = LineUp()
    variants: dict[str, Entry] = {}
    for entry in candidates:
        if entry.name in stored and not is_installed(entry.name):
            line.absent += swept("estimator", entry, fixture.sweep)
        elif objection := _objection(fixture, entry, named=candidates is not everyone):
            if candidates is fixture.contestants:
                raise InputError(f"{entry.label} {objection}.")
            line.left_out[entry.label] = objection
        else:
            variants |= {each.label: each for each in swept("estimator", entry, fixture.sweep)}
    if variants or line.absent or not requested:
        any_named = any(entry.name in tests() for entry in variants.values())
        for name in fixture.round.standing_tests(any_named=any_named):
            variants.setdefault(name, Entry(name, {}))
    line.entered = list(variants.values())
    if not (line.entered or line.absent or requested or fixture.round.own_contestants()):
        reasons = " or ".join(dict.fromkeys(line.left_out.values()))
        raise InputError(f"No estimator has what it needs: each {reasons}.")
    line.reference = _reference(fixture.round)
    return line


def preprocess_of(entry: Entry, round_: Round) -> str:
    """A contestant's own choice comes before the round's."""
    return str(entry.params.get("preprocess", round_.preprocess))


def _objection(fixture: Fixture, entry: Entry, *, named: bool) -> str:
    description = described("estimator", entry.name)
    if not isinstance(description, Estimator):
        if not fixture.round.takes_tests:
            return "is a test of independence, which suits a suite such as power"
    elif not (named or description.standalone):
        return "is very slow or a step of other estimators, and enters only when named"
    elif objection := fixture.round.objection(description, preprocess_of(entry, fixture.round)):
        return objection
    lacking = sorted(fixture.sweep.keys() - {"preprocess", *description.settings({})})
    return f"has no parameter {lacking[0]!r} to sweep" if lacking else ""


def _reference(round_: Round) -> Entry | None:
    spellings = round_.references()
    for entry in entries("estimator", spellings) if spellings else ():
        objection = round_.objection(catalogue("estimator")[entry.name], "auto")
        if not objection:
            # It keeps its own preparation, and says so where the contestants get another.
            own = {} if round_.preprocess == "auto" else {"preprocess": "auto"}
            return replace(entry, params=own | entry.params)
        if len(spellings) == 1:
            raise InputError(f"The reference {entry.label} {objection}.")
    return None
