"""Finds the installed plugins and looks up their descriptions by name."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar, overload

import pluggy

from mireg.contracts import (
    Description,
    Distribution,
    Estimator,
    Parameter,
    Task,
    hookspecs,
    load_function,
)
from mireg.errors import InputError, PluginError, unknown_name

D = TypeVar("D", bound=Description)
Registrable = TypeVar("Registrable", bound=Callable[..., Any] | Estimator | Distribution)


class PluginWarning(UserWarning):
    """An installed plugin could not be used. The others are unaffected."""


@dataclass(frozen=True)
class Origin:
    """Where a description comes from. One registered by hand has no ``module``."""

    package: str
    version: str = ""
    module: str = ""


@dataclass(frozen=True)
class Failure:
    """A plugin, or one of its descriptions, that was left out."""

    plugin: str
    package: str
    cause: str

    def __str__(self) -> str:
        return f"Plugin {self.plugin!r} of package {self.package} was left out: {self.cause}"


@dataclass
class Catalogue(Generic[D]):
    """The descriptions of one kind, by name."""

    kind: type[D]
    failures: list[Failure]
    descriptions: dict[str, D] = field(default_factory=dict)
    origins: dict[str, Origin] = field(default_factory=dict)

    def add(self, description: D, origin: Origin) -> None:
        """Add a description. Only one registered by hand may be replaced, and only by hand."""
        if not isinstance(description, self.kind):
            raise PluginError(f"expected a mireg.{self.kind.__name__}, got {description!r}")
        owner = self.origins.get(description.name)
        if owner and (owner.module or origin.module):
            raise PluginError(f"the name {description.name!r} is taken by package {owner.package}")
        self.descriptions[description.name] = description
        self.origins[description.name] = origin

    def __getitem__(self, name: str) -> D:
        if isinstance(name, str) and name in self.descriptions:
            return self.descriptions[name]
        self.raise_if_failed(name)
        raise unknown_name(self.kind.__name__.lower(), name, sorted(self.descriptions))

    def raise_if_failed(self, name: str) -> None:
        """A name may be unknown because its plugin is broken: if so, say that."""
        for failure in self.failures:
            if failure.plugin == name:
                raise PluginError(str(failure))


class Registry:
    """Every description that the given entry points offer, and every failure among them."""

    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.failures: list[Failure] = []
        self.estimators = Catalogue(Estimator, self.failures)
        self.distributions = Catalogue(Distribution, self.failures)
        points = list(points)
        # Reading a package's metadata is slow, and one package may have many entry points.
        packages = {
            id(dist): (dist.name, dist.version) for dist in {p.dist for p in points} if dist
        }
        found = [(packages.get(id(point.dist), ("unknown", "")), point) for point in points]
        # mireg's own package goes first, so that no other can take over one of its names.
        found.sort(key=lambda pair: (pair[0][0] != hookspecs.PROJECT, pair[0], pair[1].name))
        for (package, version), point in found:
            try:
                self._load(point, Origin(package, version, point.module))
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}"
                self.failures.append(Failure(point.name, package, cause))

    def _load(self, point: EntryPoint, origin: Origin) -> None:
        # A manager for each plugin: in a shared one, a hook that raises loses every result.
        manager = pluggy.PluginManager(hookspecs.PROJECT)
        manager.add_hookspecs(hookspecs)
        plugin = point.load()
        manager.register(plugin, point.name)
        manager.check_pending()
        if not manager.get_hookcallers(plugin):
            raise PluginError("it has no hook marked with @mireg.hookimpl")
        offers: list[tuple[Catalogue[Any], list[Any]]] = [
            (self.estimators, manager.hook.mireg_estimators()),
            (self.distributions, manager.hook.mireg_distributions()),
        ]
        for catalogue, results in offers:
            for description in (item for result in results for item in result):
                try:
                    catalogue.add(description, origin)
                except PluginError as error:
                    self.failures.append(Failure(point.name, origin.package, str(error)))


@cache
def installed() -> Registry:
    """The registry of this environment. Each plugin that fails is reported once, as a warning."""
    registry = Registry(entry_points(group=hookspecs.PROJECT))
    for failure in registry.failures:
        warnings.warn(str(failure), PluginWarning, stacklevel=2)
    return registry


def estimators() -> dict[str, Estimator]:
    """The description of every registered estimator, by name."""
    return dict(sorted(installed().estimators.descriptions.items()))


def distributions() -> dict[str, Distribution]:
    """The description of every registered distribution, by name."""
    return dict(sorted(installed().distributions.descriptions.items()))


def distribution(name: str, /, **params: Any) -> Task:
    """The task that a registered distribution gives with these parameters."""
    description = installed().distributions[name]
    task: Task = load_function(description.build)(**description.settings(params))
    return task


def check_name(name: str) -> None:
    """Refuse a new name that could not be typed in ``-m NAME:k=5`` or be an entry point's."""
    if not re.fullmatch(r"[^\W_][\w.-]{0,63}", name):
        raise InputError(
            f"{name!r} cannot be a name. Start with a letter or a digit, go on with those or "
            "_ . - and use at most 64 characters."
        )


