"""The suites that come with mireg."""

import tomllib
from pathlib import Path

SUITES = {path.stem: path for path in sorted((Path(__file__).parent / "suites").glob("*.toml"))}


def builtin_suites() -> dict[str, str]:
    """The one-line summary of each built-in suite, by name."""
    return {
        name: tomllib.loads(path.read_text(encoding="utf-8"))["summary"]
        for name, path in SUITES.items()
    }
