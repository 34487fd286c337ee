import contextlib

import pytest

from tests.embedding.engines import SQL_TARGETS, opened, why_absent


@pytest.fixture(scope="session")
def engine():
    """Gives the Database for a target, or skips the test. Python has none."""
    databases = {"python": None}

    def get(target):
        if reason := why_absent(target):
            pytest.skip(reason)
        if target not in databases:
            databases[target] = stack.enter_context(opened(target))
        return databases[target]

    with contextlib.ExitStack() as stack:
        yield get


@pytest.fixture(params=SQL_TARGETS)
def database(request, engine):
    return engine(request.param)


@pytest.fixture(params=["python", *SQL_TARGETS])
def target(request, engine):
    """The keywords that send `verify` to each target."""
    database = engine(request.param)
    return {"to": request.param, "url": database and database.connection}