@overload
def register(plugin: Registrable, /, **fields: Any) -> Registrable: ...
@overload
def register(**fields: Any) -> Callable[[Registrable], Registrable]: ...
def register(plugin: Any = None, /, **fields: Any) -> Any:
    """Add an estimator or a distribution to this process, with no package.

    It then works by name everywhere, tournaments included. Registering a name again replaces it,
    so a notebook cell can be edited and rerun. An installed plugin's name cannot be taken.

    Args:
        plugin: An `Estimator`, a `Distribution`, or a function ``f(x, y, ...)`` that estimates
            mutual information in nats. The function's name, the first line of its docstring and
            its arguments with defaults become the estimator's name, summary and parameters.
        **fields: For a function, further fields of `Estimator`, such as ``name`` or ``local``.

    Returns:
        ``plugin`` itself, so ``@mireg.register`` and ``@mireg.register(name="mine")`` both work.
    """
    if plugin is None:
        return partial(register, **fields)
    description = _describe(plugin, fields) if callable(plugin) else plugin
    if not isinstance(description, Estimator | Distribution):
        raise InputError(f"register takes a function, Estimator or Distribution, not {plugin!r}.")
    if fields and description is plugin:
        raise InputError(f"Set {', '.join(fields)} in the description itself, not in register.")
    check_name(description.name)
    registry = installed()
    catalogue: Catalogue[Any] = (
        registry.estimators if isinstance(description, Estimator) else registry.distributions
    )
    try:
        catalogue.add(description, Origin("mireg.register"))
    except PluginError as error:
        raise InputError(f"Cannot register: {error}. Choose another name.") from None
    return plugin


def _describe(function: Callable[..., Any], fields: dict[str, Any]) -> Estimator:
    for name in fields.keys() - Estimator.__dataclass_fields__:
        raise unknown_name("field of Estimator", name, Estimator.__dataclass_fields__)
    signature = inspect.signature(function)
    supplied = {"rng": 0} if fields.get("seeded") else {}
    inferred: dict[str, Any] = {
        "name": getattr(function, "__name__", ""),
        "summary": (inspect.getdoc(function) or "").partition("\n")[0],
        "mutual_info": function,
        "parameters": [
            Parameter(argument.name, argument.default, kind=object)
            for argument in list(signature.parameters.values())[2:]
            if argument.default is not argument.empty and argument.name not in supplied
        ],
    }
    estimator = Estimator(**inferred | fields)
    try:
        signature.bind("x", "y", **estimator.settings({}), **supplied)
    except TypeError as error:
        raise InputError(
            f"Cannot call {estimator.name} as f(x, y): {error}. Give every further argument a "
            "default; to receive rng, register with seeded=True."
        ) from None
    return estimator
