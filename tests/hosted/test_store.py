"""The database's own part: the store's suite, migrations, roles and row-level security."""

import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import ROOT
from tests.harness.postgres import Postgres, sql

SESSIONS = "/v1/environments/dev/ai-sessions"
FREE_PORTS = ["--grpc-listen=127.0.0.1:0", "--http-listen=127.0.0.1:0"]


@pytest.fixture
def refusal(home, auth):
    """Returns what a server says as it refuses to start."""

    def start(url, *flags):
        args = [*FREE_PORTS, *auth, "--database-url", url, *flags]
        result = home.run("erun-statusd", *args, check=False)
        assert result.returncode != 0 and result.stdout == ""
        return result.stderr

    return start


def test_the_suite_of_every_store(database):
    target = "//server/store/postgres:postgres_store_test"
    subprocess.run([ROOT / "dev", "bazel", "build", target], check=True)
    result = subprocess.run(
        [ROOT / "bazel-bin/server/store/postgres/postgres_store_test"],
        env={"TEST_DATABASE_URL": database.superuser},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[       OK ] Postgres/SessionStoreSuite.ListsInByteOrder" in result.stdout
    # That test has something to prove here.
    assert sql(database.superuser, "SELECT 'a' < 'B'") == ["t"]


def test_racing_migrations_apply_once(blank, home):
    def migrate(_):
        return home.run("erun-statusd", "migrate", "--database-url", blank.owner).stdout

    with ThreadPoolExecutor(6) as pool:
        said = sorted(pool.map(migrate, range(6)))
    assert said[0] == "migrated the schema from version 0 to 1\n"
    assert said[1:] == ["the schema is already at version 1\n"] * 5


def test_a_database_that_cannot_hold_every_report_is_refused(postgres, home):
    name = postgres.new_database("TEMPLATE template0 ENCODING LATIN1")
    result = home.run("erun-statusd", "migrate", "--database-url", postgres.url(name), check=False)
    assert result.returncode == 1 and "encoding is LATIN1" in result.stderr
    assert sql(postgres.url(name), "SELECT to_regnamespace('erun_status') IS NULL") == ["t"]


def test_one_url_does_everything_on_a_new_cluster(home, serve, auth, issuer):
    cluster = Postgres()
    try:
        sql(cluster.url(), "CREATE ROLE app LOGIN CREATEROLE PASSWORD 'p'")
        urls = [cluster.url(cluster.new_database("OWNER app"), "app:p") for _ in range(3)]
        # They race for the role, which no one database's lock covers.
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda u: home.run("erun-statusd", "migrate", "--database-url", u), urls))
        server = serve(*auth, "--database-url", urls[0], token=issuer.token(org="acme"))
        assert server.get("/v1/environments") == []
        assert os.stat(f"/proc/{cluster.process.pid}").st_uid != 0
    finally:
        cluster.remove()


def test_a_server_refuses_a_schema_that_it_does_not_know(blank, home, refusal, serve, auth):
    assert "run `erun-statusd migrate`" in refusal(blank.server)
    home.run("erun-statusd", "migrate", env={"ERUN_STATUS_DATABASE_URL": blank.owner})
    running = serve(*auth, "--database-url", blank.server)
    assert running.http("GET", "/readyz").status == 204

    sql(blank.owner, "INSERT INTO erun_status.migrations VALUES (2)")
    assert "run a newer erun-statusd" in refusal(blank.server)
    again = home.run("erun-statusd", "migrate", "--database-url", blank.owner, check=False)
    assert again.returncode == 1 and "run a newer erun-statusd" in again.stderr
    assert running.http("GET", "/readyz").status == 503


def test_a_server_refuses_roles_that_would_not_isolate(database, refusal):
    assert "GRANT erun_status_tenant TO erun_status_owner" in refusal(database.owner)
    sql(database.superuser, "ALTER ROLE erun_status_tenant BYPASSRLS")
    try:
        assert "row-level security does not bind" in refusal(database.server)
    finally:
        sql(database.superuser, "ALTER ROLE erun_status_tenant NOBYPASSRLS")


def test_a_hosted_server_refuses_settings_that_it_could_not_keep(database, home, refusal):
    bare = home.run("erun-statusd", *FREE_PORTS, "--database-url", database.server, check=False)
    assert bare.returncode == 1 and "always authenticates" in bare.stderr
    assert "--environment" in refusal(database.server, "--tenant=acme", "--environment=dev")


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_the_password_is_in_no_error(postgres, blank, home, refusal, closed_port):
    home.env["PGHOST"] = str(postgres.folder)
    folder = f"?host={postgres.folder}"
    # Were a malformed one taken at its word, it would still reach only a port that the test holds.
    closed = f"?hostaddr=127.0.0.1&port={closed_port}"
    for url, cause in [
        (postgres.url(blank.name, "erun_status_server:hunter2"), "authentication failed"),
        (f"postgresql://u:hunter2@/d{folder}/absent", "No such file"),
        (f"postgresql://u:hunter2%zz@/d{folder}", "malformed"),
        (f"postgresql://u:x@hunter2@localhost/d{closed}", "malformed"),
        (f"postgresql://localhost:hunter2/x@localhost/d{closed}", "malformed"),
        (f"postgres//u:hunter2@/d{folder}", "malformed"),
    ]:
        migration = home.run("erun-statusd", "migrate", "--database-url", url, check=False)
        for said in (refusal(url), migration.stderr):
            assert cause in said and "hunter2" not in said
    forgot_the_flag = home.run("erun-statusd", "migrate", blank.owner, check=False)
    assert forgot_the_flag.returncode == 2 and "owner-password" not in forgot_the_flag.stderr


