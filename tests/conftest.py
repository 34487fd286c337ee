import io
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from rulegen.cli.app import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, monkeypatch, tmp_path):
    """Runs the command line inside this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        raw = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw), encoding="utf-8"))
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def penguins():
    return ROOT / "examples" / "penguins.csv"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips((yield))


def _no_skips(report):
    """The CI script installs everything, so there a skip means that something was not tested."""
    if report.skipped and os.environ.get("RULEGEN_NO_SKIPS"):
        report.outcome = "failed"
    return report
