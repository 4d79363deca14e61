import pytest

from tests.harness.browser import browser  # noqa: F401
from tests.harness.tokens import Issuer
from tests.interop.support import bound


@pytest.fixture
def guarded(home, serve):
    """Starts a server of acme/dev that asks for a token."""
    home.add_environment("acme", "dev", "type: host\n")
    issuer = Issuer(home)
    return lambda *flags, **options: serve(*bound(issuer), *flags, token=issuer.token(), **options)