def test_row_level_security_filters_a_query_that_does_not(server, database, issuer):
    globex = issuer.token(org="globex")
    server.http("POST", "/v1/environments", {"name": "dev", "type": "host"}, token=globex)
    server.report("dev", "ours", "notify")
    server.report("dev", "theirs", "notify", token=globex)
    everything = (
        "SELECT tenant FROM erun_status.environments;"
        "SELECT session_id FROM erun_status.ai_sessions;"
    )
    enter = "BEGIN; SELECT FROM erun_status.enter('acme') \\gset\n"
    assert len(sql(database.superuser, everything)) == 4
    for url in (database.server, database.superuser):
        seen = sql(url, f"{enter} SELECT current_user; {everything}")
        assert seen == ["erun_status_tenant", "acme", "ours"]
    # The tenant ends with its transaction, as a pooler needs; and the owner is bound too.
    assert sql(database.server, f"{enter} COMMIT; {everything}") == []
    assert sql(database.owner, everything) == []
    moved = f"{enter} UPDATE erun_status.ai_sessions SET tenant = 'globex'"
    assert "violates row-level security" in sql(database.server, moved, check=False)


def test_a_request_touches_no_more_rows_in_a_full_environment(server, database):
    sql(
        database.superuser,
        """SET session_replication_role = replica;
        INSERT INTO erun_status.ai_sessions SELECT tenant, environment_id, n, '', 'exit', NULL, '',
          now() FROM erun_status.environments, generate_series(1, 10000) AS n;
        UPDATE erun_status.environments SET session_count = 10000; ANALYZE""",
    )
    [touched] = sql(
        database.server,
        """BEGIN; DO $$ BEGIN
          PERFORM erun_status.report('acme', 'dev', '7', '', 'notify', NULL, '');
          PERFORM erun_status.report('acme', 'dev', 'evicts', '', 'notify', NULL, '');
          PERFORM erun_status.read_sessions('acme', 'dev', '7');
        END $$;
        SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables""",
    )
    assert 0 < int(touched) < 30


def test_a_full_environment_is_429_until_an_operator_clears_it(server, database):
    server.report("dev", "old", "notify")
    sql(database.superuser, "UPDATE erun_status.environments SET session_count = 10000")
    reply = server.http("POST", SESSIONS, {"sessionId": "new", "event": "notify"})
    assert (reply.status, reply.json["message"]) == (
        429,
        "the environment has 10000 AI sessions, which is the limit, and none has ended",
    )
    sql(database.superuser, "DELETE FROM erun_status.ai_sessions")
    server.report("dev", "new", "notify")


def test_a_backup_restores(server, database, postgres, replica, tmp_path):
    reported = server.report("dev", "s", "exit", exitCode=3)
    dump = ["pg_dump", "--format", "custom", "--schema", "erun_status", "--file", tmp_path / "d"]
    assert subprocess.run([*dump, database.owner], capture_output=True).returncode != 0
    subprocess.run([*dump, database.superuser], check=True)
    copy = postgres.new_database()
    subprocess.run(["pg_restore", "--dbname", postgres.url(copy), tmp_path / "d"], check=True)
    restored = replica(url=database.server.replace(database.name, copy, 1))
    assert restored.get(SESSIONS) == [reported]
    assert sql(postgres.url(copy), "SELECT session_count FROM erun_status.environments") == ["1"]


def test_the_pgbench_scripts_send_the_servers_statements(server, database):
    """So that the benchmark compares like with like."""
    last = "SELECT query FROM pg_stat_activity WHERE datname = current_database() AND usename = "
    requests = {
        "report": lambda: server.report("dev", "s", "exit"),
        "read": lambda: server.get(SESSIONS),
    }
    for name, request in requests.items():
        request()
        [sent] = sql(
            database.superuser, f"{last} 'erun_status_server' AND application_name = 'erun-statusd'"
        )
        script = ROOT / f"tests/bench/{name}.pgbench"
        assert sent[: sent.index("$1")] in " ".join(script.read_text().split())
        variables = ["-Dtenant=acme", "-Denvironment=dev", "-Dsessions=1"]
        subprocess.run(
            ["pgbench", "-nt1", "-Mprepared", *variables, "-f", script, database.server], check=True
        )
    assert [(s["sessionId"], s["state"]) for s in server.get(SESSIONS)] == [
        ("1", "busy"),
        ("s", "exited"),
    ]
