"""What only the arm64 package can get wrong. ./dev test-arm64 runs it."""

import pytest

from tests.deploy.support import newest_glibc
from tests.harness import BIN
from tests.harness.certificates import make_certificate
from tests.harness.postgres import Postgres, sql

PACKAGE = BIN.parent / "package"


@pytest.fixture
def postgres():
    cluster = Postgres()
    yield cluster
    cluster.remove()


def test_all_of_it_is_for_arm_and_glibc_2_28():
    assert newest_glibc(PACKAGE, "AArch64") <= (2, 28)


def test_its_own_libpq_verifies_a_certificate_and_has_a_licence(home, postgres):
    (certificate, key), (other, _) = make_certificate(home), make_certificate(home, "other")
    postgres.serve_tls(certificate, key)
    sql(postgres.url(), "ALTER ROLE postgres PASSWORD 'p'")

    def migrate(authority):
        url = f"{postgres.tls_url('postgres', 'postgres:p')}&sslrootcert={authority}"
        return home.run("erun-statusd", "migrate", "--database-url", url, check=False)

    assert "certificate verify failed" in migrate(other).stderr
    assert migrate(certificate).returncode == 0
    assert "PostgreSQL" in (PACKAGE / "share/licenses/libpq/COPYRIGHT").read_text()
