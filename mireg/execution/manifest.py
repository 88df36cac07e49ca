"""The plugins that a run needs: what to look for on a worker, and what to send it."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from mireg.contracts import Description, Estimator, MeasureDefinition, Test
from mireg.contracts.pretrained import data_files
from mireg.execution.fingerprint import (
    Footprint,
    SourceReader,
    digest,
    file_digest,
    loaded_differently,
    referenced_modules,
)
from mireg.execution.shipping import pack, survey, unpack
from mireg.registry import Catalogue, Origin, installed

Kind = Literal["estimator", "distribution", "measure", "test"]
Plugin = tuple[Kind, str]

# The parts of mireg through which code can run a plugin of each kind by its name.
ENTRANCES: dict[Kind, set[str]] = {
    "estimator": {
        "independence",
        "tables",
        "series",
        "estimators",
        "measures",
        "registry",
        "sklearn",
    },
    "distribution": {"distribution", "distributions", "registry"},
    "measure": set(),
    "test": set(),
}


def catalogue(kind: Kind) -> Catalogue[Any]:
    return installed().catalogues[f"{kind}s"]


def _texts(description: Description) -> set[str]:
    return {field for field in description.field_values() if isinstance(field, str)}


def _footprint(kind: Kind, name: str, reader: SourceReader) -> Footprint:
    description = catalogue(kind)[name]
    if not (module := catalogue(kind).origins[name].module):
        return survey(description, reader)
    others = {
        text
        for each in map(catalogue, ENTRANCES)
        for other in each.descriptions.values()
        for text in _texts(other)
    }
    # A function's name may be put together at run time, and so appear nowhere in the source.
    modules = [module, *referenced_modules(_texts(description))]
    return reader.read(modules, own=module.partition(".")[0], others=others)


def data_digests(plugin: Plugin, params: Mapping[str, Any]) -> list[str]:
    """A hash of each data file that an estimator declares with these parameters."""
    description = catalogue(plugin[0]).descriptions.get(plugin[1])
    if not isinstance(description, Estimator):
        return []
    return [file_digest(path) for path in data_files(description, description.settings(params))]


def _callees(plugin: Plugin, footprint: Footprint) -> set[Plugin]:
    """The plugins that one declares it calls. If it declares none, all that its code could."""
    description = catalogue(plugin[0]).descriptions[plugin[1]]
    if isinstance(description, Estimator | Test) and (declared := description.calls):
        return {
            ("estimator", name) for name in installed().estimators.descriptions.keys() & declared
        }
    if isinstance(description, MeasureDefinition):  # Its formula reaches only the contestant.
        named: list[Plugin] = [("measure", name) for name in description.needs]
        named += [("estimator", description.default)]
        return {(kind, name) for kind, name in named if name in catalogue(kind).descriptions}
    parts = {_part_of_mireg(name) for name in footprint.imports if name.startswith("mireg.")}
    return {
        (kind, name)
        for kind, entrances in ENTRANCES.items()
        if entrances & parts
        for name in catalogue(kind).descriptions
    }


def _part_of_mireg(dotted: str) -> str:
    """Where a name is at home: ``mireg.mutual_info`` in "measures"."""
    name = dotted.split(".")[1]
    if any(name in entrances for entrances in ENTRANCES.values()):
        return name
    home: str = getattr(getattr(sys.modules["mireg"], name, None), "__module__", "")
    return home.removeprefix("mireg.").partition(".")[0]


@dataclass(frozen=True)
class Manifest:
    """Made on the client, and checked and installed on each worker.

    Attributes:
        fingerprints: A hash of each plugin's code, and of the plugins that it calls by name.
        libraries: The versions of the libraries that each plugin imports.
        shipped: The pickled descriptions of those registered by hand, which no worker has.
        sources: The hash of each source file behind the fingerprints, by its module.
        reached: The plugins behind the fingerprints.
    """

    fingerprints: dict[Plugin, str]
    libraries: dict[Plugin, dict[str, str]]
    shipped: dict[Plugin, bytes]
    sources: dict[str, str]
    reached: frozenset[Plugin]

    @classmethod
    def of(
        cls,
        estimators: Iterable[str] = (),
        distributions: Iterable[str] = (),
        measures: Iterable[str] = (),
        tests: Iterable[str] = (),
        *,
        among: frozenset[Plugin] | None = None,
    ) -> "Manifest":
        """Calls to plugins that are not ``among`` the given ones are left out."""
        wanted: list[Plugin] = [("estimator", name) for name in estimators]
        wanted += [("distribution", name) for name in distributions]
        wanted += [("measure", name) for name in measures]
        wanted += [("test", name) for name in tests]
        reader = SourceReader()
        footprints: dict[Plugin, Footprint] = {}

        def gather(plugin: Plugin, reached: set[Plugin]) -> set[Plugin]:
            if plugin not in footprints:
                code, data = _footprint(*plugin, reader), data_digests(plugin, {})
                footprints[plugin] = replace(code, digest=digest(code.digest, *data))
            reached.add(plugin)
            for other in _callees(plugin, footprints[plugin]):
                if other not in reached and (among is None or other in among):
                    gather(other, reached)
            return reached

        fingerprints, libraries = {}, {}
        for plugin in wanted:
            used = [footprints[part] for part in gather(plugin, set())]
            fingerprints[plugin] = digest(*sorted(part.digest for part in used))
            packages = sorted({name.partition(".")[0] for part in used for name in part.imports})
            libraries[plugin] = {name: v for name in packages if (v := reader.version(name))}
            libraries[plugin] |= getattr(catalogue(plugin[0])[plugin[1]], "versions", {})
        shipped = {
            (kind, name): pack(catalogue(kind)[name])
            for kind, name in footprints
            if not catalogue(kind).origins[name].module
        }
        return cls(fingerprints, libraries, shipped, reader.sources, frozenset(footprints))

    def install(self) -> None:
        """On a worker: register what was shipped."""
        for (kind, _), pickled in self.shipped.items():
            catalogue(kind).add(unpack(pickled), Origin("the client"))

    def problems(self) -> list[str]:
        """On a worker: how its plugins differ from the client's, each as the end of a sentence."""
        present: dict[Kind, list[str]] = {kind: [] for kind in ENTRANCES}
        found = []
        for kind, name in sorted(self.fingerprints.keys() - self.shipped.keys()):
            if name in catalogue(kind).descriptions:
                present[kind].append(name)
            else:
                found.append(f"lacks the {kind} {name!r}")
        loaded_differently(self.sources)  # Note what is loaded, before its files can change.
        try:
            self.install()
        except Exception as error:
            return [*found, f"cannot load code that was registered by hand ({error})"]
        if found:
            return found
        # A worker may have more plugins than the client, such as those that earlier runs shipped.
        here = Manifest.of(*present.values(), among=self.reached).fingerprints
        changed = [repr(plugin[1]) for plugin in here if here[plugin] != self.fingerprints[plugin]]
        return [f"has different code for {', '.join(changed)}"] if changed else []
