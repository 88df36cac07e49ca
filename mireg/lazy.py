"""Lets a package name what it offers without importing it until it is used."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def lazy_attributes(
    package: str, names: Mapping[str, Sequence[str]], submodules: Sequence[str]
) -> Callable[[str], Any]:
    """A module ``__getattr__`` for whole ``submodules``, and for the ``names`` in others."""
    homes = {name: module for module, offered in names.items() for name in offered}

    def find(name: str) -> Any:
        if name in submodules:
            return import_module(f"{package}.{name}")
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return find
