"""Years of running: upgrades, and the commands of docs/database.md, with no superuser."""

import json
import os
import subprocess

from tests.harness import BIN, TESTDATA, wait_for
from tests.harness.postgres import sql
from tests.hosted.support import (
    SESSIONS,
    Edge,
    Mirror,
    documented,
    history,
    overview,
    readiness,
    states,
)

RELEASED = TESTDATA / "hosted-3b7c3b9"


def test_a_released_database_migrates_under_its_replicas(blank, home, serve, auth, refusal, issuer):
    sql(blank.owner, (RELEASED / "dump.sql").read_text())
    assert "is version 1, and this program needs" in refusal(blank.server)
    assert (
        "from version 1 to"
        in home.run("erun-statusd", "migrate", "--database-url", blank.owner).stdout
    )

    server = serve(*auth, "--database-url", blank.server, token=issuer.token(org="acme"))
    for tenant, replies in json.loads((RELEASED / "replies.json").read_text()).items():
        assert {p: server.get(p, token=issuer.token(org=tenant)) for p in replies} == replies
    sessions = overview(server)["dev"]["sessions"]
    assert not any("since" in session for session in sessions)
    assert [s["endReason"] for s in sessions if "endReason" in s] == ["crashed", "oom", "quit"]

    # What a replica of that release checks, sends and reads.
    watching = Mirror(server, issuer.token(org="globex"))
    watching.until({("dev", None): "unknown", ("dev", "busy"): "busy"})
    assert sql(
        blank.server,
        """SELECT version FROM erun_status.migrations; SELECT erun_status.is_isolated();
        SELECT tool FROM erun_status.report('globex', 'dev', 'busy', '', 'notify', NULL, '');
        SELECT event FROM erun_status.read_sessions('globex', 'dev', NULL);
        SELECT name FROM erun_status.create_environment('globex', 'new', 'host', '', '', '');
        SELECT count(*) FROM erun_status.survey('globex', NULL)""",
    ) == ["1", "t", "codex", "notify", "new", "2"]
    watching.until(
        {("dev", None): "unknown", ("dev", "busy"): "awaiting-input", ("new", None): "unknown"}
    )
    assert history(server, token=issuer.token(org="globex")) == ["busy awaiting-input"]
    server.report("dev", "busy", "exit")
    assert history(server) == ["busy exited"]


def test_a_server_runs_on_a_later_schema_that_only_adds(server, database, home, replica):
    migrate = ["erun-statusd", "migrate", "--database-url", database.owner]
    sql(
        database.owner,
        """INSERT INTO erun_status.additions VALUES (99); CREATE TABLE erun_status.later ();
        ALTER TABLE erun_status.environments ADD later text;
        ALTER TABLE erun_status.edges ADD later text;
        ALTER TABLE erun_status.events ADD later text""",
    )
    assert home.run(*migrate).stdout == "the schema is already at version 99\n"
    for name, each in (("a", server), ("b", replica())):
        Edge(each, name).start()
        assert readiness(each) == 204 and overview(each)[name]["state"] == "running"

    sql(database.owner, "UPDATE erun_status.additions SET only_adds = false WHERE version = 99")
    assert readiness(server) == 503 and "run a newer erun-statusd" in server.log
    assert "run a newer erun-statusd" in home.run(*migrate, check=False).stderr


def test_a_backup_restores_under_a_running_replica(server, database, issuer, tmp_path):
    def run(containing):
        env = os.environ | {"URL": database.owner, "PATH": f"{BIN}:{os.environ['PATH']}"}
        script = documented("database.md", "sh", containing)
        subprocess.run(["sh", "-ec", script], env=env, cwd=tmp_path, check=True)

    globex = issuer.token(org="globex")
    edge = Edge(server)
    edge.start(sessions=[edge.session("s")], eventsCursor="c1")
    Edge(server, token=globex).start("idle")
    server.report("dev", "direct", "exit")
    run("pg_dump")

    dumped = {("dev", None): "running", ("dev", "s"): "busy", ("dev", "direct"): "exited"}
    backed_up, ended = edge.last, edge.session("s", "exited")
    lost = edge.publish(sessions=[ended], events=[edge.event(ended)], eventsCursor="c2")
    cursor = server.get("/v1/events?after=now")["cursor"]
    watching = Mirror(server)
    watching.until(dumped | {("dev", "s"): "exited"})
    run("pg_restore")

    watching.until(dumped)
    assert history(server, token=globex) == ["idle"]
    receipt = edge.heartbeat()
    assert (receipt["accepted"], receipt["lastId"], receipt["eventsCursor"]) == (
        False,
        backed_up,
        "c1",
    )
    edge.last = backed_up
    edge.start(sessions=[ended], events=lost["events"])
    server.report("dev", "new", "turn-start")
    watching.until(dumped | {("dev", "s"): "exited", ("dev", "new"): "busy"})
    assert history(server) == ["running", "direct exited", "s exited", "new busy"]
    assert history(server, f"?after={cursor}")[-1] == "new busy"


def test_clean_up_by_hand(server, database):
    edge, gone = Edge(server), Edge(server)
    edge.start(
        sessions=[edge.session("old", "exited", ago=31 * 86400), edge.session("new", "exited")]
    )
    gone.start(sessions=[gone.session("left")], leaving=True)
    server.report("dev", "direct", "exit")
    sql(
        database.superuser,
        """UPDATE erun_status.ai_sessions SET occurred_at = '2020-01-01';
        UPDATE erun_status.edges SET heard_at = '2020-01-01' WHERE silent""",
    )
    script = documented("database.md", "sql", "DELETE")
    for url, sent in ((database.owner, script.split("\n", 1)[1]), (database.server, script)):
        assert "SET erun_status.maintenance = on" in sql(url, sent, check=False)
    assert len(states(overview(server)["dev"])) == 4
    sql(database.owner, script)
    assert states(overview(server)["dev"]) == {"new": "exited"}


def test_a_hot_standby_is_not_taken_for_the_primary(server, database, postgres, refusal):
    postgres.crash()
    (postgres.folder / "data/standby.signal").touch()
    postgres.start()
    try:
        assert readiness(server) == 503 and "standby" in server.log
        # Not even when the URL allows one.
        assert "hot standby" in refusal(f"{database.server}&target_session_attrs=any")
    finally:
        sql(postgres.url(), "SELECT pg_promote()")
    wait_for(lambda: readiness(server) == 204)
    server.report("dev", "s", "notify")


def test_a_tenant_over_its_quota_is_refused_alone(server, replica, issuer):
    limited = replica("--tenant-quota=1")
    refusal = wait_for(lambda: (r := limited.http("GET", SESSIONS)).status == 429 and r)
    assert "quota of requests a second, which is 1" in refusal.json["message"]
    assert refusal.headers["Retry-After"] == "1"
    assert limited.get("/v1/environments", token=issuer.token(org="globex")) == []
    assert readiness(limited) == 204
    wait_for(lambda: limited.http("GET", SESSIONS).status == 200)
