"""Runs the trials that a store does not hold yet, in worker processes."""

from contextlib import closing
from functools import partial
from random import SystemRandom

from mireg.execution import Limits, LostCall, Patience, Scheduler, isolate
from mireg.harness.planning.plan import Plan
from mireg.harness.running.progress import trial_bar
from mireg.harness.store.database import Store
from mireg.harness.trial import Outcome, Trial

# Never from the suite's seed, from which a contestant could work out which call is the control.
LOTTERY = SystemRandom()


def missing(plan: Plan, finished: dict[str, set[int]]) -> list[Trial]:
    """The trials still to run, with every task advancing at the same pace.

    The work is then evenly mixed, which makes the time left predictable and a part of a run
    worth reading. Trials on one sample stay together, so that a worker draws it once.
    """
    wanted = [
        (Trial(key, repetition), plan.recipes[key])
        for key in {cell.key for cell in plan.cells} & plan.recipes.keys()
        for repetition in set(range(len(plan.recipes[key].sources))) - finished[key]
    ]
    seeds = [recipe.seed(trial.repetition) for trial, recipe in wanted]
    # By lot within a repetition, so that the order of calls does not give a control away.
    lots = {seed: LOTTERY.random() for seed in sorted(set(seeds))}
    places = [
        ((trial.repetition + lots[seed]) / len(recipe.sources), trial)
        for (trial, recipe), seed in zip(wanted, seeds, strict=True)
    ]
    return [trial for _, trial in sorted(places)]


def run_trials(
    plan: Plan,
    trials: list[Trial],
    store: Store,
    limits: Limits,
    scheduler: Scheduler,
    workers: int,
    show_progress: bool,
) -> None:
    from mireg.harness.running.clock import describe_machine
    from mireg.harness.running.worker import TrialRunner

    recipes = plan.recipes
    methods = {key: recipe.method for key, recipe in recipes.items()}
    # Of the cells that share a recipe, the one with the most repetitions knows all its samples.
    cells = {cell.key: cell for cell in sorted(plan.cells, key=lambda c: c.repetitions)}
    run = partial(
        isolate,
        TrialRunner(recipes, limits.seconds),
        culprit=lambda trial: methods[trial.key],
        manifest=plan.manifest,
        limits=limits,
        patience=Patience(lambda trial: trial.key, lambda outcome: outcome.status == "ok"),
        scheduler=scheduler,
        workers=workers,
    )
    for title, alone in (("Trials", False), ("Timing trials", True)):
        if not (stage := [trial for trial in trials if recipes[trial.key].round.alone == alone]):
            continue
        bar = trial_bar(title, len(stage), visible=show_progress)
        with bar as count, closing(run(stage, alone=alone)) as outcomes:
            for position, outcome in outcomes:
                if isinstance(outcome, LostCall):
                    # A dead process cannot say where it ran.
                    machine = describe_machine() if scheduler is None else "{}"
                    outcome = Outcome(
                        outcome.status, outcome.seconds, reason=outcome.reason, machine=machine
                    )
                trial = stage[position]
                recipe, cell = recipes[trial.key], cells[trial.key]
                names = {"estimator": cell.estimator, "task": cell.task, "n": cell.n}
                seeds = {"seed": recipe.seed(trial.repetition), "rng": recipe.rng(trial.repetition)}
                arm = plan.arms[cell.round, cell.task, cell.n, cell.arm]
                setting = arm.settings[trial.repetition]
                exact = {"truth": setting.truth, "drawn": setting.drawn}
                store.add(trial._asdict() | names | seeds | exact | vars(outcome))
                count(recipe.method, outcome)
