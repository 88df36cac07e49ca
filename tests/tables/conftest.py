import json
import sys
from types import SimpleNamespace

import pytest

from mireg.cli import main


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line in this process. Any traceback fails the test."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mireg", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        status = ending.value.code or 0
        content = json.loads(out) if "--json" in arguments and not status else None
        return SimpleNamespace(status=status, out=out, err=err, json=content)

    return run
