"""The plugins that a run needs: what to look for on a worker, and what to send it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import cloudpickle

from mireg.execution.fingerprint import (
    Footprint,
    SourceReader,
    digest,
    referenced_modules,
    versions,
)
from mireg.execution.shipping import pickled_by_value, survey
from mireg.registry import Catalogue, Origin, installed

Kind = Literal["estimator", "distribution"]
Plugin = tuple[Kind, str]


def catalogue(kind: Kind) -> Catalogue[Any]:
    return installed().estimators if kind == "estimator" else installed().distributions


def _footprint(kind: Kind, name: str, reader: SourceReader) -> Footprint:
    description = catalogue(kind)[name]
    if not (module := catalogue(kind).origins[name].module):
        return survey(description, reader)
    # A function's name may be put together at run time, and so appear nowhere in the source.
    texts = [field for field in vars(description).values() if isinstance(field, str)]
    return reader.read([module, *referenced_modules(texts)], own=module.partition(".")[0])


@dataclass(frozen=True)
class Manifest:
    """Made on the client, and checked and installed on each worker.

    Attributes:
        fingerprints: A hash of each plugin's code, and of the plugins that it calls by name.
        libraries: The versions of the libraries that each plugin imports.
        shipped: The pickled descriptions of those registered by hand, which no worker has.
    """

    fingerprints: dict[Plugin, str]
    libraries: dict[Plugin, dict[str, str]]
    shipped: dict[Plugin, bytes]

    @classmethod
    def of(cls, estimators: Iterable[str] = (), distributions: Iterable[str] = ()) -> "Manifest":
        wanted: list[Plugin] = [("estimator", name) for name in estimators]
        wanted += [("distribution", name) for name in distributions]
        reader = SourceReader()
        footprints: dict[Plugin, Footprint] = {}

        def gather(plugin: Plugin, reached: set[Plugin]) -> set[Plugin]:
            """An estimator whose code spells another's name, as ``auto`` does, may call it."""
            kind, name = plugin
            if plugin not in footprints:
                footprints[plugin] = _footprint(kind, name, reader)
            reached.add(plugin)
            for other in footprints[plugin].words & catalogue(kind).descriptions.keys():
                if (kind, other) not in reached:
                    gather((kind, other), reached)
            return reached

        parts = {plugin: [footprints[part] for part in gather(plugin, set())] for plugin in wanted}
        known = versions(name for each in footprints.values() for name in each.libraries)
        fingerprints, libraries = {}, {}
        for plugin, used in parts.items():
            fingerprints[plugin] = digest(*sorted(part.digest for part in used))
            imported = {name for part in used for name in part.libraries}
            libraries[plugin] = {name: known[name] for name in known if name in imported}
        shipped = {
            (kind, name): pickled_by_value(catalogue(kind)[name])
            for kind, name in footprints
            if not catalogue(kind).origins[name].module
        }
        return cls(fingerprints, libraries, shipped)

    def install(self) -> None:
        """On a worker: register what was shipped."""
        for (kind, _), pickled in self.shipped.items():
            catalogue(kind).add(cloudpickle.loads(pickled), Origin("the client"))

    def problems(self) -> list[str]:
        """On a worker: how its plugins differ from the client's, each as the end of a sentence."""
        present: dict[Kind, list[str]] = {"estimator": [], "distribution": []}
        found = []
        for kind, name in sorted(self.fingerprints.keys() - self.shipped.keys()):
            if name in catalogue(kind).descriptions:
                present[kind].append(name)
            else:
                found.append(f"lacks the {kind} {name!r}")
        try:
            self.install()
        except Exception as error:
            return [*found, f"cannot load code that was registered by hand ({error})"]
        if found:
            return found
        here = Manifest.of(present["estimator"], present["distribution"]).fingerprints
        changed = [repr(plugin[1]) for plugin in here if here[plugin] != self.fingerprints[plugin]]
        return [f"has different code for {', '.join(changed)}"] if changed else []
