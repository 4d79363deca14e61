"""Two servers on one database, while either kind of process fails."""

import contextlib
import http.client
import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.harness import wait_for
from tests.harness.postgres import sql

SESSIONS = "/v1/environments/dev/ai-sessions"
OURS = "FROM pg_stat_activity WHERE datname = current_database() AND usename = 'erun_status_server'"
LISTENERS = f"{OURS} AND query LIKE 'LISTEN%' AND state = 'idle'"


def readiness(server):
    return server.http("GET", "/readyz").status


class Mirror:
    """A client's copy of the overview, as {(environment, session): state}."""

    def __init__(self, server, token=None):
        self.lines = server.watch(token=token)
        self.states = {}
        self.heard = []

    def until(self, expected):
        deadline = time.monotonic() + 60
        while not self.heard or self.states != expected:
            assert time.monotonic() < deadline, self.states
            self.heard.append(message := next(self.lines)["result"])
            if message.get("reset"):
                self.states = {}
            for item in message.get("environments", []):
                self.states[item["name"], None] = item["state"]
            for item in message.get("sessions", []):
                status = item["status"]
                self.states[item["environment"], status["sessionId"]] = status["state"]
            for gone in message.get("removals", []):
                self.states = {
                    (name, session): state
                    for (name, session), state in self.states.items()
                    if name != gone["environment"] or gone.get("sessionId", session) != session
                }


def test_what_one_replica_acknowledged_the_other_reads(server, replica):
    other = replica()
    # A watch makes it keep a copy, which reads must not be served from.
    watching = Mirror(other)
    watching.until({("dev", None): "unknown"})
    for n in range(30):
        reported = server.report("dev", "s", "exit", exitCode=n)
        [environment] = other.get("/v1/overview")["environments"]
        assert environment["sessions"][0]["status"] == reported
        assert other.get(SESSIONS) == [reported]


def test_no_acknowledged_report_is_lost(server, replica, postgres):
    replicas, acknowledged, stop = [server, replica()], [], threading.Event()

    def report(name):
        for n in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            body = {"sessionId": f"{name}-{n % 50}", "event": "exit", "exitCode": n}
            with contextlib.suppress(OSError, http.client.HTTPException):
                status = replicas[name % 2].http("POST", SESSIONS, body).status
                assert status in (201, 500)
                if status == 201:
                    acknowledged.append((body["sessionId"], n))
                    continue
            time.sleep(0.05)

    def await_progress():
        goal = len(acknowledged) + 100
        wait_for(lambda: len(acknowledged) >= goal)

    with ThreadPoolExecutor(6) as pool:
        reporters = [pool.submit(report, name) for name in range(6)]
        try:
            await_progress()
            replicas[1].kill()
            await_progress()
            replicas[1] = replica()
            postgres.crash()
            try:
                assert [readiness(r) for r in replicas] == [503, 503]
                assert server.http("GET", "/healthz").status == 204
                assert server.http("GET", SESSIONS).json["code"] == "INTERNAL_SERVER_ERROR"
                with pytest.raises(grpc.RpcError) as error:
                    server.grpc("ListAISessions", environment_id="dev")
                assert error.value.code() == grpc.StatusCode.UNAVAILABLE
            finally:
                postgres.start()
            await_progress()
        finally:
            stop.set()
    for reporter in reporters:
        reporter.result()

    for each in replicas:
        assert readiness(each) == 204
        stored = {s["sessionId"]: s["exitCode"] for s in each.get(SESSIONS)}
        # A later report may have committed, and lost only its acknowledgement.
        assert [(s, n) for s, n in acknowledged if stored.get(s, -1) < n] == []
        assert "server-password" not in each.log


def test_the_first_request_after_a_quiet_restart_succeeds(server, postgres):
    postgres.crash()
    postgres.start()
    server.report("dev", "s", "notify")


def test_a_frozen_database_is_a_time_out(server, database):
    [backend] = sql(database.superuser, f"SELECT pid {OURS}")
    os.kill(int(backend), signal.SIGSTOP)
    try:
        assert server.http("GET", SESSIONS).status == 500
        assert server.get(SESSIONS) == []
    finally:
        os.kill(int(backend), signal.SIGCONT)


def test_a_watch_follows_the_other_replica_and_only_its_tenant(server, replica, issuer):
    other, globex = replica(), issuer.token(org="globex")
    ours, theirs = Mirror(other), Mirror(other, globex)
    ours.until({("dev", None): "unknown"})
    theirs.until({})

    server.report("dev", "s", "turn-start")
    ours.until({("dev", None): "unknown", ("dev", "s"): "busy"})
    server.http("POST", "/v1/environments", {"name": "lab", "type": "host"}, token=globex)
    theirs.until({("lab", None): "unknown"})
    server.report("dev", "s", "notify")
    ours.until({("dev", None): "unknown", ("dev", "s"): "awaiting-input"})
    server.http("DELETE", "/v1/environments/dev")
    ours.until({})
    assert "globex" not in str(ours.heard) and "acme" not in str(theirs.heard)


def test_a_watch_idles_without_queries_and_catches_up_after_a_restart(
    server, replica, database, postgres
):
    watching = Mirror(replica())
    watching.until({("dev", None): "unknown"})
    wait_for(lambda: sql(database.superuser, f"SELECT pid {LISTENERS}"))
    # It ticks each second.
    quiet = f"SELECT max(query_start) < now() - interval '2.5s' {OURS}"
    wait_for(lambda: sql(database.superuser, quiet) == ["t"])

    # A write that announces nothing stands for one made while nobody could listen.
    sql(
        database.superuser,
        """INSERT INTO erun_status.ai_sessions SELECT tenant, environment_id, 'unheard', '',
          'turn-start', NULL, '', now() FROM erun_status.environments""",
    )
    postgres.crash()
    postgres.start()
    expected = {("dev", None): "unknown", ("dev", "unheard"): "busy"}
    watching.until(expected)
    wait_for(lambda: sql(database.superuser, f"SELECT pid {LISTENERS}"))
    server.report("dev", "heard", "exit")
    watching.until(expected | {("dev", "heard"): "exited"})


def test_listening_can_bypass_a_pooler(server, replica, database):
    watching = Mirror(
        replica("--database-listen-url", f"{database.server}&application_name=direct")
    )
    watching.until({("dev", None): "unknown"})
    listeners = f"SELECT application_name {LISTENERS}"
    assert wait_for(lambda: sql(database.superuser, listeners)) == ["direct"]
