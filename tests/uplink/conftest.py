import contextlib
import itertools

import pytest

from tests.harness import Home
from tests.hosted.conftest import auth, blank, database, issuer, postgres  # noqa: F401
from tests.uplink.support import Machine


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def replica(serve, database, issuer, auth):  # noqa: F811
    """Starts hosted servers. Calls are those of Ann, acme's administrator."""

    def start(*flags, **options):
        token = issuer.token(org="acme", sub="ann")
        return serve(*auth, "--database-url", database.server, *flags, token=token, **options)

    return start


@pytest.fixture
def machine(tmp_path, issuer, replica, stack):  # noqa: F811
    """Makes machines, whose edges stop before the replicas do."""
    numbers = itertools.count()

    def make(name="laptop", **claims):
        made = Machine(Home(tmp_path / f"machine{next(numbers)}"), name, issuer)
        made.sign_in(**claims)
        stack.callback(made.stop)
        return made

    return make
