import pytest

from tests.harness.postgres import Postgres
from tests.harness.tokens import Issuer
from tests.interop.support import bound, furnish, report_every_state


@pytest.fixture
def edge(home, serve):
    issuer = Issuer(furnish(home))
    server = serve(*bound(issuer), token=issuer.token())
    report_every_state(server)
    return server


@pytest.fixture
def postgres():
    cluster = Postgres()
    yield cluster
    cluster.remove()


@pytest.fixture
def hosted(postgres, home, serve):
    issuer, database = Issuer(home), f"--database-url={postgres.url()}"
    home.run("erun-statusd", "migrate", database)
    server = serve(database, f"--trusted-issuer={issuer.url}=acme", token=issuer.token())
    assert server.http("POST", "/v1/environments", {"name": "dev", "type": "host"}).status == 201
    report_every_state(server)
    return server
